#include "pipeline/cli/options.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/option_values.h"

#include <sched.h>

enum {
    EXTRACT = 1 << STAGE_EXTRACT,
    DECODE = 1 << STAGE_DECODE,
    SYMBOLIZE = 1 << STAGE_SYMBOLIZE,
    AGGREGATE = 1 << STAGE_AGGREGATE,
    REPORT = 1 << STAGE_REPORT,
    EVERY_STAGE = (1 << STAGE_COUNT) - 1,
    NOT_DRIVER = 1 << 8,
    NOT_FORWARDED = 1 << 9,
};

#define AT(field) offsetof(struct options, field)

static const struct option {
    const char *name, *value_name;
    unsigned stages;
    value_parser *parse;
    size_t offset;
    const char *help;
} table[] = {
    {"output", "PATH", EVERY_STAGE | NOT_FORWARDED, parse_word, AT(output),
     "where to write (also -o)"},
    {"symfs", "DIR", DECODE | SYMBOLIZE, parse_directories, AT(symfs),
     "a copy of the recording machine's files"},
    {"buildid-dir", "DIR", DECODE | SYMBOLIZE, parse_directory, AT(buildid_dir),
     "perf's build-ID cache (default ~/.debug)"},
    {"archive", "FILE", DECODE | SYMBOLIZE, parse_files, AT(archives),
     "from `perf archive` (default: the one beside DATA)"},
    {"vmlinux", "FILE", DECODE | SYMBOLIZE, parse_file, AT(vmlinux),
     "the kernel that ran, with its symbols"},
    {"kallsyms", "FILE", DECODE | SYMBOLIZE, parse_file, AT(kallsyms),
     "a copy of /proc/kallsyms from that boot"},
    {"load", "FILE@ADDRESS", DECODE | SYMBOLIZE, parse_load, AT(loads),
     "an ELF or raw image at a hex address"},
    {"source-map", "FROM=TO", SYMBOLIZE, parse_source_map, AT(source_maps),
     "sources built in FROM are now in TO"},
    {"source-root", "DIR", SYMBOLIZE, parse_directories, AT(source_roots),
     "read sources only here, by the tail of their path"},
    /* In a chain, the text goes as far as aggregate, which finds the statements in it. */
    {"no-source", NULL, AGGREGATE | REPORT, parse_flag, AT(no_source),
     "put no source text in the output"},
    {"no-source", NULL, SYMBOLIZE | NOT_DRIVER, parse_flag, AT(no_source),
     "put no source text in the output"},
    {"cache-dir", "DIR", SYMBOLIZE, parse_word, AT(cache_dir),
     "keep facts of builds here (default ~/.cache/tracemill)"},
    {"cache-size", "MB", SYMBOLIZE, parse_count, AT(cache_size),
     "the most that the cache holds (default 4000)"},
    {"no-cache", NULL, SYMBOLIZE, parse_flag, AT(no_cache), "neither read nor write the cache"},
    {"pid", "LIST", DECODE, parse_ids, AT(pids), "only these processes"},
    {"tid", "LIST", DECODE, parse_ids, AT(tids), "only these threads"},
    {"cpu", "LIST", DECODE, parse_ids, AT(cpus), "only these CPUs, such as 0,2-3"},
    {"comm", "LIST", DECODE, parse_names, AT(comms), "only threads with these names"},
    {"time", "START,END", DECODE, parse_times, AT(times),
     "only this window, in the recording's seconds"},
    {"include", "GLOB", SYMBOLIZE | AGGREGATE, parse_words, AT(includes),
     "count only these sources or images"},
    {"exclude", "GLOB", SYMBOLIZE | AGGREGATE, parse_words, AT(excludes),
     "do not count these sources or images"},
    {"cover", "FILE", SYMBOLIZE, parse_files, AT(covers),
     "count this program, library, .o or .a, even if it was never loaded"},
    {"exception-branches", NULL, AGGREGATE, parse_flag, AT(exception_branches),
     "also count the branches of exception clean-up"},
    {"jobs", "N", EVERY_STAGE, parse_jobs, AT(jobs),
     "threads to work with (default: the usable CPUs)"},
    {"engine", "NAME", DECODE, parse_engine, AT(engine),
     "the trace decoder: fast (default) or opencsd"},
    {"libdwarf", NULL, SYMBOLIZE, parse_flag, AT(uses_libdwarf),
     "read DWARF with libdwarf, the slow reference"},
    {"no-checks", NULL, DECODE, parse_flag, AT(no_checks),
     "follow trace even where it contradicts the code"},
    {"shard", "K/N", DECODE, parse_shard, AT(shard), "decode only the Kth of N shares"},
    {"calls", NULL, DECODE, parse_flag, AT(calls), "work out exact call graphs from trace"},
    {"event", "NAME", REPORT, parse_word, AT(event), "export: the sampled event to write"},
    {"no-inline", NULL, REPORT, parse_flag, AT(no_inline), "export: leave inlined frames out"},
    {"image", "PATH", REPORT, parse_word, AT(image), "export: the image, by its recorded path"},
    {"function", "NAME", REPORT, parse_words, AT(functions),
     "a glob: add pages for these; disasm: list only these"},
    {"limit", "N", REPORT, parse_count, AT(limit), "disasm: stop after N instructions"},
    {"last", "N", DECODE | REPORT, parse_count, AT(last), "list only each thread's last N"},
    {"by", "KEYS", REPORT, parse_names, AT(by), "query: what to group by, such as function,line"},
    {"where", "KEY=GLOB", REPORT, parse_words, AT(filters), "query: only rows that match"},
    {"sort", "FIGURE", REPORT, parse_word, AT(sort), "query: the column to sort by"},
    {"format", "NAME", REPORT, parse_word, AT(table_format), "query: table (default), csv or json"},
    {"file", "GLOB", REPORT, parse_words, AT(files), "annotate, query: these source files"},
    {"color", "WHEN", REPORT, parse_word, AT(color), "annotate: auto (default), always or never"},
    {"explain", NULL, REPORT, parse_flag, AT(explain), "select: give the reason for each run"},
    {"minimal", NULL, REPORT, parse_flag, AT(minimal),
     "select: a cheap set of runs with the same coverage"},
    {"per-run", NULL, REPORT, parse_flag, AT(per_run), "export lcov: a TN: record for each run"},
    {"repeats", NULL, AGGREGATE | REPORT, parse_flag, AT(repeats),
     "the recordings of a run are repeats of one workload"},
    {"diff", "FILE", REPORT, parse_files, AT(diffs),
     "also show coverage of the lines in this patch"},
    {"templates", "DIR", REPORT, parse_directory, AT(templates),
     "files that replace the report's own templates"},
    {"max-size", "MB", REPORT, parse_count, AT(most_megabytes),
     "the report's budget, without its profile (default 50)"},
    {"max-files", "N", REPORT, parse_count, AT(most_files), "the same in files (default 2000)"},
    {"baseline", "DIR", REPORT, parse_word, AT(baseline), "compare with this earlier report"},
    {"history", "DIR", REPORT, parse_word, AT(history),
     "add this run to a history, and plot trends"},
    {"label", "TEXT", REPORT, parse_word, AT(label), "name this run, such as by its commit"},
    {"gates", "FILE", REPORT, parse_files, AT(gates),
     "exit with 3 or 4 unless these JSON gates pass"},
    {"fail-under-lines", "PERCENT", REPORT, parse_percentage, AT(fail_under_lines),
     "a gate on line coverage"},
    {"strict", NULL, REPORT, parse_flag, AT(strict), "exit with 4 if the verdict is partial"},
    {"by-reference", NULL, EXTRACT | NOT_DRIVER, parse_flag, AT(by_reference),
     "point at trace in the recording; do not copy it"},
    {"ordered", NULL, DECODE | NOT_DRIVER, parse_flag, AT(ordered),
     "write single records in order, not sums"},
    {"survey", NULL, DECODE | NOT_DRIVER, parse_flag, AT(survey),
     "look for every image, and decode nothing"},
    {"export", "FORMAT", REPORT | NOT_DRIVER, parse_word, AT(export_format),
     "write one format instead of a report"},
    {"quiet", NULL, EVERY_STAGE, parse_flag, AT(quiet), "no progress, summary or warnings"},
    {"help", NULL, EVERY_STAGE, parse_flag, AT(help), "show this help"},
    {"version", NULL, EVERY_STAGE, parse_flag, AT(version), "show the version"},
};

