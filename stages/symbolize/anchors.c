#include "stages/symbolize/anchors.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/cfi.h"
#include "pipeline/image/code_symbol.h"
#include "pipeline/image/names.h"
#include "stages/symbolize/elf/plt.h"

#include <elf.h>

/* One claim to an address; exactly one of the pointers is set. */
struct claim {
    uint64_t address;
    uint64_t end; /* of `symbol` */
    const struct symbol *symbol;
    const struct subprogram *subprogram;
    const char *plt_name;
};

/* Of aliases, the one that a programmer would have written: `malloc`, not `__libc_malloc`. */
static bool is_better(const struct symbol *a, const struct symbol *b) {
    int order = (a->type == STT_NOTYPE) - (b->type == STT_NOTYPE);
    if (!order)
        order = compare_u64(strspn(a->name, "_"), strspn(b->name, "_"));
    if (!order)
        order = (a->binding != STB_GLOBAL) - (b->binding != STB_GLOBAL);
    if (!order)
        order = compare_u64(strlen(a->name), strlen(b->name));
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

/* Functions that the linker folded into one have a subprogram each. */
static bool is_better_subprogram(const struct subprogram *a, const struct subprogram *b,
                                 const struct symbol *symbol) {
    const char *name = symbol ? symbol->name : "";
    int order = string_equals(b->declared.origin, name) - string_equals(a->declared.origin, name);
    if (!order)
        order = strcmp(a->declared.origin, b->declared.origin);
    return order ? order < 0 : a < b;
}

static void take_symbol(struct anchor *anchor, const struct symbol *symbol,
                        const struct code *code) {
    const char *unversioned =
        intern_bytes((struct bytes){(const uint8_t *)symbol->name, strcspn(symbol->name, "@")});
    anchor->declared.name = unversioned;
    anchor->declared.origin = name_origin(unversioned);
    anchor->role = name_role(symbol->name);
    anchor->is_label = symbol->type == STT_NOTYPE && !symbol->size;
    bool is_called = code_marks(code_part_at(code, anchor->address), anchor->address) & WORD_ENTRY;
    if (anchor->is_label && symbol->binding == STB_LOCAL && !is_called)
        anchor->role = ROLE_STUB;
}

static void take_subprogram(struct anchor *anchor, const struct subprogram *subprogram) {
    struct declaration declared = subprogram->declared;
    declared.name = name_symbol_of(declared.name, declared.origin);
    /* The symbol tells the copies of a function apart. */
    if (*anchor->declared.name && !anchor->is_label)
        declared.name = anchor->declared.name;
    else
        anchor->role = !*declared.name        ? ROLE_STUB
                       : subprogram->is_entry ? ROLE_FUNCTION
                                              : ROLE_PIECE;
    if (!*declared.origin)
        declared.origin = anchor->declared.origin;
    anchor->declared = declared;
    anchor->is_label = false;
    anchor->end = max_u64(anchor->end, subprogram->end);
}

static struct anchor settle(const struct claim *first, const struct claim *end,
                            const struct image *image, const struct code *code) {
    const char *none = intern("");
    struct anchor anchor = {first->address, .role = ROLE_STUB, .declared = {none, none, none}};
    const struct symbol *symbol = NULL;
    const struct subprogram *subprogram = NULL;
    for (const struct claim *claim = first; claim < end; claim++) {
        if (claim->plt_name) {
            anchor.declared.name = claim->plt_name;
            return anchor;
        }
        anchor.symbol_count += claim->symbol != NULL;
        if (claim->symbol && claim->symbol->size)
            anchor.end = max_u64(anchor.end, claim->end);
        if (claim->symbol && (!symbol || is_better(claim->symbol, symbol)))
            symbol = claim->symbol;
    }
    for (const struct claim *claim = first; claim < end; claim++)
        if (claim->subprogram &&
            (!subprogram || is_better_subprogram(claim->subprogram, subprogram, symbol)))
            subprogram = claim->subprogram;
    if (symbol)
        take_symbol(&anchor, symbol, code);
    if (subprogram)
        take_subprogram(&anchor, subprogram);
    if (image->machine == EM_ARM)
        anchor.instruction_set = symbol && code_symbol_is_thumb(image, symbol) ? SET_T32 : SET_A32;
    return anchor;
}

/* Without symbols, only the unwind table tells where the functions of other machines start. An
 * entry inside a symbol starts nothing. */
static void add_unwind_entries(struct anchors *anchors, const struct image *image,
                               const struct code *code) {
    const char *none = intern("");
    struct cfi cfi = {0};
    cfi_read_eh_frame(&cfi, image);
    size_t named = anchors->count, next = 0;
    uint64_t covered = 0;
    vec_each (entry, &cfi.entries) {
        for (; next < named && anchors->items[next].address <= entry->start; next++)
            covered = max_u64(covered,
                              max_u64(anchors->items[next].end, anchors->items[next].address + 1));
        if (entry->start >= covered && code_part_at(code, entry->start)) {
            vec_push(anchors, (struct anchor){entry->start, entry->end, .role = ROLE_STUB,
                                              .declared = {none, none, none}});
            covered = entry->end;
        }
    }
    vec_sort(anchors, compare_leading_u64);
    cfi_free(&cfi);
}

void anchors_find(struct anchors *anchors, const struct image *image, const struct code *code,
                  const struct symbols *symbols, const struct debug_info *debug) {
    VEC(struct claim) claims = {0};
    struct plt_entries plt = {0};
    struct address_span span;
    plt_read(image, &plt);
    vec_each (entry, &plt)
        vec_push(&claims, (struct claim){entry->address, .plt_name = entry->name});
    vec_each (symbol, symbols)
        if (code_symbol_span(image, symbol, &span))
            vec_push(&claims, (struct claim){span.start, span.end, symbol});
    vec_each (subprogram, &debug->subprograms)
        vec_push(&claims, (struct claim){subprogram->address, .subprogram = subprogram});
    vec_sort(&claims, compare_leading_u64);
    for (size_t first = 0, end = 0; first < claims.count; first = end) {
        uint64_t address = claims.items[first].address;
        while (end < claims.count && claims.items[end].address == address)
            end++;
        if (code_part_at(code, address) && !(code->is_a64 && address % A64_WIDTH))
            vec_push(anchors, settle(&claims.items[first], claims.items + end, image, code));
    }
    if (image->machine != EM_AARCH64 && image->machine != EM_ARM)
        add_unwind_entries(anchors, image, code);
    vec_free(&plt);
    vec_free(&claims);
}
