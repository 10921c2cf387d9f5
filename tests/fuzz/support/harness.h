/* What the fuzzers share. Each is a libFuzzer target; tests/test_fuzz.py seeds and runs them. */
#ifndef TRACEMILL_TESTS_FUZZ_SUPPORT_HARNESS_H
#define TRACEMILL_TESTS_FUZZ_SUPPORT_HARNESS_H

#include "pipeline/cli/options.h"
#include "pipeline/stream/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds these bytes, until the next call. */
const char *harness_file(struct bytes content);
/* A path under $FUZZ_SCRATCH. */
const char *harness_scratch(const char *name);
void harness_write(const char *path, struct bytes content);

/* The main() of three stages, compiled under these names. */
int symbolize_main(int argc, char **argv);
int aggregate_main(int argc, char **argv);
int report_main(int argc, char **argv);
/* Calls one of them with these words, and returns its exit code. */
#define harness_run(main, ...) harness_call(main, (const char *[]){#main, __VA_ARGS__, NULL})
int harness_call(int (*entry)(int, char **), const char **words);
/* Aborts unless the file is a whole stream. */
void harness_require_stream(const char *path);

/* One job, with the images under $FUZZ_SYMFS. */
struct options harness_options(void);

/* A stream that is written to memory, and then read. */
struct memory_stream {
    int descriptor;
    struct writer *writer;
};

struct memory_stream harness_stream(void);
/* Decodes the stream, closes it, and adds the results to `out`. */
void harness_decode(struct memory_stream stream, const struct options *options,
                    struct profile *out);
/* The same for a file that may be anything. */
void harness_decode_file(const char *path, const struct options *options, struct profile *out);

/* A part whose thread 1 has /program mapped at 0x400000, up to where its fragments go. */
struct memory_stream harness_part(void);

#endif
