#include "pipeline/options.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <ctype.h>
#include <errno.h>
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

enum { MAX_JOBS = 1024, MAX_SHARDS = 100000 };

/* Stores `value` in `field`. Returns NULL, or what the value should have been. */
typedef const char *value_parser(const char *value, void *field);

static const char *parse_flag(const char *value, void *field) {
    (void)value;
    *(bool *)field = true;
    return NULL;
}

static const char *parse_word(const char *value, void *field) {
    *(const char **)field = value;
    return *value ? NULL : "a value that is not empty";
}

static const char *parse_words(const char *value, void *field) {
    vec_push((struct words *)field, value);
    return *value ? NULL : "a value that is not empty";
}

static const char *parse_directory(const char *value, void *field) {
    return file_is_directory(value) ? parse_word(value, field) : "a folder that exists";
}

static const char *parse_directories(const char *value, void *field) {
    return file_is_directory(value) ? parse_words(value, field) : "a folder that exists";
}

static const char *parse_file(const char *value, void *field) {
    return file_exists(value) && !file_is_directory(value) ? parse_word(value, field)
                                                           : "a file that exists";
}

static const char *parse_load(const char *value, void *field) {
    const char *path;
    uint64_t address;
    return options_split_load(value, &path, &address) && file_exists(path)
               ? parse_words(value, field)
               : "FILE@ADDRESS with a file that exists, such as boot.bin@0x80000000";
}

static const char *parse_files(const char *value, void *field) {
    return file_exists(value) && !file_is_directory(value) ? parse_words(value, field)
                                                           : "a file that exists";
}

static const char *parse_source_map(const char *value, void *field) {
    return strchr(value, '=') ? parse_words(value, field) : "FROM=TO";
}

static const char *parse_names(const char *value, void *field) {
    for (const char *at = value; *at; at += strspn(at, ",")) {
        int size = (int)strcspn(at, ",");
        vec_push((struct words *)field, intern_format("%.*s", size, at));
        at += size;
    }
    return *value ? NULL : "names with commas between";
}

static bool take_number(const char **at, uint64_t *number) {
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*at, &end, 10);
    *at = end;
    return errno == 0;
}

static bool take_char(const char **at, char wanted) {
    return **at == wanted && ++*at;
}

static const char *parse_jobs(const char *value, void *field) {
    uint64_t *jobs = field;
    return take_number(&value, jobs) && !*value && *jobs >= 1 && *jobs <= MAX_JOBS
               ? NULL
               : "a number from 1 to 1024";
}

static const char *parse_count(const char *value, void *field) {
    uint64_t *count = field;
    return take_number(&value, count) && !*value && *count ? NULL : "a number from 1";
}

static const char *parse_shard(const char *value, void *field) {
    struct shard *shard = field;
    bool is_read = take_number(&value, &shard->number) && take_char(&value, '/') &&
                   take_number(&value, &shard->count) && !*value;
    return is_read && shard->number && shard->number <= shard->count && shard->count <= MAX_SHARDS
               ? NULL
               : "K/N with K from 1 to N and N up to 100000, such as 3/8";
}

bool options_split_load(const char *load, const char **path, uint64_t *address) {
    const char *at = strrchr(load, '@');
    if (!at || !isdigit((unsigned char)at[1]))
        return false;
    char *end;
    errno = 0;
    *address = strtoull(at + 1, &end, 16);
    *path = intern_format("%.*s", (int)(at - load), load);
    return !errno && !*end;
}

static const char *parse_ids(const char *value, void *field) {
    static const char expected[] = "numbers or ranges, such as 1,4-7";
    do {
        struct id_range range;
        if (!take_number(&value, &range.first))
            return expected;
        range.last = range.first;
        if (take_char(&value, '-') &&
            (!take_number(&value, &range.last) || range.last < range.first))
            return expected;
        vec_push((struct id_ranges *)field, range);
    } while (take_char(&value, ','));
    return *value ? expected : NULL;
}

