#include "stages/extract/perf/packed_trace.h"

#include "pipeline/base/file.h"
#include "stages/extract/format/records.h"

#include <unistd.h>
#include <zstd.h>

/* Leaves only the size of what it wrote in `*data`. False if a write failed. */
static bool unpack(struct bytes *data, int scratch) {
    static uint8_t block[128 * 1024];
    ZSTD_DStream *unpacker = ZSTD_createDStream();
    ZSTD_inBuffer in = {data->data, data->size, 0};
    *data = (struct bytes){0};
    bool ok = true;
    for (size_t left = 1; ok && left && data->size / MAX_COMPRESSION_RATIO <= in.size;) {
        ZSTD_outBuffer out = {block, sizeof block, 0};
        left = ZSTD_decompressStream(unpacker, &out, &in);
        if (ZSTD_isError(left) || !out.pos)
            break;
        ok = file_write_all(scratch, block, out.pos);
        data->size += out.pos;
    }
    ZSTD_freeDStream(unpacker);
    return ok;
}

bool packed_trace_unpack(const struct input *input, struct aux_records *aux, struct bytes *content,
                         struct error *error) {
    int scratch = -1;
    bool ok = true;
    vec_each (buffer, &aux->buffers) {
        if (!ok || !bytes_start_with(buffer->data, "\x28\xb5\x2f\xfd", 4))
            continue;
        scratch = scratch < 0 ? file_open_scratch() : scratch;
        ok = scratch >= 0 && unpack(&buffer->data, scratch);
    }
    ok = (ok && (scratch < 0 || file_map_descriptor(scratch, content))) ||
         input_cannot_spool(input, error);
    if (scratch >= 0)
        close(scratch);
    size_t offset = 0;
    vec_each (buffer, &aux->buffers) {
        if (!buffer->data.data) {
            buffer->data = bytes_slice(*content, offset, buffer->data.size);
            offset += buffer->data.size;
        }
    }
    return ok;
}
