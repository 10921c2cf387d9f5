#include "stages/report/exports/pprof_writer.h"

#include "pipeline/analysis/inline_chain.h"
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/framing.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

/* Field numbers, by message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING_TABLE,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE
};
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LOCATION_LINE = 4 };
enum { WIRE_VARINT = 0, WIRE_LEN = 2, WIRE_TYPE_BITS = 3 };

static void add_number(struct text *message, uint64_t field, uint64_t value) {
    add_varint(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
    add_varint(message, value);
}

/* Most messages are numbers alone, in the fields from 1 on. */
static void add_numbers(struct text *message, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i])
            add_number(message, i + 1, values[i]);
}
#define ADD_NUMBERS(message, ...)                                                                  \
    add_numbers(message, (uint64_t[]){__VA_ARGS__},                                                \
                sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Leaves `content` empty. */
static void move_into(struct text *message, uint64_t field, struct text *content) {
    add_varint(message, field << WIRE_TYPE_BITS | WIRE_LEN);
    add_varint(message, content->size);
    text_add_bytes(message, text_string(content), content->size);
    content->size = 0;
}

static uint64_t add_string(struct pprof *pprof, const char *string) {
    struct table_entry *entry = table_at(&pprof->strings, table_key(string), 0);
    if (!entry->number) {
        entry->number = pprof->strings.count;
        struct text printable = {0};
        text_add_printable(&printable, string);
        move_into(&pprof->message, PROFILE_STRING_TABLE, &printable);
        text_free(&printable);
    }
    return entry->number - 1;
}

/* The table must start with the empty string. */
static uint64_t string_index(struct pprof *pprof, const char *string) {
    if (!pprof->strings.count)
        add_string(pprof, intern(""));
    return add_string(pprof, string);
}

size_t pprof_add_sample_type(struct pprof *pprof, const char *type, const char *unit) {
    uint64_t type_index = string_index(pprof, type), unit_index = string_index(pprof, unit);
    ADD_NUMBERS(&pprof->item, type_index, unit_index);
    move_into(&pprof->message, PROFILE_SAMPLE_TYPE, &pprof->item);
    if (!pprof->sample_types)
        add_number(&pprof->message, PROFILE_DEFAULT_SAMPLE_TYPE, type_index);
    return pprof->sample_types++;
}

void pprof_add_comment(struct pprof *pprof, const char *comment) {
    add_number(&pprof->message, PROFILE_COMMENT, string_index(pprof, comment));
}

/* A line has no file of its own, so a function has an entry for each file that its lines are in. */
struct source_frame {
    const char *name, *origin, *file;
    uint64_t start_line;
};

/* Where the two names are equal, pprof drops all that is in brackets, and so joins overloads. */
static const char *system_name(struct source_frame frame) {
    const char *name = *frame.origin ? frame.origin : frame.name;
    return name == frame.name && strpbrk(name, "<(") ? intern("") : name;
}

static void add_line(struct pprof *pprof, struct source_frame frame, const char *file,
                     uint64_t line) {
    file = *file ? file : frame.file;
    uint64_t name = string_index(pprof, frame.name), path = string_index(pprof, file),
             origin = string_index(pprof, system_name(frame)),
             start = file == frame.file ? frame.start_line : 0;
    struct table_entry *entry =
        table_at(&pprof->functions, name << 32 | origin, path << 32 | (uint32_t)start);
    if (!entry->number) {
        entry->number = pprof->functions.count;
        ADD_NUMBERS(&pprof->part, entry->number, name, origin, path, start);
        move_into(&pprof->message, PROFILE_FUNCTION, &pprof->part);
    }
    ADD_NUMBERS(&pprof->part, entry->number, line);
    move_into(&pprof->item, LOCATION_LINE, &pprof->part);
}

static void add_bare_line(struct pprof *pprof, const char *name) {
    add_line(pprof, (struct source_frame){name, name, intern("")}, "", 0);
}

static void add_lines(struct pprof *pprof, const struct frame_record *frame, const char *path,
                      bool is_traced) {
    struct image_code code = lookup_code(pprof->profile, frame->name);
    const struct function_record *function =
        frame->kind == FRAME_CODE ? lookup_function_in(code.functions, frame->address) : NULL;
    if (!function) {
        add_bare_line(pprof, lookup_image_label(path));
        return;
    }
    const char *file = function->file;
    uint64_t line = function->line;
    if (!is_traced) {
        const struct row_record *row = lookup_row_in(code.rows, frame->address);
        file = row ? row->file : "";
        line = row ? row->line : 0;
        struct inline_chain chain = inline_chain_at(code.inlined, function, frame->address);
        while (chain.count) {
            const struct inlined_record *copy = chain.items[--chain.count];
            if (!pprof->no_inline)
                add_line(pprof,
                         (struct source_frame){copy->name, copy->origin, copy->file, copy->line},
                         file, line);
            file = copy->call_file;
            line = copy->call_line;
        }
    }
    const char *name = *function->name ? function->name : lookup_bare_name(path, function->address);
    add_line(pprof, (struct source_frame){name, function->origin, function->file, function->line},
             file, line);
}

static uint64_t mapping_id(struct pprof *pprof, const struct image_record *image,
                           const struct frame_record *frame) {
    struct segment_slice segments = profile_match(pprof->profile, segment, 1, image->image);
    size_t rank = frame->kind == FRAME_CODE ? vec_rank(&segments, address, frame->address) : 0;
    const struct segment_record *segment = rank ? &segments.items[rank - 1] : NULL;
    if (segment && frame->address - segment->address >= segment->size)
        segment = NULL;
    struct table_entry *entry = table_at(&pprof->mapping_ids, table_key(image), table_key(segment));
    if (!entry->number) {
        entry->number = pprof->mapping_ids.count;
        vec_push(&pprof->mappings, (struct pprof_mapping){image, segment, entry->number});
    }
    return entry->number;
}

uint64_t pprof_location(struct pprof *pprof, const struct frame_record *frame, bool is_traced) {
    bool is_code = frame->kind == FRAME_CODE || frame->kind == FRAME_UNNAMED;
    struct table_entry *entry =
        table_at(&pprof->locations[is_code ? frame->kind : FRAME_MARK][is_traced],
                 table_key(frame->name), frame->address);
    if (entry->number)
        return entry->number;
    uint64_t id = entry->number = ++pprof->location_count;
    const struct image_record *image =
        is_code ? profile_find(pprof->profile, image, 1, frame->name) : NULL;
    uint64_t mapping = image ? mapping_id(pprof, image, frame) : 0;
    ADD_NUMBERS(&pprof->item, id, mapping, frame->address);
    if (is_code)
        add_lines(pprof, frame, image ? image->path : frame->name, is_traced);
    else
        add_bare_line(pprof, frame->name);
    move_into(&pprof->message, PROFILE_LOCATION, &pprof->item);
    return id;
}

void pprof_push_location(struct pprof *pprof, uint64_t id) {
    add_varint(&pprof->stack, id);
}

void pprof_push_label(struct pprof *pprof, const char *key, const char *value) {
    uint64_t key_index = string_index(pprof, key), value_index = string_index(pprof, value);
    ADD_NUMBERS(&pprof->part, key_index, value_index);
    move_into(&pprof->labels, SAMPLE_LABEL, &pprof->part);
}

void pprof_add_sample(struct pprof *pprof, size_t first, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < pprof->sample_types; i++)
        add_varint(&pprof->values, i - first < count ? min_u64(values[i - first], INT64_MAX) : 0);
    move_into(&pprof->labels, SAMPLE_LOCATION_ID, &pprof->stack);
    move_into(&pprof->labels, SAMPLE_VALUE, &pprof->values);
    move_into(&pprof->message, PROFILE_SAMPLE, &pprof->labels);
}

