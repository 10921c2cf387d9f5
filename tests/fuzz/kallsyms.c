/* A kernel's list of symbols, which must come out in order and with no overlap. */
#include "pipeline/image/kernel/kallsyms.h"

#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct kallsyms kallsyms;
    kallsyms_parse(&kallsyms, (struct bytes){data, size});
    for (size_t i = 1; i < kallsyms.count; i++) {
        const struct kernel_symbol *before = &kallsyms.items[i - 1], *symbol = before + 1;
        if (symbol->address < before->address ||
            (symbol->address > before->address && symbol->address - before->address < before->size))
            abort();
    }
    vec_each (symbol, &kallsyms) {
        uint64_t start, end;
        if (!kallsyms_address_of(&kallsyms, symbol->module, symbol->name) ||
            !kallsyms_bounds(&kallsyms, symbol->module, &start, &end) || symbol->address < start ||
            symbol->address > end)
            abort();
    }
    kallsyms_free(&kallsyms);
    return 0;
}
