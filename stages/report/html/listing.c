#include "stages/report/html/listing.h"

#include "pipeline/image/a64.h"
#include "pipeline/image/jitdump.h"
#include "stages/report/disassembly/disassembler.h"
#include "stages/report/html/heat.h"
#include "stages/report/html/site.h"
#include "stages/report/model/excerpt.h"

enum { WORD = A64_WIDTH, HOT_LINES = 5, SHORT_LISTING = 24 * WORD };

struct listing {
    struct report *report;
    const struct function_subject *function;
    cJSON *rows;
    const struct row_record *source; /* of the latest instruction */
    bool has_lines;
};

static void add_inlined(const struct listing *listing, uint64_t address, cJSON *source) {
    const struct inlined_record *innermost = NULL;
    struct inlining inlining =
        lookup_inlining(listing->function->image->inlined, listing->function->record, address);
    for (const struct inlined_record *copy; (copy = lookup_next_inlined(&inlining));)
        if (!innermost || copy->depth > innermost->depth)
            innermost = copy;
    if (innermost)
        view_text(source, "inlined", innermost->name);
}

/* Only the first of a run of instructions from one line gets it. */
static void add_source(struct listing *listing, uint64_t address, cJSON *row) {
    struct report *report = listing->report;
    const struct function_subject *function = listing->function;
    const struct row_record *at = catalog_row_at(function->image, address),
                            *before = listing->source;
    listing->source = at;
    if (!at && before)
        view_flag(row, "starts_line", true);
    if (!at || (before && before->file == at->file && before->line == at->line))
        return;
    view_flag(row, "starts_line", true);
    cJSON *source = view_object(row, "source");
    listing->has_lines = true;
    if (at->file != function->record->file)
        view_text(source, "file", at->file);
    view_number(source, "line", at->line);
    view_text(source, "link", site_link_to_line(report, at->file, at->line));
    site_add_text(catalog_file(&report->catalog, at->file), at->line, source, "text");
    add_inlined(listing, address, source);
}

static void add_target(const struct listing *listing, uint64_t target, cJSON *row) {
    const struct function_record *record = listing->function->record;
    if (target - record->address >= record->size) {
        site_add_place(listing->function->image, target, row, "target");
        return;
    }
    cJSON *place = view_object(row, "jump");
    view_address(place, "offset", target - record->address);
    if (excerpt_shows(listing->function, target))
        view_address(place, "anchor", target);
}

/* Returns the instruction's size. */
static size_t add_instruction(struct listing *listing, uint64_t address) {
    const struct function_record *record = listing->function->record;
    uint64_t offset = address - record->address;
    struct bytes code = bytes_slice(record->code, offset, WORD);
    bool is_data = lookup_is_filler(record, address) &&
                   !spans_count_at(&listing->function->image->spans, address);
    struct disassembly instruction =
        is_data ? disassemble_data(code, WORD - offset % WORD)
                : disassemble((enum instruction_set)record->instruction_set, code, address);
    cJSON *row = view_object(listing->rows, NULL);
    view_address(row, "address", address);
    view_text(row, "mnemonic", instruction.mnemonic);
    view_text(row, "operands", instruction.operands);
    if (is_data) {
        view_flag(row, "is_data", true);
        return instruction.size;
    }
    /* A JIT function had other neighbours than in the image, so only trace shows whom it calls. */
    if (instruction.target - record->address >= record->size &&
        jitdump_is_named(listing->function->image->record->path))
        instruction.has_target = false;
    if (instruction.has_target)
        add_target(listing, instruction.target, row);
    add_source(listing, address, row);
    topics_call(instruction_row, listing->report, listing->function,
                (struct listed_instruction){address, instruction.has_target}, row);
    return instruction.size;
}

static void add_omission(struct listing *listing, uint64_t from, uint64_t to, double weight) {
    if (from >= to)
        return;
    const struct function_subject *function = listing->function;
    uint64_t executed = spans_executed(&function->image->spans, from, to);
    cJSON *row = view_object(listing->rows, NULL);
    view_number(row, "omitted", to - from);
    view_number(row, "executed", executed);
    if (executed)
        view_share(row, "share", executed, function->is.coverage->executed);
    else if (weight > 0 && !function->is.coverage->executed)
        view_real(row, "share", weight / function->is.weight);
    listing->source = NULL;
}

/* The weight before each window, and after the last. */
static double *weigh_omissions(const struct function_subject *function) {
    double *weights = memory_zeroed(function->windows.count + 1, sizeof *weights);
    vec_each (mark, &function->marks) {
        size_t rank = vec_rank(&function->windows, address, mark->address);
        if (!rank || mark->address >= function->windows.items[rank - 1].end)
            weights[rank] += mark->weight;
    }
    return weights;
}

static void add_hot_lines(struct report *report, const struct function_subject *function,
                          cJSON *page) {
    struct hot_lines lines = heat_of_lines(function);
    cJSON *rows = view_array(page, "hot_lines");
    uint64_t executed = function->is.coverage->executed;
    for (size_t i = 0; lines.count > 1 && i < min_u64(lines.count, HOT_LINES); i++) {
        const struct hot_line *line = &lines.items[i];
        cJSON *row = view_object(rows, NULL);
        view_text(row, "file", line->row->file);
        view_number(row, "line", line->row->line);
        site_add_text(catalog_file(&report->catalog, line->row->file), line->row->line, row,
                      "text");
        if (line->peak > 0)
            view_address(row, "anchor", line->address);
        if (executed)
            view_real(row, "share", line->weight / (double)executed);
    }
    vec_free(&lines);
}

void listing_describe(struct report *report, struct function_subject *function, cJSON *page) {
    const struct function_record *record = function->record;
    struct listing listing = {report, function, .rows = view_array(page, "instructions")};
    double *omitted = weigh_omissions(function);
    uint64_t address = record->address;
    vec_each (window, &function->windows) {
        add_omission(&listing, address, window->address, omitted[window - function->windows.items]);
        for (address = max_u64(address, window->address); address < window->end;)
            address = span_end(address, add_instruction(&listing, address));
    }
    add_omission(&listing, address, span_end(record->address, record->size),
                 omitted[function->windows.count]);
    free(omitted);
    view_flag(page, "has_lines", listing.has_lines);
    if (record->size > SHORT_LISTING)
        add_hot_lines(report, function, page);
}
