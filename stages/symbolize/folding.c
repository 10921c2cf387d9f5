/* gold leaves the DIEs of folded functions at one address. lld, and gcc's own -fipa-icf, take the
 * address from all but one DIE, and then only the symbols tell. */
#include "stages/symbolize/folding.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/names.h"

#include <elf.h>

static struct anchor *anchor_at(const struct anchors *anchors, uint64_t address) {
    size_t before = vec_rank(anchors, address, address);
    return before && anchors->items[before - 1].address == address ? &anchors->items[before - 1]
                                                                   : NULL;
}

/* The instances of a template are one function of the source, as are a constructor's variants. */
static bool is_another_function(const struct anchor *anchor, const struct declaration *declared) {
    return anchor->declared.line && declared->line &&
           (anchor->declared.file != declared->file || anchor->declared.line != declared->line);
}

/* Name → anchor, for the symbols that no DIE accounts for. */
static void find_spare_symbols(struct table *spare, const struct anchors *anchors,
                               const struct symbols *symbols) {
    struct table accounted = {0};
    vec_each (symbol, symbols) {
        struct anchor *anchor = symbol->type == STT_FUNC ? anchor_at(anchors, symbol->address) : 0;
        if (!anchor)
            continue;
        const char *name = name_origin(symbol->name);
        bool is_own = anchor->declared.line && name == anchor->declared.origin;
        /* Static functions of one name may be folded too. A global one is in several tables. */
        if (is_own && (symbol->binding != STB_LOCAL || anchor->symbol_count == 1 ||
                       !table_at(&accounted, symbol->address, 0)->number++))
            continue;
        /* A piece that two functions share has no DIE but that of the first. */
        anchor->is_folded |= anchor->role == ROLE_PIECE && anchor->symbol_count > 1 &&
                             anchor->declared.line && name_demangle(name) == name;
        table_at(spare, table_key(name), 0)->pointer = anchor;
        if (anchor->symbol_count > 1 && symbol->binding == STB_LOCAL)
            table_at(spare, table_key(name_unqualified(name)), 1)->pointer = anchor;
    }
    table_free(&accounted);
}

static struct anchor *anchor_of(const struct table *spare, const struct definition *definition) {
    const struct declaration *declared = &definition->declared;
    const struct table_entry *found = table_find(spare, table_key(definition->symbol), 0);
    if (found || !declared->is_unmangled)
        return found ? found->pointer : NULL;
    found = table_find(spare, table_key(declared->name), 1);
    struct anchor *anchor = found ? found->pointer : NULL;
    return anchor && anchor->declared.file == declared->file ? anchor : NULL;
}

/* Where gcc does not share the code of two equal functions, it copies it, but not to the DIE. */
static bool starts_in(const struct debug_info *debug, const struct anchor *anchor,
                      const char *file) {
    const struct line_row *row = debug_info_first_row(debug, anchor->address, anchor->address + 1);
    return row && row->file->path == file;
}

void folding_find(struct anchors *anchors, const struct symbols *symbols,
                  struct debug_info *debug) {
    struct table spare = {0};
    if (debug->definitions.count)
        find_spare_symbols(&spare, anchors, symbols);
    vec_each (definition, &debug->definitions) {
        struct anchor *anchor = anchor_of(&spare, definition);
        if (!anchor)
            continue;
        definition->address = anchor->address;
        if (!anchor->declared.line && starts_in(debug, anchor, definition->declared.file)) {
            const char *name = anchor->declared.name;
            anchor->declared = definition->declared;
            anchor->declared.name = name;
        } else if (is_another_function(anchor, &definition->declared)) {
            definition->fate = FATE_FOLDED;
            anchor->is_folded = true;
        }
    }
    table_free(&spare);
    vec_each (subprogram, &debug->subprograms) {
        struct anchor *anchor = anchor_at(anchors, subprogram->address);
        if (subprogram->is_entry && anchor && anchor->symbol_count > 1 &&
            is_another_function(anchor, &subprogram->declared)) {
            anchor->is_folded = true;
            vec_push(&debug->definitions, (struct definition){subprogram->declared, intern(""),
                                                              FATE_FOLDED, anchor->address});
        }
    }
}