/* Leaves `*nanoseconds` alone if no time is given. */
static bool take_seconds(const char **at, uint64_t *nanoseconds) {
    uint64_t seconds, scale = 1000000000;
    if (!isdigit((unsigned char)**at))
        return true;
    if (!take_number(at, &seconds) || seconds >= UINT64_MAX / scale)
        return false;
    *nanoseconds = seconds * scale;
    if (take_char(at, '.'))
        for (; isdigit((unsigned char)**at); ++*at)
            *nanoseconds += (uint64_t)(**at - '0') * (scale /= 10);
    return true;
}

static const char *parse_times(const char *value, void *field) {
    static const char expected[] = "START,END in seconds, such as 12.5,13; either may be left out";
    do {
        struct id_range range = {0, UINT64_MAX};
        if (!take_seconds(&value, &range.first) || !take_char(&value, ',') ||
            !take_seconds(&value, &range.last) || range.last < range.first)
            return expected;
        vec_push((struct id_ranges *)field, range);
    } while (take_char(&value, ' '));
    return *value ? expected : NULL;
}

static const char *parse_engine(const char *value, void *field) {
    bool fast = string_equals(value, "fast");
    *(enum engine *)field = fast ? ENGINE_FAST : ENGINE_OPENCSD;
    return fast || string_equals(value, "opencsd") ? NULL : "fast or opencsd";
}

static const char *parse_percentage(const char *value, void *field) {
    char *end;
    double number = strtod(value, &end);
    *(struct percentage *)field = (struct percentage){true, number};
    bool is_decimal = end > value && strspn(value, "0123456789.") == (size_t)(end - value);
    return is_decimal && number <= 100 && (!*end || string_equals(end, "%"))
               ? NULL
               : "a percentage from 0 to 100, such as 87.5";
}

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
     "count this ELF file, even if it was never loaded"},
    {"jobs", "N", EVERY_STAGE, parse_jobs, AT(jobs),
     "threads to decode with (default: the usable CPUs)"},
    {"engine", "NAME", DECODE, parse_engine, AT(engine),
     "the trace decoder: fast (default) or opencsd"},
    {"no-checks", NULL, DECODE, parse_flag, AT(no_checks),
     "follow trace even where it contradicts the code"},
    {"shard", "K/N", DECODE, parse_shard, AT(shard), "decode only the Kth of N shares"},
    {"calls", NULL, DECODE, parse_flag, AT(calls), "work out exact call graphs from trace"},
    {"event", "NAME", REPORT, parse_word, AT(event), "export: the sampled event to write"},
    {"no-inline", NULL, REPORT, parse_flag, AT(no_inline), "export: leave inlined frames out"},
    {"image", "PATH", REPORT, parse_word, AT(image), "export: the image, by its recorded path"},
    {"function", "NAME", REPORT, parse_words, AT(functions),
     "disasm: list only functions that match"},
    {"limit", "N", REPORT, parse_count, AT(limit), "disasm: stop after N instructions"},
    {"diff", "FILE", REPORT, parse_file, AT(diff), "also show coverage of the lines in this patch"},
    {"templates", "DIR", REPORT, parse_directory, AT(templates),
     "files that replace the report's own templates"},
    {"baseline", "DIR", REPORT, parse_word, AT(baseline), "compare with this earlier report"},
    {"history", "DIR", REPORT, parse_word, AT(history),
     "add this run to a history, and plot trends"},
    {"label", "TEXT", REPORT, parse_word, AT(label), "name this run, such as by its commit"},
    {"gates", "FILE", REPORT, parse_file, AT(gates),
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
    *options = (struct options){.jobs = usable_cpus()};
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
    if (options->export_format && options_judge(options))
        return fail(error, "--baseline, --history, --label, --gates and --fail-under-lines work "
                           "only with `tracemill report`");
    return !(options->calls && options->shard.count) ||
           fail(error, "--calls needs each thread's whole trace in order; leave out --shard");
}

bool options_judge(const struct options *options) {
    return options->baseline || options->history || options->label || options->gates ||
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

bool id_ranges_choose(const struct id_ranges *ranges, uint64_t id) {
    vec_each (range, ranges)
        if (id >= range->first && id <= range->last)
            return true;
    return !ranges->count;
}
