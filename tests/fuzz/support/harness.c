#include "tests/fuzz/support/harness.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/reader.h"
#include "stages/decode/part.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *path_of(int descriptor) {
    return intern_format("/proc/self/fd/%d", descriptor);
}

const char *harness_file(struct bytes content) {
    static int descriptor = -1;
    if (descriptor >= 0)
        close(descriptor);
    descriptor = memfd_create("input", 0);
    if (descriptor < 0 || !file_write_all(descriptor, content.data, content.size))
        abort();
    return path_of(descriptor);
}

const char *harness_scratch(const char *name) {
    const char *folder = getenv("FUZZ_SCRATCH");
    if (!folder)
        abort();
    return path_below(folder, name);
}

void harness_write(const char *path, struct bytes content) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (file < 0 || !file_write_all(file, content.data, content.size))
        abort();
    close(file);
}

int harness_call(int (*entry)(int, char **), const char **words) {
    int count = 0;
    while (words[count])
        count++;
    return entry(count, (char **)words);
}

struct options harness_options(void) {
    static const char *symfs;
    symfs = getenv("FUZZ_SYMFS");
    return (struct options){
        .jobs = 1, .symfs = {&symfs, symfs != NULL}, .buildid_dir = "/dev/null"};
}

struct memory_stream harness_stream(void) {
    int descriptor = memfd_create("stream", 0);
    return (struct memory_stream){descriptor, writer_new(descriptor, "stream")};
}

static bool read_back(struct memory_stream stream, record_handler *handle, void *context) {
    struct error error;
    bool ok = writer_finish(stream.writer, &error) &&
              reader_read_path(path_of(stream.descriptor), handle, context, &error);
    close(stream.descriptor);
    return ok;
}

static bool keep(void *profile, const struct record *record, struct error *error) {
    (void)error;
    profile_put(profile, record->type, &record->as);
    return true;
}

void harness_require_stream(const char *path) {
    struct profile profile = {0};
    struct error error;
    if (!reader_read_path(path, keep, &profile, &error))
        abort();
    profile_free(&profile);
}

struct decoding {
    const struct options *options;
    struct part *part;
    struct memory_stream results;
};

static bool decode(void *context, const struct record *record, struct error *error) {
    struct decoding *decoding = context;
    if (record->type != RECORD_PART)
        return !decoding->part || part_take(decoding->part, record, error);
    if (decoding->part)
        part_finish(decoding->part, decoding->results.writer);
    decoding->part = part_new(decoding->options, record->as.part.origin);
    return true;
}

static void finish(struct decoding *decoding, struct profile *out) {
    if (decoding->part)
        part_finish(decoding->part, decoding->results.writer);
    /* Whatever came in, what a stage writes must be readable. */
    if (!read_back(decoding->results, keep, out))
        abort();
    profile_merge(out);
}

void harness_decode(struct memory_stream stream, const struct options *options,
                    struct profile *out) {
    struct decoding decoding = {options, .results = harness_stream()};
    read_back(stream, decode, &decoding);
    finish(&decoding, out);
}

void harness_decode_file(const char *path, const struct options *options, struct profile *out) {
    struct decoding decoding = {options, .results = harness_stream()};
    struct error error;
    reader_read_path(path, decode, &decoding, &error);
    finish(&decoding, out);
}

struct memory_stream harness_part(void) {
    struct memory_stream stream = harness_stream();
    writer_emit(stream.writer, part, STAGE_EXTRACT);
    writer_emit(stream.writer, task, 1, .change = TASK_EXECED, .pid = 1, .tid = 1,
                .comm = "fuzzed");
    writer_emit(stream.writer, map, 2, .pid = 1, .start = 0x400000, .size = 1 << 20,
                .offset = 0x1000, .executable = true, .path = "/program");
    return stream;
}
