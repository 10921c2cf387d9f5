/* The two texts that become sample profiles for compilers: AutoFDO's, by the conventions of
 * `simpleperf inject`, and the unsymbolized profile of llvm-profgen. Both list runs and then jumps,
 * and differ in how they number addresses. */
#include "stages/report/exports/feedback/recorded_flow.h"

#include <inttypes.h>

enum { BUILD_ID_DIGITS = 40 };
/* llvm-profgen counts from the page in which the first code starts, and has an address of its own
 * for all that is outside. */
enum { PROFGEN_PAGE_SIZE = 4096, PROFGEN_OUTSIDE = 1 };

struct listing {
    struct image_flow flow;
    struct segment_slice segments;
    struct sink *out;
    bool is_profgen;
};

static uint64_t profgen_base(const struct listing *listing) {
    return listing->segments.items->address / PROFGEN_PAGE_SIZE * PROFGEN_PAGE_SIZE;
}

/* False, leaving `*number` as it is, outside the image's code. */
static bool number_of(const struct listing *listing, uint64_t address, uint64_t *number) {
    size_t rank = vec_rank(&listing->segments, address, address);
    const struct segment_record *segment = rank ? &listing->segments.items[rank - 1] : NULL;
    if (!segment || address - segment->address >= segment->size)
        return false;
    *number = listing->is_profgen ? address - profgen_base(listing)
                                  : segment->offset + (address - segment->address);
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

static void write_runs(const struct listing *listing) {
    struct pairs pairs = {0};
    vec_each (run, &listing->flow.runs) {
        struct pair pair = {.count = run->count};
        if (number_of(listing, run->from, &pair.from) && number_of(listing, run->to, &pair.to))
            vec_push(&pairs, pair);
    }
    write_pairs(&pairs, "-", listing->out);
}

/* AutoFDO has no use for the target of a return, and no way to say that a call came from outside.
 */
static void write_jumps(const struct listing *listing) {
    struct pairs pairs = {0};
    uint64_t outside = listing->is_profgen ? PROFGEN_OUTSIDE - profgen_base(listing) : 0;
    vec_each (jump, &listing->flow.jumps) {
        struct pair pair = {outside, outside, jump->count};
        bool has_source = number_of(listing, jump->from, &pair.from),
             has_target = jump->kind != EDGE_RETURN && number_of(listing, jump->to, &pair.to);
        if (listing->is_profgen ? has_target : has_source)
            vec_push(&pairs, pair);
    }
    write_pairs(&pairs, "->", listing->out);
}

static void write_origin(const struct image_record *image, struct text *out) {
    text_add(out, "// build_id: 0x");
    text_add_printable(out, image->build_id);
    for (size_t digits = strlen(image->build_id); digits < BUILD_ID_DIGITS; digits++)
        text_add_char(out, '0');
    text_add(out, "\n// ");
    text_add_printable(out, image->path);
    text_add(out, "\n\n");
}

static bool write_listing(struct exporting *exporting, bool is_profgen, struct error *error) {
    struct listing listing = {.out = exporting->out, .is_profgen = is_profgen};
    if (!recorded_flow_read(&listing.flow, exporting, error))
        return false;
    const struct image_record *image = listing.flow.image;
    listing.segments = profile_match(exporting->profile, segment, 1, image->image);
    if (!listing.segments.count) {
        image_flow_free(&listing.flow);
        return fail(error,
                    "%s: the profile does not say where the file keeps its code; export from the "
                    "recording, with the image's ELF file",
                    image->path);
    }
    write_runs(&listing);
    if (!is_profgen)
        text_add(&listing.out->text, "0\n"); /* single addresses, which the runs make needless */
    write_jumps(&listing);
    if (!is_profgen)
        write_origin(image, &listing.out->text);
    image_flow_free(&listing.flow);
    return true;
}

static bool write_autofdo(struct exporting *exporting, struct error *error) {
    return write_listing(exporting, false, error);
}

static bool write_profgen(struct exporting *exporting, struct error *error) {
    return write_listing(exporting, true, error);
}

const struct exporter autofdo_exporter = {.finish = write_autofdo};
const struct exporter profgen_exporter = {.finish = write_profgen};
