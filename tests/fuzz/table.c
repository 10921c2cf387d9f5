/* The tables of a stream. Each is given its right name, so that a change gets past the hash. */
#include "pipeline/stream/framing.h"
#include "pipeline/stream/table_reader.h"
#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct table_reader *reader = table_reader_new();
    struct section_packer packer = {0};
    struct profile profile = {0};
    struct cursor cursor =
        cursor_over(bytes_slice((struct bytes){data, size}, STREAM_HEADER_SIZE, SIZE_MAX));
    while (cursor.left) {
        uint64_t frame = take_varint(&cursor);
        struct bytes body = cursor_take(&cursor, take_varint(&cursor));
        struct stream_section section;
        if (frame != FRAME_SECTION || !section_parse(&section, body) ||
            !record_layout(section.type))
            continue;
        if (!section.flags)
            section = section_pack(&packer, section.type, 0, section.stored, NULL, 0);
        size_t rows;
        if (!table_reader_open(reader, &section, &rows))
            continue;
        for (struct record record; rows; rows--) {
            table_reader_next(reader, &record.as);
            profile_put_interned(&profile, (enum record_type)section.type, &record.as);
        }
    }
    profile_free(&profile);
    section_packer_free(&packer);
    table_reader_free(reader);
    return 0;
}
