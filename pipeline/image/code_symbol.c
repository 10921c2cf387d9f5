/* Mapping symbols and the Thumb bit are those of Arm's ELF ABIs, AAELF32 and AAELF64. */
#include "pipeline/image/code_symbol.h"

#include "pipeline/base/text.h"

#include <elf.h>

enum { THUMB_BIT = 1 };

/* Not a mapping symbol, such as $x, nor one of the assembler's own labels. */
static bool is_label(const struct symbol *symbol) {
    return symbol->type == STT_NOTYPE && *symbol->name && *symbol->name != '$' &&
           !string_starts_with(symbol->name, ".L");
}

bool code_symbol_is_thumb(const struct image *image, const struct symbol *symbol) {
    return image->machine == EM_ARM && symbol->address & THUMB_BIT;
}

bool code_symbol_span(const struct image *image, const struct symbol *symbol,
                      struct address_span *span) {
    uint64_t start = symbol->address - (code_symbol_is_thumb(image, symbol) ? THUMB_BIT : 0);
    *span = (struct address_span){start, span_end(start, symbol->size)};
    return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC || is_label(symbol);
}
