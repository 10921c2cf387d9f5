#include "stages/symbolize/functions.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/a64_encoding.h"
#include "pipeline/stream/framing.h"
#include "stages/symbolize/elf/jump_tables.h"
#include "stages/symbolize/elf/patches.h"

#define LLD_TRAP 0xd4d4d4d4U /* what lld fills the gaps in code with */

static bool could_be_padding(const struct code_part *part, uint64_t address) {
    uint32_t word = code_word(part, address);
    uint8_t marks = code_marks(part, address);
    return !word || word == LLD_TRAP || marks & WORD_DATA ||
           (word == A64_NOP && !(marks & (WORD_TARGET | WORD_ENTRY)));
}

/* Counts the instructions and branches, and marks the rest in `filler`. A NOP is padding if nothing
 * leads to it, or if it comes after the function's own last word. */
static void count_words(struct function_record *function, const struct code_part *part,
                        uint64_t stated_end, struct text *filler) {
    uint64_t start = function->address, words = function->size / A64_WIDTH, own = words;
    while (own && start + own * A64_WIDTH > stated_end &&
           could_be_padding(part, start + (own - 1) * A64_WIDTH))
        own--;
    memset(text_reserve(filler, words / 8 + 1), 0, words / 8 + 1);
    filler->size = (words + 7) / 8;
    bool reachable = true;
    for (uint64_t i = 0; i < words; i++) {
        uint64_t address = start + i * A64_WIDTH;
        if (i >= own || (could_be_padding(part, address) &&
                         (!reachable || code_word(part, address) != A64_NOP ||
                          code_marks(part, address) & WORD_DATA))) {
            ((uint8_t *)filler->data)[i / 8] |= (uint8_t)(1U << i % 8);
            continue;
        }
        uint8_t marks = code_marks(part, address);
        function->instructions++;
        function->branches += (marks & WORD_CONDITIONAL) != 0;
        reachable = !(marks & WORD_NO_FALL_THROUGH);
    }
    if (function->instructions == words)
        filler->size = 0;
}

/* With only a line table to go by, a row in a header is more likely of inlined code. */
static const struct line_row *row_outside_headers(const struct debug_info *debug,
                                                  const struct line_row *first, uint64_t end) {
    for (const struct line_row *row = first; row <= vec_last(&debug->rows) && row->address < end;
         row++)
        if (!string_ends_with(row->file->path, ".h"))
            return row;
    return first;
}

struct function_codes {
    struct function_code *items;
    size_t count, capacity;
};

static bool needs_code_without_lines(const struct tiling *tiling, uint64_t start, uint64_t end) {
    return address_set_meets(tiling->touched, start, end) ||
           address_set_meets(tiling->filter_edges, start + 1, end);
}

static void note_bare_function(struct text *list, uint64_t start, const struct text *filler) {
    add_varint(list, start);
    add_varint(list, filler->size);
    text_add_bytes(list, filler->data, filler->size);
}

static void write_function(const struct tiling *tiling, const struct code_part *part,
                           const struct anchor *anchor, uint64_t end, struct text *filler,
                           struct function_codes *with_lines, struct writer *out) {
    const struct declaration *declared = &anchor->declared;
    uint64_t start = anchor->address;
    struct function_record function = {
        tiling->identity, start,          end - start,  declared->name,         declared->origin,
        declared->file,   declared->line, anchor->role, anchor->instruction_set};
    /* The symbol may be an alias, and must not win a merge with a profile that read the unit. */
    if (!declared->line && address_set_has(&tiling->debug->skipped, start) &&
        !address_set_meets(tiling->touched, start, end))
        function.origin = intern("");
    function.is_folded = anchor->is_folded;
    bool is_touched = address_set_meets(tiling->touched, start, end);
    if (is_touched) {
        patches_write(tiling->identity, tiling->image, start, end, out);
        address_set_add(tiling->touched_functions, start, end);
    } else if (tiling->extent == EXTENT_TOUCHED) {
        return;
    }
    function.name = demangler_name(tiling->demangler, declared->name);
    if (!is_touched && tiling->extent == EXTENT_ALL_NAMES) {
        writer_put_interned(out, RECORD_FUNCTION, &function);
        return;
    }
    const struct line_row *row = debug_info_first_row(tiling->debug, start, end);
    if (row && anchor->role != ROLE_STUB && (!*function.file || !function.line)) {
        const struct line_row *own = row_outside_headers(tiling->debug, row, end);
        function.file = own->file->path;
        function.line = own->line;
    }
    function.producer = row ? row->producer : PRODUCER_UNKNOWN;
    filler->size = 0;
    if (tiling->code->is_a64)
        count_words(&function, part, anchor->end, filler);
    if (tiling->code->is_a64 ? row || needs_code_without_lines(tiling, start, end)
                             : is_touched && anchor->instruction_set != SET_A64) {
        function.code = (struct bytes){part->bytes + (start - part->start), function.size};
        function.filler = text_bytes(filler);
    }
    writer_put_interned(out, RECORD_FUNCTION, &function);
    if (!tiling->code->is_a64 || tiling->extent != EXTENT_ALL)
        return;
    if (row)
        vec_push(with_lines, (struct function_code){tiling->image, part, start, end});
    else
        note_bare_function(tiling->bare_functions, start, filler);
}

