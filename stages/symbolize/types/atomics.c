#include "stages/symbolize/types/atomics.h"

#include "pipeline/base/text.h"

enum { LONGEST_HELPER = 128, LAST_ARGUMENT = 7 };

/* A helper also loads a flag, by way of X16. */
static bool is_of_argument(uint32_t word, struct transfer *transfer) {
    return transfer_decode(word, transfer) && !transfer->is_literal &&
           transfer->base <= LAST_ARGUMENT;
}

static void add_helper(struct typing *typing, const struct symbol *symbol) {
    const struct code_part *part = code_part_at(typing->code, symbol->address);
    uint64_t end = part ? min_u64(span_end(symbol->address, symbol->size), part->end) : 0;
    for (uint64_t at = symbol->address; at < end; at += A64_WIDTH) {
        struct transfer transfer;
        if (!address_set_has(typing->accesses, at) ||
            !is_of_argument(code_word(part, at), &transfer))
            continue;
        table_at(&typing->helpers, symbol->address, 0)->number = code_word(part, at);
        profile_add(&typing->found, data_access, typing->identity, at,
                    .size = transfer.size * transfer.count, .reason = UNNAMED_ATOMIC,
                    .helper = symbol->address);
    }
}

uint64_t atomics_callee(const struct typing *typing, uint64_t address, uint32_t word,
                        struct transfer *transfer) {
    if (!a64_may_branch(word))
        return 0;
    struct a64_instruction branch = a64_classify(word);
    if (branch.flow != A64_DIRECT)
        return 0;
    uint64_t target = address + (uint64_t)branch.displacement;
    const struct table_entry *helper = table_find(&typing->helpers, target, 0);
    return helper && transfer_decode((uint32_t)helper->number, transfer) ? target : 0;
}

static void add_calls(struct typing *typing, struct address_span span) {
    const struct code_part *part = code_part_at(typing->code, span.start);
    for (uint64_t at = span.start; part && at < min_u64(span.end, part->end); at += A64_WIDTH) {
        struct transfer transfer;
        uint64_t helper = atomics_callee(typing, at, code_word(part, at), &transfer);
        if (!helper)
            continue;
        address_set_add(&typing->wanted, at, at + 1);
        profile_add(&typing->found, data_access, typing->identity, at, .reason = UNNAMED_NO_DWARF,
                    .helper = helper);
    }
}

void atomics_find(struct typing *typing) {
    vec_each (symbol, typing->symbols)
        if (symbol->size <= LONGEST_HELPER && string_starts_with(symbol->name, "__aarch64_"))
            add_helper(typing, symbol);
    if (typing->helpers.count)
        vec_each (span, typing->touched)
            add_calls(typing, *span);
}
