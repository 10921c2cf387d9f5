/* AutoFDO's text profile of one image, by the conventions of `simpleperf inject`. */
#include "stages/report/exports/one_image.h"

#include <inttypes.h>

enum { BUILD_ID_DIGITS = 40 };

struct pair {
    uint64_t from, to, count;
};

struct pairs {
    struct pair *items;
    size_t count, capacity;
};

static bool find_offset(struct segment_slice segments, uint64_t address, uint64_t *offset) {
    size_t rank = vec_rank(&segments, address, address);
    const struct segment_record *segment = rank ? &segments.items[rank - 1] : NULL;
    if (!segment || address - segment->address >= segment->size)
        return false;
    *offset = segment->offset + (address - segment->address);
    return true;
}

static int compare_pairs(const void *left_item, const void *right_item) {
    const struct pair *left = left_item, *right = right_item;
    return left->from != right->from ? compare_u64(left->from, right->from)
                                     : compare_u64(left->to, right->to);
}

/* Sums equal pairs, writes them after their number, and frees them. */
static void write_pairs(struct pairs *pairs, const char *separator, struct sink *out) {
    vec_sort(pairs, compare_pairs);
    size_t kept = 0;
    vec_each (pair, pairs) {
        if (kept && compare_pairs(&pairs->items[kept - 1], pair) == 0)
            pairs->items[kept - 1].count += pair->count;
        else
            pairs->items[kept++] = *pair;
    }
    pairs->count = kept;
    text_format(&out->text, "%zu\n", kept);
    vec_each (pair, pairs)
        if (sink_drain(out))
            text_format(&out->text, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", pair->from, separator,
                        pair->to, pair->count);
    vec_free(pairs);
}

static void write_ranges(struct range_slice ranges, struct segment_slice segments,
                         struct sink *out) {
    struct pairs pairs = {0};
    slice_each (range, ranges) {
        struct pair pair = {.count = range->count};
        if (range->instructions && find_offset(segments, range->address, &pair.from) &&
            find_offset(segments, range_last(range), &pair.to))
            vec_push(&pairs, pair);
    }
    write_pairs(&pairs, "-", out);
}

/* Only a direct branch inside the image has a target. */
static void write_branches(const struct profile *profile, const char *image,
                           struct segment_slice segments, struct sink *out) {
    struct pairs pairs = {0};
    struct edge_slice edges = profile_match(profile, edge, 1, image);
    slice_each (edge, edges) {
        struct pair pair = {.count = edge->count};
        enum branch_form form = one_image_branch_form(profile, edge);
        if (form == BRANCH_NONE || !find_offset(segments, edge->address, &pair.from))
            continue;
        if (form == BRANCH_DIRECT && edge->target_image == image)
            find_offset(segments, edge->target, &pair.to);
        vec_push(&pairs, pair);
    }
    write_pairs(&pairs, "->", out);
}

static bool write_profile(struct exporting *exporting, struct error *error) {
    const struct profile *profile = exporting->profile;
    const struct image_record *image = one_image_choose(exporting, error);
    if (!image)
        return false;
    struct segment_slice segments = profile_match(profile, segment, 1, image->image);
    if (!segments.count)
        return fail(error,
                    "%s: the profile does not say where the file keeps its code; export from the "
                    "recording, with the image's ELF file",
                    image->path);
    struct text *out = &exporting->out->text;
    write_ranges(profile_match(profile, range, 1, image->image), segments, exporting->out);
    text_add(out, "0\n"); /* single addresses, which only sampling gives */
    write_branches(profile, image->image, segments, exporting->out);
    text_add(out, "// build_id: 0x");
    text_add_printable(out, image->build_id);
    for (size_t digits = strlen(image->build_id); digits < BUILD_ID_DIGITS; digits++)
        text_add_char(out, '0');
    text_add(out, "\n// ");
    text_add_printable(out, image->path);
    text_add(out, "\n\n");
    return true;
}

const struct exporter autofdo_exporter = {.finish = write_profile};