static bool is_program(const struct image_record *image) {
    const char *name = path_basename(image->path);
    return !image->is_kernel && *name != '[' && !strstr(name, ".so");
}

/* pprof takes the first mapping for the program's. */
static int compare_mappings(const void *left_item, const void *right_item) {
    const struct pprof_mapping *left = left_item, *right = right_item;
    int order = is_program(right->image) - is_program(left->image);
    return order ? order : compare_u64(left->id, right->id);
}

/* Each says that it has names, lines and inlined frames. Otherwise pprof would take them from
 * whatever file has that path where it runs. */
static void add_mappings(struct pprof *pprof) {
    static const struct segment_record everything = {.size = UINT64_MAX};
    vec_sort(&pprof->mappings, compare_mappings);
    vec_each (mapping, &pprof->mappings) {
        const struct segment_record *segment = mapping->segment ? mapping->segment : &everything;
        uint64_t path = string_index(pprof, mapping->image->path),
                 build_id = string_index(pprof, mapping->image->build_id);
        ADD_NUMBERS(&pprof->item, mapping->id, segment->address,
                    span_end(segment->address, segment->size), segment->offset, path, build_id,
                    true, true, true, true);
        move_into(&pprof->message, PROFILE_MAPPING, &pprof->item);
    }
}

static void add_gzipped(struct text *out, struct bytes plain) {
    enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8, STEP = 1 << 20 };
    z_stream stream = {.next_in = plain.data};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    for (int status = Z_OK; status == Z_OK;) {
        size_t left = plain.size - stream.total_in;
        stream.avail_in = (uInt)min_u64(left, UINT_MAX);
        stream.next_out = (Bytef *)text_reserve(out, STEP);
        stream.avail_out = STEP;
        status = deflate(&stream, left <= UINT_MAX ? Z_FINISH : Z_NO_FLUSH);
        out->size += STEP - stream.avail_out;
    }
    deflateEnd(&stream);
}

void pprof_finish(struct pprof *pprof, struct text *out) {
    add_mappings(pprof);
    add_gzipped(out, text_bytes(&pprof->message));
    struct text *texts[] = {&pprof->message, &pprof->stack, &pprof->labels,
                            &pprof->values,  &pprof->item,  &pprof->part};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        text_free(texts[i]);
    table_free(&pprof->strings);
    for (size_t i = 0; i < 2 * COUNT_OF(pprof->locations); i++)
        table_free(&pprof->locations[i / 2][i % 2]);
    table_free(&pprof->functions);
    table_free(&pprof->mapping_ids);
    vec_free(&pprof->mappings);
}
