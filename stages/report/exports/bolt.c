/* BOLT's pre-aggregated profile of one image, for `perf2bolt --pa`. */
#include "pipeline/analysis/lookup.h"
#include "pipeline/base/table.h"
#include "pipeline/image/a64.h"
#include "stages/report/exports/one_image.h"

#include <inttypes.h>

static void add_place(struct text *out, const char *image, const char *own, uint64_t address) {
    if (image == own)
        text_format(out, " %" PRIx64, address);
    else
        text_add(out, " X:0");
}

/* Also sums, by target, the jumps and calls that land in the image. */
static void write_taken(const struct profile *profile, const char *image, struct table *arrivals,
                        struct sink *out) {
    profile_each (edge, profile, edge) {
        if ((edge->image != image && edge->target_image != image) ||
            one_image_branch_form(profile, edge) == BRANCH_NONE || !sink_drain(out))
            continue;
        if (edge->target_image == image && edge->kind != EDGE_RETURN)
            table_at(arrivals, edge->target, 0)->number += edge->count;
        text_add_char(&out->text, 'B');
        add_place(&out->text, edge->image, image, edge->address);
        add_place(&out->text, edge->target_image, image, edge->target);
        text_format(&out->text, " %" PRIu64 " 0\n",
                    edge->count); /* trace shows no mispredictions */
    }
}

static void write_stretch(struct sink *out, char tag, uint64_t first, uint64_t last,
                          uint64_t count) {
    if (count && sink_drain(out))
        text_format(&out->text, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", tag, first, last,
                    count);
}

/* BOLT counts the step from a call to the next block only for a stretch that is marked `f`. */
static uint64_t count_returns(const struct profile *profile, const struct range_record *range,
                              struct table *arrivals) {
    const struct edge_record *before =
        profile_find(profile, edge, 2, range->image, range->address - A64_WIDTH);
    if (!before || before->kind != EDGE_CALL)
        return 0;
    uint64_t *left = &table_at(arrivals, range->address, 0)->number,
             jumped = min_u64(*left, range->count);
    *left -= jumped;
    return range->count - jumped;
}

static bool write_profile(struct exporting *exporting, struct error *error) {
    const struct profile *profile = exporting->profile;
    const struct image_record *image = one_image_choose(exporting, error);
    if (!image)
        return false;
    if (image->ran_as_32_bit)
        return fail(error, "%s: is 32-bit code, which BOLT does not read; export autofdo instead",
                    image->path);
    struct table arrivals = {0};
    write_taken(profile, image->image, &arrivals, exporting->out);
    struct range_slice ranges = profile_match(profile, range, 1, image->image);
    slice_each (range, ranges) {
        const struct function_record *function =
            lookup_function(profile, range->image, range->address);
        if (function && function->role == ROLE_STUB) /* BOLT would count it as a mismatch */
            continue;
        uint64_t returns = count_returns(profile, range, &arrivals);
        write_stretch(exporting->out, 'f', range->address, range_last(range), returns);
        if (range->instructions > 1)
            write_stretch(exporting->out, 'F', range->address, range_last(range),
                          range->count - returns);
    }
    /* A range ends at each branch, so the step past one that was not taken is a stretch too. */
    struct branch_slice branches = profile_match(profile, branch, 1, image->image);
    slice_each (branch, branches)
        write_stretch(exporting->out, 'F', branch->address, branch->address + A64_WIDTH,
                      branch->not_taken);
    table_free(&arrivals);
    return true;
}

const struct exporter bolt_exporter = {.finish = write_profile};
