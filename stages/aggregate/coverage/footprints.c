#include "stages/aggregate/coverage/footprints.h"

#include "pipeline/base/text.h"

void footprint_read(const struct footprint_record *footprint, struct address_set *spans) {
    struct cursor cursor = cursor_over(footprint->spans);
    for (uint64_t end = 0; cursor.left;) {
        uint64_t start = span_end(end, cursor_varint(&cursor));
        end = span_end(start, cursor_varint(&cursor));
        vec_push(spans, (struct address_span){start, end});
    }
}

static void add_footprint(struct profile *profile, const char *image, const char *recording,
                          struct address_set *spans) {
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
    profile_add(profile, footprint, image, recording, text_bytes(&code));
    text_free(&code);
}

struct image_spans {
    const char *image;
    struct address_set spans;
};

void footprints_take(struct footprints *footprints, const struct record *record) {
    if (record->type == RECORD_FOOTPRINT) {
        footprints->is_merged = true;
    } else if (record->type == RECORD_RECORDING) {
        footprints->is_merged |=
            footprints->recording && footprints->recording != record->as.recording.id;
        footprints->recording = record->as.recording.id;
    } else if (record->type == RECORD_RANGE && record->as.range.count) {
        const struct range_record *range = &record->as.range;
        struct table_entry *entry = table_at(&footprints->images, table_key(range->image), 0);
        if (!entry->pointer)
            entry->pointer =
                memory_copy(&(struct image_spans){range->image}, sizeof(struct image_spans));
        address_set_add(&((struct image_spans *)entry->pointer)->spans, range->address,
                        span_end(range->address, range->instructions * range->width));
    }
}

void footprints_end_part(struct footprints *footprints, struct profile *profile) {
    for (struct table_entry *entry = NULL; (entry = table_next(&footprints->images, entry));) {
        struct image_spans *ran = entry->pointer;
        if (footprints->recording && !footprints->is_merged)
            add_footprint(profile, ran->image, footprints->recording, &ran->spans);
        vec_free(&ran->spans);
    }
    table_free_pointers(&footprints->images);
    *footprints = (struct footprints){0};
}

void footprints_join(struct profile *profile) {
    profile_merge(profile);
    struct profile joined = {0};
    struct address_set spans = {0};
    struct footprint_slice all = profile_all(profile, footprint);
    slice_each (footprint, all) {
        footprint_read(footprint, &spans);
        const struct footprint_record *next = footprint + 1;
        if (next < all.items + all.count && next->image == footprint->image &&
            next->recording == footprint->recording)
            continue;
        add_footprint(&joined, footprint->image, footprint->recording, &spans);
        spans.count = 0;
    }
    vec_free(&spans);
    profile_clear_type(profile, RECORD_FOOTPRINT);
    profile_absorb(profile, &joined);
}
