#include "pipeline/driver/plan.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/option_use.h"
#include "pipeline/driver/chain.h"
#include "pipeline/stream/reader.h"

#include <unistd.h>

enum { EARLY_STAGES = (1 << STAGE_REPORT) - 1 };

/* By default, `pack` writes where a later report will look. */
static const char *output_of(const struct options *options, const struct format *format) {
    if (options->output || !format || format->id != FORMAT_PACK || !options->inputs.count ||
        string_equals(options->inputs.items[0], "-"))
        return options->output;
    return intern_format("%s.tar.bz2", path_normalize(options->inputs.items[0]));
}

/* There --include and --exclude choose rows or a patch's files, and leave coverage as it is. */
static unsigned stages_of(const struct options *options, const struct format *format,
                          const struct option_row *row) {
    bool filters = format && (format->id == FORMAT_QUERY ||
                              (format->id == FORMAT_SELECT && !options->minimal));
    bool is_glob = row->offset == offsetof(struct options, includes) ||
                   row->offset == offsetof(struct options, excludes);
    return row->stages & NOT_FORWARDED ? 0 : filters && is_glob ? 1 << STAGE_REPORT : row->stages;
}

/* The stored profile that the last stage can answer from by itself; or NULL. */
static const char *ready_profile(const struct options *options, const struct format *format) {
    if (!format || !format->is_question || options->minimal || options->inputs.count != 1 ||
        options->runs.count)
        return NULL;
    vec_each (given, &options->given) {
        unsigned stages = stages_of(options, format, given->row);
        if (stages & EARLY_STAGES && (stages & FOR_TRACE || !(stages >> STAGE_REPORT & 1)))
            return NULL;
    }
    const char *path = options->inputs.items[0];
    path = file_is_directory(path) ? path_below(path, PROFILE_NAME) : path;
    struct bytes content;
    if (!file_map(path, &content))
        return NULL;
    bool is_ready = reader_recognizes_current_profile(content);
    file_unmap(content);
    return is_ready ? path : NULL;
}

static void add_inputs(struct chain *chain, const struct options *options, const char *profile) {
    if (profile) {
        memset(chain->runs, 0, STAGE_REPORT * sizeof *chain->runs);
        vec_push(&chain->arguments[STAGE_REPORT], "--");
        vec_push(&chain->arguments[STAGE_REPORT], profile);
        return;
    }
    struct words *extract = &chain->arguments[STAGE_EXTRACT];
    vec_push(extract, "--by-reference");
    vec_push(extract, "--");
    vec_each (input, &options->inputs)
        vec_push(extract, *input);
}

/* A later stage's standard input is the stream, so `--diff /dev/stdin` needs another name. */
static const char *for_a_stage(const struct given_option *given) {
    return string_ends_with(given->text, "=/dev/stdin")
               ? intern_format("--%s=/dev/fd/%d", given->row->name, dup(STDIN_FILENO))
               : given->text;
}

/* `words` are keys, or conditions that start with one. */
static bool names_a_thread(const struct words *words) {
    vec_each (word, words) {
        const char *key = intern_format("%.*s", (int)strcspn(*word, "!="), *word);
        if (string_equals(key, "thread") || string_equals(key, "pid") || string_equals(key, "comm"))
            return true;
    }
    return false;
}

/* Trace is summed by thread only along with its calls. */
static bool needs_calls(const struct options *options, const struct format *format) {
    return format->needs_calls || names_a_thread(&options->by) || names_a_thread(&options->filters);
}

static void add_options(struct chain *chain, const struct options *options,
                        const struct format *format) {
    vec_each (given, &options->given)
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
            if (stages_of(options, format, given->row) >> stage & 1)
                vec_push(&chain->arguments[stage], for_a_stage(given));
    struct words *decode = &chain->arguments[STAGE_DECODE],
                 *report = &chain->arguments[STAGE_REPORT];
    if (format && format->decode_option)
        vec_push(decode, format->decode_option);
    if (format && needs_calls(options, format) && (format->is_streamed || !options->shard.count))
        vec_push(decode, "--any-calls");
    if (format)
        vec_push(report, intern_format("--export=%s", format->name));
    if (output_of(options, format))
        vec_push(report, intern_format("--output=%s", output_of(options, format)));
}

enum exit_code plan_run(const struct options *options, const struct format *format,
                        struct error *error) {
    struct chain chain = {
        .runs = {true, true, !format || format->needs_symbols, !format || !format->is_streamed,
                 true},
        .shows_progress = !options->quiet && isatty(STDERR_FILENO) &&
                          !(format && format->is_streamed && !options->output),
    };
    const char *name = format ? format_command(format) : "report";
    if (format && format->is_binary && !output_of(options, format) && isatty(STDOUT_FILENO)) {
        error_format(error, "%s writes binary data; name a file with -o", name);
        return EXIT_USAGE;
    }
    unsigned stages = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        stages |= (unsigned)chain.runs[stage] << stage;
    if (!options_fit_command(options, format ? 1U << format->id : COMMAND_REPORT, name, stages,
                             error))
        return EXIT_USAGE;
    add_options(&chain, options, format);
    add_inputs(&chain, options, ready_profile(options, format));
    enum exit_code code = chain_run(&chain, error);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        vec_free(&chain.arguments[stage]);
    return code;
}