static bool takes(enum stage program, const struct option *option) {
    return program == DRIVER ? !(option->stages & NOT_DRIVER) : option->stages >> program & 1;
}

static const struct option *find_option(enum stage program, const char *argument) {
    const char *name = string_equals(argument, "-o")   ? "--output"
                       : string_equals(argument, "-h") ? "--help"
                                                       : argument;
    if (!string_starts_with(name, "--"))
        return NULL;
    size_t size = strcspn(name + 2, "=");
    for (const struct option *option = table; option < table + COUNT_OF(table); option++)
        if (strlen(option->name) == size && strncmp(option->name, name + 2, size) == 0 &&
            takes(program, option))
            return option;
    return NULL;
}

static bool apply(struct options *options, const struct option *option, const char *value,
                  struct error *error) {
    if (!option->value_name != !value)
        return value ? fail(error, "--%s takes no value", option->name)
                     : fail(error, "--%s needs a value: %s", option->name, option->value_name);
    const char *expected = option->parse(value, (char *)options + option->offset);
    if (expected)
        return fail(error, "--%s '%s': expected %s", option->name, value, expected);
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        if (option->stages >> stage & 1 && !(option->stages & NOT_FORWARDED))
            vec_push(&options->forwarded[stage],
                     intern_format("--%s%s%s", option->name, value ? "=" : "", value ? value : ""));
    return true;
}

