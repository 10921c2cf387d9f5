#include "stages/extract/perf/packed_trace.h"

#include "pipeline/base/file.h"
#include "stages/extract/format/records.h"

#include <unistd.h>
#include <zstd.h>

/* Returns how many bytes it wrote. */
static size_t unpack(struct bytes packed, int scratch) {
    static uint8_t block[128 * 1024];
    ZSTD_DStream *unpacker = ZSTD_createDStream();
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    size_t size = 0;
    for (size_t left = 1; left && size / MAX_COMPRESSION_RATIO <= packed.size;) {
        ZSTD_outBuffer out = {block, sizeof block, 0};
        left = ZSTD_decompressStream(unpacker, &out, &in);
        if (ZSTD_isError(left) || !out.pos || !file_write_all(scratch, block, out.pos))
            break;
        size += out.pos;
    }
    ZSTD_freeDStream(unpacker);
    return size;
}

struct bytes packed_trace_unpack(struct aux_records *aux) {
    struct bytes content = {0};
    int scratch = -1;
    vec_each (buffer, &aux->buffers) {
        if (!bytes_start_with(buffer->data, "\x28\xb5\x2f\xfd", 4))
            continue;
        scratch = scratch < 0 ? file_open_scratch() : scratch;
        buffer->data = (struct bytes){NULL, scratch < 0 ? 0 : unpack(buffer->data, scratch)};
    }
    if (scratch >= 0) {
        file_map_descriptor(scratch, &content);
        close(scratch);
    }
    size_t offset = 0;
    vec_each (buffer, &aux->buffers) {
        if (!buffer->data.data) {
            buffer->data = bytes_slice(content, offset, buffer->data.size);
            offset += buffer->data.size;
        }
    }
    return content;
}
