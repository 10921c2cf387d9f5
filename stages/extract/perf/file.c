#include "stages/extract/perf/file.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/extract/format/format.h"
#include "stages/extract/perf/spe_header.h"

#include <inttypes.h>

enum { SECTION_SIZE = 16, SMALLEST_ATTR_SIZE = 64, EVENT_UPDATE_NAME = 2 };

/* Reads an offset and a size; gives as much of that section as the file has. */
static struct bytes take_section(struct perf_file *file, struct cursor *cursor) {
    uint64_t offset = cursor_u64(cursor), size = cursor_u64(cursor);
    struct bytes section = bytes_slice(file->input->content, offset, size);
    file->is_cut |= cursor->overrun || section.size < size;
    return section;
}

static void read_attrs(struct perf_file *file, struct bytes attrs, uint64_t entry_size) {
    struct cursor cursor = cursor_over(attrs);
    uint64_t id_bytes = 0; /* lists cannot overlap, so together they fit in the file */
    while (cursor.left >= entry_size && id_bytes <= file->input->content.size) {
        struct bytes attr = cursor_take(&cursor, entry_size - SECTION_SIZE);
        struct bytes ids = take_section(file, &cursor);
        id_bytes += ids.size;
        perf_events_add(&file->events, attr, ids);
    }
}

static void read_features(struct perf_file *file, struct bytes present, uint64_t table_offset) {
    struct cursor table = cursor_over(bytes_slice(file->input->content, table_offset, SIZE_MAX));
    for (unsigned feature = 0; feature < 8 * present.size; feature++)
        if (present.data[feature / 8] >> feature % 8 & 1)
            perf_features_read(&file->features, &file->events, feature, take_section(file, &table));
}