static uint64_t usable_cpus(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint64_t)CPU_COUNT(&cpus) : 1;
}

bool options_parse(struct options *options, enum stage program, int count, char **arguments,
                   struct error *error) {
    *options = (struct options){.jobs = usable_cpus(), .cache_size = 4000};
    bool only_inputs = false;
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        if (only_inputs || argument[0] != '-' || !argument[1]) {
            vec_push(&options->inputs, argument);
            continue;
        }
        if ((only_inputs = string_equals(argument, "--")))
            continue;
        const struct option *option = find_option(program, argument);
        if (!option)
            return fail(error, "unknown option '%s'; see --help", argument);
        const char *equals = strchr(argument, '=');
        const char *value = equals                                ? equals + 1
                            : option->value_name && i + 1 < count ? arguments[++i]
                                                                  : NULL;
        if (!apply(options, option, value, error))
            return false;
    }
    if (options->export_format && !string_equals(options->export_format, "query") &&
        options_judge(options))
        return fail(error, "--baseline, --history, --label, --gates and --fail-under-lines work "
                           "only with `tracemill report`");
    return !(options->calls && options->shard.count) ||
           fail(error, "--calls needs each thread's whole trace in order; leave out --shard");
}

static bool names_file(const struct words *paths, const char *file) {
    vec_each (path, paths)
        if (file_is_same(*path, file))
            return true;
    return false;
}

bool options_spare_inputs(const struct options *options, struct error *error) {
    if (!options->output || !file_is_regular(options->output))
        return true;
    bool is_read = names_file(&options->inputs, options->output);
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        const void *field = (const char *)options + option->offset;
        if (option->parse == parse_files)
            is_read |= names_file(field, options->output);
        else if (option->parse == parse_file && *(const char *const *)field)
            is_read |= file_is_same(*(const char *const *)field, options->output);
    }
    return !is_read ||
           fail(error, "%s: is an input too, and would be lost; name another file with -o",
                options->output);
}

bool options_judge(const struct options *options) {
    return options->baseline || options->history || options->label || options->gates.count ||
           options->fail_under_lines.is_set;
}

void options_print_help(enum stage program, FILE *out) {
    fputs("\nOptions:\n", out);
    for (const struct option *option = table; option < table + COUNT_OF(table); option++)
        if (takes(program, option))
            fprintf(
                out, "  --%-24s %s\n",
                intern_format("%s %s", option->name, option->value_name ? option->value_name : ""),
                option->help);
}

void options_free(struct options *options) {
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        void *field = (char *)options + option->offset;
        value_parser *parse = option->parse;
        if (parse == parse_ids || parse == parse_times)
            vec_free((struct id_ranges *)field);
        else if (parse == parse_words || parse == parse_directories || parse == parse_files ||
                 parse == parse_source_map || parse == parse_load || parse == parse_names)
            vec_free((struct words *)field);
    }
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        vec_free(&options->forwarded[stage]);
    vec_free(&options->inputs);
}
