/* The exports with a row for each address: instructions and branches. */
#include "pipeline/analysis/spans.h"
#include "stages/report/exports/exports.h"

#include "pipeline/analysis/cycles.h"
#include "stages/report/exports/needs_trace.h"

#include <inttypes.h>

typedef void image_writer(struct exporting *exporting, const char *image, const char *path_cell);

static bool write_images(struct exporting *exporting, const char *header, image_writer *write,
                         struct error *error) {
    if (!export_needs_trace(exporting->profile, error))
        return false;
    text_add(&exporting->out->text, header);
    struct image_list images = facts_images_by_path(exporting->profile);
    vec_each (image, &images) {
        struct text cell = {0};
        csv_add_text(&cell, (*image)->path);
        text_add_char(&cell, ',');
        write(exporting, (*image)->image, text_string(&cell));
        text_free(&cell);
    }
    vec_free(&images);
    return true;
}

static void start_row(struct text *out, const char *path_cell, uint64_t address, uint64_t count) {
    text_add(out, path_cell);
    text_add_hex(out, address);
    text_add_char(out, ',');
    text_add_decimal(out, count);
}

static void add_cycles(struct text *out, const struct timing_spans *timings, uint64_t address) {
    uint64_t millicycles = spans_count_at(&timings->millicycles, address);
    text_format(out, ",%" PRIu64 ".%03" PRIu64 ",%" PRIu64, millicycles / CYCLE_PARTS,
                millicycles % CYCLE_PARTS, spans_count_at(&timings->timed, address));
}

static void write_instructions(struct exporting *exporting, const char *image,
                               const char *path_cell) {
    struct sink *out = exporting->out;
    struct spans spans = spans_of_image(exporting->profile, image);
    struct timing_spans timings =
        spans_of_timings(profile_match(exporting->profile, timing, 1, image));
    bool has_cycles = cycles_are_counted(exporting->profile);
    vec_each (span, &spans) {
        for (uint64_t at = span->address; at < span->end && sink_drain(out); at += span->width) {
            start_row(&out->text, path_cell, at, span->count);
            if (has_cycles)
                add_cycles(&out->text, &timings, at);
            text_add_char(&out->text, '\n');
        }
    }
    timing_spans_free(&timings);
    vec_free(&spans);
}

static void write_branches(struct exporting *exporting, const char *image, const char *path_cell) {
    struct sink *out = exporting->out;
    struct branch_slice branches = profile_match(exporting->profile, branch, 1, image);
    slice_each (branch, branches) {
        if ((!branch->taken && !branch->not_taken) || !sink_drain(out))
            continue;
        start_row(&out->text, path_cell, branch->address, branch->taken);
        text_add_char(&out->text, ',');
        text_add_decimal(&out->text, branch->not_taken);
        text_add_char(&out->text, '\n');
    }
}

static bool finish_instructions(struct exporting *exporting, struct error *error) {
    return write_images(exporting,
                        cycles_are_counted(exporting->profile)
                            ? "image,address,count,cycles,timed\n"
                            : "image,address,count\n",
                        write_instructions, error);
}

static bool finish_branches(struct exporting *exporting, struct error *error) {
    return write_images(exporting, "image,address,taken,not_taken\n", write_branches, error);
}

const struct exporter instructions_exporter = {.finish = finish_instructions};
const struct exporter branches_exporter = {.finish = finish_branches};
