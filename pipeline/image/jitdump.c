#include "pipeline/image/jitdump.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <xxhash.h>

enum { JIT_CODE_LOAD, JIT_CODE_MOVE, JIT_CODE_DEBUG_INFO };
enum { FILE_HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, FLAG_ARCH_TIMESTAMP = 1 };
enum { FUNCTION_ALIGNMENT = 4, ID_SIZE_DIGITS = 16 };

/* V8 signs the header's padding. Its lines count from the ELF header that `perf inject` once put
 * before each function. */
#define V8_SIGNATURE 0xdeadbeefU
enum { V8_LINE_OFFSET = 0x40 };

struct reading {
    struct jitdump *dump;
    struct table by_index; /* code_index → function, from 1 */
    struct bytes lines;    /* for the next function */
    uint64_t lines_address, line_offset;
};

bool jitdump_is_named(const char *path) {
    return fnmatch("jit-[0-9]*.dump", path_basename(path), 0) == 0;
}

bool jitdump_starts(struct bytes content) {
    return content.size >= FILE_HEADER_SIZE && bytes_start_with(content, "DTiJ", 4);
}

static void read_load(struct reading *reading, uint64_t time, struct bytes record) {
    struct jitdump *dump = reading->dump;
    struct cursor body = cursor_over(record);
    cursor_take(&body, 16); /* pid, tid, vma */
    uint64_t start = cursor_u64(&body), size = cursor_u64(&body), index = cursor_u64(&body);
    struct jit_function function = {(const char *)body.next, dump->code_size,
                                    start + reading->line_offset};
    cursor_string(&body);
    function.code = cursor_take(&body, size);
    if (reading->lines_address == start)
        function.lines = reading->lines;
    reading->lines = (struct bytes){0};
    if (body.overrun || !size)
        return;
    vec_push(&dump->placements, (struct jit_placement){time, start, dump->functions.count});
    vec_push(&dump->functions, function);
    table_at(&reading->by_index, index, 0)->number = dump->functions.count;
    dump->code_size += (size + FUNCTION_ALIGNMENT - 1) / FUNCTION_ALIGNMENT * FUNCTION_ALIGNMENT;
}

static void read_move(struct reading *reading, uint64_t time, struct cursor body) {
    cursor_take(&body, 24); /* pid, tid, vma, old_code_addr */
    uint64_t start = cursor_u64(&body);
    cursor_u64(&body); /* code_size */
    const struct table_entry *known = table_find(&reading->by_index, cursor_u64(&body), 0);
    if (known && !body.overrun)
        vec_push(&reading->dump->placements,
                 (struct jit_placement){time, start, known->number - 1});
}

static void read_record(struct reading *reading, struct bytes record) {
    struct cursor body = cursor_over(record);
    uint32_t type = (uint32_t)cursor_u64(&body);
    uint64_t time = cursor_u64(&body);
    if (type == JIT_CODE_LOAD) {
        read_load(reading, time, cursor_take(&body, body.left));
    } else if (type == JIT_CODE_MOVE) {
        read_move(reading, time, body);
    } else if (type == JIT_CODE_DEBUG_INFO) {
        reading->lines_address = cursor_u64(&body);
        reading->lines = cursor_take(&body, body.left);
    }
}

bool jitdump_read(struct jitdump *dump, struct bytes content) {
    *dump = (struct jitdump){0};
    if (!jitdump_starts(content))
        return false;
    struct cursor header = cursor_over(bytes_slice(content, 8, FILE_HEADER_SIZE));
    uint64_t at = cursor_u32(&header);
    dump->machine = (uint16_t)cursor_u32(&header);
    struct reading reading = {dump, .line_offset =
                                        cursor_u32(&header) == V8_SIGNATURE ? V8_LINE_OFFSET : 0};
    cursor_take(&header, 12); /* pid, timestamp */
    dump->counts_ticks = cursor_u64(&header) & FLAG_ARCH_TIMESTAMP;
    if (at < FILE_HEADER_SIZE || at > content.size)
        return false;
    for (uint32_t size; content.size - at >= RECORD_HEADER_SIZE; at += size) {
        size = load_u32(content.data + at + 4);
        if (size < RECORD_HEADER_SIZE || size > content.size - at)
            break;
        read_record(&reading, bytes_slice(content, at, size));
    }
    dump->content = bytes_slice(content, 0, at);
    table_free(&reading.by_index);
    return true;
}

void jitdump_free(struct jitdump *dump) {
    vec_free(&dump->functions);
    vec_free(&dump->placements);
}

static const char *id_of(struct bytes content) {
    return intern_format("%016zx%016" PRIx64, content.size,
                         (uint64_t)XXH3_64bits(content.data, content.size));
}

const char *jitdump_id(const struct jitdump *dump) {
    return id_of(dump->content);
}

struct bytes jitdump_part_of(struct bytes content, const char *id) {
    content =
        bytes_slice(content, 0, strtoull(intern_format("%.*s", ID_SIZE_DIGITS, id), NULL, 16));
    return id_of(content) == id ? content : (struct bytes){0};
}
