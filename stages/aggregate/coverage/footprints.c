#include "stages/aggregate/coverage/footprints.h"

#include "pipeline/analysis/run_index.h"
#include "pipeline/base/text.h"

/* Frees the spans. */
static struct text store(struct address_set *spans) {
    struct text code = {0};
    uint64_t end = 0;
    address_set_join(spans);
    vec_each (span, spans) {
        uint8_t *at = (uint8_t *)text_reserve(&code, 2 * (size_t)VARINT_MAX_SIZE);
        code.size +=
            (size_t)(store_varint(store_varint(at, span->start - end), span->end - span->start) -
                     at);
        end = span->end;
    }
    vec_free(spans);
    return code;
}

struct image_spans {
    const char *image;
    struct address_set spans, ways;
};

/* Empties `ran`. */
static void add_footprint(struct profile *profile, const char *recording, struct image_spans *ran) {
    struct text spans = store(&ran->spans), ways = store(&ran->ways);
    profile_add(profile, footprint, ran->image, recording, text_bytes(&spans), text_bytes(&ways));
    text_free(&spans);
    text_free(&ways);
}

static struct image_spans *spans_of(struct footprints *footprints, const char *image) {
    struct table_entry *entry = table_at(&footprints->images, table_key(image), 0);
    if (!entry->pointer)
        entry->pointer = memory_copy(&(struct image_spans){image}, sizeof(struct image_spans));
    return entry->pointer;
}

static void add_way(struct footprints *footprints, const struct branch_record *branch,
                    enum way_byte way) {
    uint64_t byte = span_end(branch->address, way);
    address_set_add(&spans_of(footprints, branch->image)->ways, byte, span_end(byte, 1));
}

void footprints_take(struct footprints *footprints, const struct record *record) {
    if (record->type == RECORD_FOOTPRINT) {
        footprints->is_merged = true;
    } else if (record->type == RECORD_RECORDING) {
        footprints->is_merged |=
            footprints->recording && footprints->recording != record->as.recording.id;
        footprints->recording = record->as.recording.id;
    } else if (record->type == RECORD_RANGE && record->as.range.count) {
        const struct range_record *range = &record->as.range;
        address_set_add(&spans_of(footprints, range->image)->spans, range->address,
                        span_end(range->address, range->instructions * range->width));
    } else if (record->type == RECORD_BRANCH && !footprints->is_merged) {
        if (record->as.branch.taken)
            add_way(footprints, &record->as.branch, WAY_BYTE_TAKEN);
        if (record->as.branch.not_taken)
            add_way(footprints, &record->as.branch, WAY_BYTE_NOT_TAKEN);
    }
}

void footprints_end_part(struct footprints *footprints, struct profile *profile) {
    for (struct table_entry *entry = NULL; (entry = table_next(&footprints->images, entry));) {
        struct image_spans *ran = entry->pointer;
        if (footprints->recording && !footprints->is_merged)
            add_footprint(profile, footprints->recording, ran);
        vec_free(&ran->spans);
        vec_free(&ran->ways);
    }
    table_free_pointers(&footprints->images);
    *footprints = (struct footprints){0};
}

void footprints_join(struct profile *profile) {
    profile_merge(profile);
    struct profile joined = {0};
    struct image_spans ran = {0};
    struct footprint_slice all = profile_all(profile, footprint);
    slice_each (footprint, all) {
        ran.image = footprint->image;
        footprint_read(footprint->spans, &ran.spans);
        footprint_read(footprint->ways, &ran.ways);
        const struct footprint_record *next = footprint + 1;
        if (next < all.items + all.count && next->image == footprint->image &&
            next->recording == footprint->recording)
            continue;
        add_footprint(&joined, footprint->recording, &ran);
    }
    profile_clear_type(profile, RECORD_FOOTPRINT);
    profile_absorb(profile, &joined);
}
