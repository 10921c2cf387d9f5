#include "stages/decode/unwind/layouts.h"

#include "pipeline/base/text.h"
#include "pipeline/image/code_symbol.h"
#include "stages/decode/unwind/cfi_program.h"
#include "stages/decode/unwind/prologue.h"

#include <elf.h>

struct layout {
    struct cfi tables[2];            /* .eh_frame, then .debug_frame */
    VEC(struct function_span) spans; /* in order, and apart */
    bool has_dwarf;
};

static void add_symbols(struct layout *layout, const struct image *image) {
    struct symbols symbols = {0};
    image_add_symbols(image, &symbols);
    vec_each (symbol, &symbols) {
        bool is_code = symbol->section < image->sections.count &&
                       image->sections.items[symbol->section].flags & SHF_EXECINSTR;
        struct address_span span;
        if (is_code && code_symbol_span(image, symbol, &span))
            vec_push(
                &layout->spans,
                (struct function_span){span.start, span.end,
                                       strstr(symbol->name, ".cold") ? SPAN_PIECE : SPAN_FUNCTION});
    }
    vec_free(&symbols);
}

static bool is_entry_row(const struct unwind_row *row) {
    return row->cfa_register == REGISTER_SP && !row->cfa_offset && !row->cfa_expression.size;
}

/* A function that starts with a frame was split off another. */
static void add_entries(struct layout *layout, const struct cfi *table, bool is_a64) {
    struct unwind_row row;
    vec_each (entry, &table->entries)
        if (!is_a64)
            vec_push(&layout->spans,
                     (struct function_span){entry->start, entry->end, SPAN_FUNCTION});
        else if (cfi_row_at(table, entry, entry->start, &row))
            vec_push(&layout->spans,
                     (struct function_span){entry->start, entry->end,
                                            is_entry_row(&row) ? SPAN_FUNCTION : SPAN_PIECE});
}

static int compare_spans(const void *left_item, const void *right_item) {
    const struct function_span *left = left_item, *right = right_item;
    return left->start != right->start ? compare_u64(left->start, right->start)
           : left->kind != right->kind ? compare_u64(right->kind, left->kind)
                                       : compare_u64(right->end, left->end);
}

/* Drops what starts inside an earlier span. A label with no size reaches the next span. */
static void separate_spans(struct layout *layout) {
    vec_sort(&layout->spans, compare_spans);
    struct function_span *spans = layout->spans.items;
    size_t kept = 0;
    for (size_t i = 0; i < layout->spans.count; i++) {
        struct function_span *last = kept ? &spans[kept - 1] : NULL;
        if (last && last->start == spans[i].start) {
            last->end = max_u64(last->end, spans[i].end);
        } else if (!last || spans[i].start >= last->end) {
            if (last && last->end == last->start)
                last->end = spans[i].start;
            spans[kept++] = spans[i];
        }
    }
    layout->spans.count = kept;
}

static void read_layout(struct layout *layout, const struct image *image,
                        const struct image *debug) {
    bool is_a64 = image->machine == EM_AARCH64 && image->is_64_bit;
    layout->has_dwarf = image_has_dwarf(debug ? debug : image);
    if (is_a64 || (image->machine != EM_AARCH64 && image->machine != EM_ARM))
        cfi_read_eh_frame(&layout->tables[0], image);
    if (is_a64) {
        cfi_read_debug_frame(&layout->tables[1],
                             debug && !debug_section_find(image, ".debug_frame").size ? debug
                                                                                      : image);
    }
    add_symbols(layout, image);
    if (debug)
        add_symbols(layout, debug);
    for (size_t i = 0; i < COUNT_OF(layout->tables); i++)
        add_entries(layout, &layout->tables[i], is_a64);
    vec_each (section, &image->sections)
        if (string_starts_with(section->name, ".plt") || string_equals(section->name, ".iplt"))
            vec_push(&layout->spans,
                     (struct function_span){section->address,
                                            span_end(section->address, section->size), SPAN_STUBS});
    separate_spans(layout);
}

static const struct layout *layout_of(struct layouts *layouts, const struct module *module) {
    struct table_entry *entry = table_at(&layouts->by_module, table_key(module), 0);
    if (!entry->pointer) {
        const struct image *image = module->finding.image;
        entry->pointer = memory_zeroed(1, sizeof(struct layout));
        read_layout(entry->pointer, image,
                    image_has_dwarf(image)
                        ? NULL
                        : finder_find_debug(layouts->modules->finder, module->path, image));
    }
    return entry->pointer;
}