static bool explain_foreign(const struct input *input, struct error *error) {
    static const struct {
        const char *magic, *cause;
    } kinds[] = {
        {"2ELIFREP",
         "recorded on a big-endian machine, which is not supported; record on a little-endian one"},
        {"PERFFILE", "written by a perf older than 2012; record again with a newer one"},
        {"\177ELF", "an ELF file, not a recording; give the perf.data, and binaries with --symfs"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_start_with(input->content, kinds[i].magic, strlen(kinds[i].magic)))
            return fail(error, "%s: %s", input->name, kinds[i].cause);
    if (spe_starts(input->content))
        return fail(error,
                    "%s: not a perf.data recording: it looks like bare SPE packets, which say "
                    "nothing of threads or files; record with `perf record -e arm_spe//`",
                    input->name);
    return fail(error,
                "%s: not a perf.data recording (it does not start with PERFILE2); give the file "
                "that `perf record` wrote",
                input->name);
}

bool perf_file_open(struct perf_file *file, const struct input *input, struct error *error) {
    *file = (struct perf_file){.input = input};
    if (!bytes_start_with(input->content, "PERFILE2", 8))
        return explain_foreign(input, error);
    struct cursor header = cursor_over(bytes_slice(input->content, 8, PERF_FILE_HEADER_SIZE - 8));
    uint64_t header_size = cursor_u64(&header);
    if (header_size == PERF_PIPE_HEADER_SIZE) {
        file->records = bytes_slice(input->content, PERF_PIPE_HEADER_SIZE, SIZE_MAX);
        return true;
    }
    uint64_t attr_size = cursor_u64(&header);
    struct bytes attrs = take_section(file, &header);
    uint64_t data_offset = cursor_u64(&header), data_size = cursor_u64(&header);
    cursor_take(&header, SECTION_SIZE);
    struct bytes present = cursor_take(&header, PERF_FEATURE_COUNT / 8);
    if (header.overrun)
        return fail(error, "%s: cut short after %zu bytes, inside its header; copy the file again",
                    input->name, input->content.size);
    if (header_size < PERF_FILE_HEADER_SIZE || attr_size < SMALLEST_ATTR_SIZE + SECTION_SIZE)
        return fail(error,
                    "%s: the header is damaged (header size %" PRIu64 ", event size %" PRIu64
                    "); copy the file again",
                    input->name, header_size, attr_size);

    read_attrs(file, attrs, attr_size);
    struct bytes content;
    while (input->is_directory &&
           file_map(intern_format("%s/data.%zu", input->name, file->thread_files.count), &content))
        vec_push(&file->thread_files, content);
    file->is_unfinished = data_size == 0;
    file->records =
        bytes_slice(input->content, data_offset, file->is_unfinished ? SIZE_MAX : data_size);
    file->is_cut |= file->records.size < data_size;
    if (!file->is_unfinished)
        read_features(file, present, span_end(data_offset, data_size));
    return true;
}

/* One walk over all of the file's records. */
struct pass {
    struct perf_file *file;
    perf_record_handler *handle;
    void *context;
    bool is_repeat;
    uint64_t position;
};

static void take_record(void *context, const struct perf_record *record) {
    struct pass *pass = context;
    struct perf_file *file = pass->file;
    struct cursor body = cursor_over(record->body);
    bool describes_file = record->type == PERF_ATTR || record->type == PERF_FEATURE ||
                          record->type == PERF_BUILD_ID || record->type == PERF_EVENT_UPDATE ||
                          record->type == PERF_TRACING_DATA ||
                          record->type >= SIMPLEPERF_FIRST_RECORD;
    if (!describes_file) {
        struct perf_record numbered = *record;
        numbered.position = ++pass->position;
        pass->handle(pass->context, &numbered);
    } else if (pass->is_repeat) {
        return;
    } else if (record->type >= SIMPLEPERF_FIRST_RECORD) {
        simpleperf_take_record(&file->features.simpleperf, &file->events, record);
        if (record->type == SIMPLEPERF_TRACING_DATA)
            file->features.tracing_data = text_bytes(&file->features.simpleperf.tracing_data);
    } else if (record->type == PERF_TRACING_DATA) {
        file->features.tracing_data = record->payload;
    } else if (record->type == PERF_ATTR) {
        cursor_u32(&body);
        uint32_t size = cursor_u32(&body);
        perf_events_add(&file->events, bytes_slice(record->body, 0, size),
                        bytes_slice(record->body, size, SIZE_MAX));
    } else if (record->type == PERF_FEATURE) {
        uint64_t feature = cursor_u64(&body);
        if (feature != FEATURE_TRACING_DATA)
            perf_features_read(&file->features, &file->events, feature,
                               cursor_take(&body, body.left));
    } else if (record->type == PERF_BUILD_ID) {
        perf_features_add_build_id(&file->features, record->misc, record->body);
    } else if (record->type == PERF_EVENT_UPDATE) {
        uint64_t what = cursor_u64(&body);
        struct perf_event *event = perf_events_find(&file->events, cursor_u64(&body));
        if (event && what == EVENT_UPDATE_NAME)
            event->name = intern_bytes(cursor_take(&body, body.left));
    }
}

/* Each thread's file stands alone, so one that is damaged hides nothing of the others. */
static void read_thread_files(struct pass *pass) {
    vec_each (content, &pass->file->thread_files)
        pass->file->is_cut |= perf_records_walk(*content, take_record, pass).end != WALK_COMPLETE;
}

void perf_file_read_again(struct perf_file *file, perf_record_handler *handle, void *context) {
    struct pass pass = {file, handle, context, .is_repeat = true};
    perf_records_walk(file->features.simpleperf.first_maps, take_record, &pass);
    perf_records_walk(file->records, take_record, &pass);
    read_thread_files(&pass);
}

void perf_file_read(struct perf_file *file, perf_record_handler *handle, void *context,
                    struct profile *problems) {
    struct pass pass = {file, handle, context};
    file->is_cut |=
        perf_records_walk(file->features.simpleperf.first_maps, take_record, &pass).end !=
        WALK_COMPLETE;
    struct walk_result result = perf_records_walk(file->records, take_record, &pass);
    const struct input *input = file->input;
    if (result.end == WALK_TOO_LARGE)
        problem_add(problems, CAUSE_UNPACKS_TOO_LARGE,
                    .message = intern_format(
                        "%s unpacks to more than %d times its size; the rest was not read.",
                        input->name, MAX_COMPRESSION_RATIO),
                    .remedy = "Record without -z.");
    else if (result.end == WALK_DAMAGED ||
             (result.end == WALK_CUT && !file->is_cut &&
              file->records.data + file->records.size < input->content.data + input->content.size))
        problem_add(
            problems, CAUSE_DAMAGED_RECORD, .count = file->records.size - result.offset,
            .message = intern_format(
                "%s has a damaged record at offset %#" PRIx64 "; what follows it was not read.",
                input->name, (uint64_t)(file->records.data - input->content.data) + result.offset),
            .remedy = "Copy the file again from the machine that recorded it.");
    else
        file->is_cut |= result.end == WALK_CUT;
    read_thread_files(&pass);
    if (file->is_unfinished)
        problem_add(problems, CAUSE_UNFINISHED_FILE,
                    .message = intern_format("%s was never finished: the recorder died, so its "
                                             "last data and its build IDs are missing.",
                                             input->name),
                    .remedy = "Stop `perf record` with Ctrl-C or SIGTERM and wait for it to exit.");
    else if (file->is_cut)
        problem_add(problems, CAUSE_CUT_FILE,
                    .message = intern_format(
                        "%s is cut short at %zu bytes; what came before the cut is reported.",
                        input->name, input->content.size),
                    .remedy = "Copy the file again, and check that the disk was not full.");
}

void perf_file_close(struct perf_file *file) {
    vec_each (content, &file->thread_files)
        file_unmap(*content);
    vec_free(&file->thread_files);
    perf_events_free(&file->events);
    perf_features_free(&file->features);
}