void functions_write_again(const struct tiling *tiling, struct function_record function,
                           struct cursor *bare_functions, struct writer *out) {
    uint64_t start = function.address, end = start + function.size;
    if (address_set_meets(tiling->touched, start, end))
        address_set_add(tiling->touched_functions, start, end);
    struct cursor next = *bare_functions;
    if (next.left && take_varint(&next) == start) {
        struct bytes filler = cursor_take(&next, take_varint(&next));
        const struct code_part *part = code_part_at(tiling->code, start);
        *bare_functions = next;
        function.code = function.filler = (struct bytes){0};
        if (part && end <= part->end && needs_code_without_lines(tiling, start, end)) {
            function.code = (struct bytes){part->bytes + (start - part->start), function.size};
            function.filler = filler;
        }
    }
    writer_put_interned(out, RECORD_FUNCTION, &function);
}

/* Where unnamed code starts before `limit`, after the function at `start`. Padding goes with the
 * function before it. */
static uint64_t find_end(const struct code *code, const struct code_part *part, uint64_t start,
                         uint64_t stated_end, uint64_t limit) {
    if (!code->is_a64)
        return stated_end > start ? min_u64(stated_end, limit) : limit;
    uint64_t at = start + A64_WIDTH;
    if (stated_end > start) {
        at = (min_u64(stated_end, limit) + A64_WIDTH - 1) / A64_WIDTH * A64_WIDTH;
        while (at < limit && could_be_padding(part, at))
            at += A64_WIDTH;
    } else {
        while (at < limit && (code_marks(part, at) & (WORD_ENTRY | WORD_DATA)) != WORD_ENTRY)
            at += A64_WIDTH;
    }
    return min_u64(at, limit);
}

void functions_write(const struct tiling *tiling, struct writer *out) {
    const struct anchors *anchors = tiling->anchors;
    const char *none = intern("");
    struct text filler = {0};
    struct function_codes with_lines = {0};
    size_t next = 0;
    vec_each (part, &tiling->code->parts) {
        uint64_t stated_end = 0; /* the furthest that a function so far says it reaches */
        for (uint64_t at = part->start, end; at < part->end; at = end) {
            struct anchor anchor = {at, .role = ROLE_STUB, .declared = {none, none, none},
                                    .instruction_set = tiling->unnamed_set};
            if (next < anchors->count && anchors->items[next].address == at)
                anchor = anchors->items[next++];
            stated_end = max_u64(stated_end, min_u64(anchor.end, part->end));
            while (next < anchors->count && anchors->items[next].is_label &&
                   anchors->items[next].address < stated_end)
                next++;
            uint64_t limit = next < anchors->count ? anchors->items[next].address : UINT64_MAX;
            end = find_end(tiling->code, part, at, stated_end, min_u64(limit, part->end));
            write_function(tiling, part, &anchor, end, &filler, &with_lines, out);
        }
    }
    text_free(&filler);
    writer_start_afresh(out);
    vec_each (function, &with_lines)
        jump_tables_write(tiling->identity, function, out);
    vec_free(&with_lines);
}
