#include "stages/extract/format/records.h"

#include "pipeline/base/text.h"
#include "stages/extract/format/format.h"

#include <zstd.h>

enum { UNPACK_STEP = 256 * 1024, FREE_ALLOWANCE = 16 << 20, TRACING_HEADER_SIZE = 8 };

struct walk {
    perf_record_handler *handle;
    void *context;
    ZSTD_DStream *unpacker; /* all compressed records form one stream */
    struct text unpacked;   /* holds the start of a record that straddles two of them */
    uint64_t allowance;     /* how much more may be unpacked */
    struct text pieces;     /* of a record that simpleperf split */
};

static uint64_t payload_size(const struct perf_record *record) {
    struct cursor body = cursor_over(record->body);
    return record->type == PERF_AUXTRACE       ? cursor_u64(&body)
           : record->type == PERF_TRACING_DATA ? cursor_u32(&body)
                                               : 0;
}

/* Leaves the cursor alone unless the record is whole. */
static enum walk_end take_record(struct cursor *cursor, struct perf_record *record) {
    struct cursor next = *cursor;
    *record = (struct perf_record){0};
    record->type = cursor_u32(&next);
    record->misc = cursor_u16(&next);
    uint64_t size = cursor_u16(&next);
    if (next.overrun)
        return WALK_CUT;
    if (record->type >= SIMPLEPERF_FIRST_RECORD)
        size |= (uint64_t)record->misc << 16;
    /* No recorder has types that high, so the walk has lost its place. */
    if (record->type > UINT16_MAX)
        return WALK_DAMAGED;
    /* Older versions of simpleperf put the tracing data inside perf's record for it. */
    if (record->type == PERF_TRACING_DATA && size > PERF_RECORD_HEADER_SIZE + TRACING_HEADER_SIZE)
        record->type = SIMPLEPERF_TRACING_DATA;
    if (size < PERF_RECORD_HEADER_SIZE || !record->type)
        return WALK_DAMAGED;
    record->body = cursor_take(&next, size - PERF_RECORD_HEADER_SIZE);
    if (next.overrun)
        return WALK_CUT;
    *cursor = next;
    return WALK_COMPLETE;
}

static void hand_over(struct walk *walk, const struct perf_record *record) {
    if (record->type == SIMPLEPERF_PIECE) {
        text_add_bytes(&walk->pieces, record->body.data, record->body.size);
    } else if (record->type == SIMPLEPERF_PIECES_END) {
        struct cursor joined = cursor_over(text_bytes(&walk->pieces));
        struct perf_record whole;
        if (take_record(&joined, &whole) == WALK_COMPLETE)
            walk->handle(walk->context, &whole);
        walk->pieces.size = 0;
    } else {
        walk->handle(walk->context, record);
    }
}

static bool hand_over_unpacked(struct walk *walk) {
    struct cursor cursor = cursor_over(text_bytes(&walk->unpacked));
    struct perf_record record;
    enum walk_end end;
    while ((end = take_record(&cursor, &record)) == WALK_COMPLETE) {
        if (payload_size(&record))
            return false;
        hand_over(walk, &record);
    }
    memmove(walk->unpacked.data, cursor.next, cursor.left);
    walk->unpacked.size = cursor.left;
    return end == WALK_CUT;
}

static enum walk_end unpack(struct walk *walk, const struct perf_record *record) {
    struct cursor body = cursor_over(record->body);
    struct bytes packed =
        record->type == PERF_COMPRESSED2 ? cursor_take(&body, cursor_u64(&body)) : record->body;
    if (!walk->unpacker)
        walk->unpacker = ZSTD_createDStream();
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    ZSTD_outBuffer out;
    do {
        out = (ZSTD_outBuffer){text_reserve(&walk->unpacked, UNPACK_STEP), UNPACK_STEP, 0};
        if (body.overrun || ZSTD_isError(ZSTD_decompressStream(walk->unpacker, &out, &in)))
            return WALK_DAMAGED;
        if (out.pos > walk->allowance)
            return WALK_TOO_LARGE;
        walk->allowance -= out.pos;
        walk->unpacked.size += out.pos;
        if (!hand_over_unpacked(walk))
            return WALK_DAMAGED;
    } while (in.pos < in.size || out.pos == out.size);
    return WALK_COMPLETE;
}

static enum walk_end step(struct walk *walk, struct cursor *cursor) {
    struct perf_record record;
    enum walk_end end = take_record(cursor, &record);
    if (end != WALK_COMPLETE)
        return end;
    if (record.type == PERF_COMPRESSED || record.type == PERF_COMPRESSED2)
        return unpack(walk, &record);
    uint64_t size = payload_size(&record);
    record.payload = cursor_take(cursor, size < cursor->left ? size : cursor->left);
    hand_over(walk, &record);
    return record.payload.size == size ? WALK_COMPLETE : WALK_CUT;
}

struct walk_result perf_records_walk(struct bytes records, perf_record_handler *handle,
                                     void *context) {
    struct walk walk = {.handle = handle,
                        .context = context,
                        .allowance =
                            FREE_ALLOWANCE + (uint64_t)records.size * MAX_COMPRESSION_RATIO};
    struct cursor cursor = cursor_over(records);
    struct walk_result result = {WALK_COMPLETE, 0};
    while (cursor.left && result.end == WALK_COMPLETE) {
        result.offset = records.size - cursor.left;
        result.end = step(&walk, &cursor);
    }
    if (result.end == WALK_COMPLETE && walk.unpacked.size)
        result.end = WALK_CUT;
    ZSTD_freeDStream(walk.unpacker);
    text_free(&walk.unpacked);
    text_free(&walk.pieces);
    return result;
}
