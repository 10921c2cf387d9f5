/* The exports with a row for each address: instructions and branches. */
#include "pipeline/analysis/spans.h"
#include "stages/report/exports/exports.h"
#include "stages/report/model/facts.h"

typedef void image_writer(struct exporting *exporting, const char *image, const char *path_cell);

static bool write_images(struct exporting *exporting, image_writer *write) {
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

static void write_instructions(struct exporting *exporting, const char *image,
                               const char *path_cell) {
    struct sink *out = exporting->out;
    struct spans spans = spans_of_image(exporting->profile, image);
    vec_each (span, &spans) {
        for (uint64_t at = span->address; at < span->end && sink_drain(out); at += span->width) {
            start_row(&out->text, path_cell, at, span->count);
            text_add_char(&out->text, '\n');
        }
    }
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
    (void)error;
    return write_images(exporting, write_instructions);
}

static bool finish_branches(struct exporting *exporting, struct error *error) {
    (void)error;
    return write_images(exporting, write_branches);
}

const struct exporter instructions_exporter = {"image,address,count\n",
                                               .finish = finish_instructions};
const struct exporter branches_exporter = {"image,address,taken,not_taken\n",
                                           .finish = finish_branches};