struct function_span layouts_function_at(struct layouts *layouts, struct location location) {
    const struct layout *layout = layout_of(layouts, location.module);
    size_t rank = vec_rank(&layout->spans, start, location.address);
    const struct function_span *spans = layout->spans.items;
    if (rank && location.address < spans[rank - 1].end)
        return spans[rank - 1];
    return (struct function_span){rank ? spans[rank - 1].end : 0,
                                  rank < layout->spans.count ? spans[rank].start : UINT64_MAX,
                                  SPAN_UNKNOWN};
}

bool layouts_lack_bounds(struct layouts *layouts, struct location location) {
    if (!location.is_in_file)
        return false;
    const struct image *image = location.module->finding.image;
    return image->machine != EM_AARCH64 && !image_has_dwarf(image) &&
           !layout_of(layouts, location.module)->has_dwarf &&
           layouts_function_at(layouts, location).kind == SPAN_UNKNOWN;
}

static bool follow_code(struct layouts *layouts, struct location location,
                        struct frame_state *state) {
    struct function_span span = layouts_function_at(layouts, location);
    if (span.kind == SPAN_STUBS) {
        /* Only the first stub, which binds lazily, touches the stack. */
        struct bytes code = bytes_slice(module_code_at(location.module, span.start), 0, 32);
        return prologue_follow(code, location.address - span.start, state) ||
               prologue_follow(code, 0, state);
    }
    struct bytes code =
        bytes_slice(module_code_at(location.module, span.start), 0, span.end - span.start);
    return span.kind == SPAN_FUNCTION &&
           prologue_follow(code, location.address - span.start, state);
}

static bool is_program_start(struct layouts *layouts, struct location location) {
    struct function_span span = layouts_function_at(layouts, location);
    return span.kind == SPAN_FUNCTION && span.start == location.module->finding.image->entry;
}

static void find_facts(struct layouts *layouts, struct location location,
                       struct frame_facts *facts) {
    const struct layout *layout = layout_of(layouts, location.module);
    for (size_t i = 0; i < COUNT_OF(layout->tables) && !facts->has_row; i++) {
        const struct cfi_entry *entry = cfi_entry_at(&layout->tables[i], location.address);
        facts->has_row =
            entry && cfi_row_at(&layout->tables[i], entry, location.address, &facts->row);
    }
    if (!facts->has_row && is_program_start(layouts, location)) {
        facts->row = (struct unwind_row){.return_register = REGISTER_LR,
                                         .rules[REGISTER_LR].how = RECOVER_UNDEFINED};
        facts->has_row = true;
    }
    enum recovery how = facts->row.rules[REGISTER_LR].how;
    bool is_outermost = facts->has_row && how == RECOVER_UNDEFINED;
    facts->hides_caller =
        facts->has_row && how == RECOVER_SAME_VALUE && facts->row.return_register == REGISTER_LR;
    /* A table says when LR is saved, but not when FP starts to point at it. */
    struct frame_state state;
    if (is_outermost || !follow_code(layouts, location, &state))
        return;
    facts->hides_caller = state.hides_caller;
    /* Some compilers describe a frame only once it is whole, and never its end. */
    bool is_ordinary = how == RECOVER_SAME_VALUE ||
                       (how == RECOVER_OFFSET && facts->row.rules[REGISTER_LR].value < 0);
    if (!facts->has_row || (state.has_row && state.is_changing && is_ordinary)) {
        facts->has_row = state.has_row;
        facts->row = state.row;
    }
}

const struct frame_facts *layouts_frame_at(struct layouts *layouts, struct location location) {
    static const struct frame_facts nothing;
    const struct image *image = location.module->finding.image;
    if (!location.is_in_file || image->machine != EM_AARCH64)
        return &nothing;
    struct table_entry *entry =
        table_at(&layouts->facts_by_location, table_key(location.module), location.address);
    if (!entry->pointer) {
        entry->pointer = memory_zeroed(1, sizeof(struct frame_facts));
        find_facts(layouts, location, entry->pointer);
    }
    return entry->pointer;
}

void layouts_free(struct layouts *layouts) {
    for (struct table_entry *entry = NULL; (entry = table_next(&layouts->by_module, entry));) {
        struct layout *layout = entry->pointer;
        for (size_t i = 0; i < COUNT_OF(layout->tables); i++)
            cfi_free(&layout->tables[i]);
        vec_free(&layout->spans);
    }
    table_free_pointers(&layouts->by_module);
    table_free_pointers(&layouts->facts_by_location);
}
