#include "pipeline/cli/stage.h"

#include "pipeline/base/file.h"
#include "pipeline/base/output_file.h"
#include "pipeline/cli/option_use.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const struct {
    const char *name, *inputs, *purpose, *examples;
} stages[STAGE_COUNT] = {
    {"extract", "DATA",
     "Reads recordings; writes their threads, maps and trace fragments as a record stream.",
     "  tracemill-extract perf.data -o extracted.tmr\n"
     "  tracemill-extract perf.data | tracemill dump -\n"},
    {"decode", "STREAM", "Decodes the fragments; writes what ran, by address inside each image.",
     "  tracemill-decode extracted.tmr --symfs rootfs -o decoded.tmr\n"
     "  tracemill-extract perf.data | tracemill-decode --symfs rootfs --shard 3/8 -o third.tmr\n"},
    {"symbolize", "STREAM",
     "Adds functions, source lines, inline chains, code bytes and source text.",
     "  tracemill-symbolize decoded.tmr --symfs rootfs --source-map /build=src -o "
     "symbolized.tmr\n"},
    {"aggregate", "STREAM",
     "Merges any number of streams into one profile, and works out its coverage.",
     "  tracemill-aggregate symbolized.tmr -o profile.tmr\n"
     "  tracemill-aggregate monday/profile.tmr tuesday/profile.tmr -o week.tmr\n"},
    {"report", "STREAM", "Writes a profile as a report folder, or as one export format.",
     "  tracemill-report profile.tmr -o report\n"
     "  tracemill-report profile.tmr --export lcov -o coverage.info\n"},
};

const char *stage_name(enum stage stage) {
    return stages[stage].name;
}

void stage_hold_standard_files(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
}

bool stage_flush_output(struct error *error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE ||
           fail(error, "standard output: cannot write: %s; check the free space", strerror(errno));
}

int stage_main(enum stage stage, int argc, char **argv, stage_body *body) {
    stage_hold_standard_files();
    struct options options;
    struct error error = {0};
    enum exit_code code = EXIT_OK;
    /* A stream may replace the one that it was made from. */
    if (!options_parse(&options, stage, argc - 1, argv + 1, &error) ||
        ((stage == STAGE_EXTRACT || options.export_format) &&
         !options_spare_inputs(&options, &error))) {
        code = EXIT_USAGE;
    } else if (options.help) {
        printf("Usage: tracemill-%s [OPTION]... [%s]...\n%s\nWith no %s, or with -, reads standard "
               "input.\n",
               stages[stage].name, stages[stage].inputs, stages[stage].purpose,
               stages[stage].inputs);
        options_print_help(stage, stdout);
        printf("\nExamples:\n%s", stages[stage].examples);
    } else if (options.version) {
        printf("tracemill-%s %s\n", stages[stage].name, TRACEMILL_VERSION);
    } else if (!options.inputs.count && !options.runs.count && isatty(STDIN_FILENO)) {
        error_format(&error, "no input; name a %s or pipe one in (see --help)",
                     stages[stage].inputs);
        code = EXIT_USAGE;
    } else {
        if (!options.inputs.count && !options.runs.count)
            vec_push(&options.inputs, "-");
        file_explain_bus_errors();
        code = body(&options, &error);
    }
    if (code == EXIT_OK && !stage_flush_output(&error))
        code = EXIT_FAILED;
    if (code != EXIT_OK && !(error.is_upstream && getenv(CHAIN_VARIABLE)))
        error_print(&error);
    options_free(&options);
    return (int)code;
}

enum exit_code stage_write_stream(const struct options *options, stage_filter *filter,
                                  struct error *error) {
    struct output_file file;
    if (!output_file_open(&file, options->output, error))
        return EXIT_FAILED;
    if (isatty(file.descriptor)) {
        error_format(error, "a record stream is binary; pipe it to the next stage, or use -o FILE");
        output_file_discard(&file);
        return EXIT_USAGE;
    }
    struct writer *out = writer_new(file.descriptor, file.name);
    if (!filter(options, out, error))
        writer_abort(out);
    else if (writer_finish(out, error))
        return output_file_commit(&file, error) ? EXIT_OK : EXIT_FAILED;
    output_file_discard(&file);
    return error->is_misuse ? EXIT_USAGE : EXIT_FAILED;
}

bool stage_read(const struct options *options, struct stream_reading reading, struct error *error) {
    bool ok = true;
    vec_each (input, &options->inputs)
        ok = ok && stream_reading_take_path(&reading, *input, error);
    if (ok)
        options_warn_of_stored(options, reading.stages_seen);
    stream_reading_free(&reading);
    return ok;
}

bool stage_read_inputs(const struct options *options, record_handler *handle, void *context,
                       struct error *error) {
    return stage_read(options, (struct stream_reading){handle, context}, error);
}

bool stage_accepts(enum stage stage, const struct part_record *part, struct error *error) {
    if (part->stage >= stage || part->stage + 1 == stage)
        return true;
    return fail(error,
                "the stream comes from tracemill-%s; pass it through tracemill-%s first, or give "
                "it to `tracemill report`",
                stages[part->stage].name, stages[part->stage + 1].name);
}
