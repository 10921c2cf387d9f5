#include "pipeline/cli/options.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/option_table.h"

#include <sched.h>
#include <stdarg.h>

static bool takes(enum stage program, const struct option_row *option) {
    return program == DRIVER ? !(option->stages & NOT_DRIVER) : option->stages >> program & 1;
}

static const struct option_row *find_option(enum stage program, const char *argument) {
    const char *name = string_equals(argument, "-o")   ? "--output"
                       : string_equals(argument, "-h") ? "--help"
                                                       : argument;
    if (!string_starts_with(name, "--"))
        return NULL;
    size_t size = strcspn(name + 2, "=");
    option_rows_each (option)
        if (strlen(option->name) == size && strncmp(option->name, name + 2, size) == 0 &&
            takes(program, option))
            return option;
    return NULL;
}

static bool apply(struct options *options, const struct option_row *option, const char *value,
                  struct error *error) {
    if (!option->value_name != !value)
        return value ? fail(error, "--%s takes no value", option->name)
                     : fail(error, "--%s needs a value: %s", option->name, option->value_name);
    if (value && option->parse == parse_files &&
        (string_equals(value, "-") || string_equals(value, "/dev/fd/0")))
        value = "/dev/stdin";
    const char *expected = option->parse(value, (char *)options + option->offset);
    if (expected)
        return fail(error, "--%s '%s': expected %s", option->name, value, expected);
    vec_push(&options->given,
             (struct given_option){option, intern_format("--%s%s%s", option->name, value ? "=" : "",
                                                         value ? value : "")});
    return true;
}

/* Of an option with one value, the last counts. */
static void drop_replaced(struct options *options) {
    size_t kept = 0;
    vec_each (given, &options->given) {
        const struct given_option *last = given;
        if (!option_is_list(given->row))
            vec_each (other, &options->given)
                last = other->row == given->row ? other : last;
        if (last->text != given->text)
            options_warn(options, "%s is not used, because %s follows it", given->text, last->text);
        else
            options->given.items[kept++] = *given;
    }
    options->given.count = kept;
}

static void forward(struct options *options) {
    vec_each (given, &options->given)
        for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
            if (given->row->stages >> stage & 1 && !(given->row->stages & NOT_FORWARDED))
                vec_push(&options->forwarded[stage], given->text);
}

void options_warn(const struct options *options, const char *format, ...) {
    if (options->quiet)
        return;
    struct error warning;
    int size = snprintf(warning.message, sizeof warning.message, "warning: ");
    va_list values;
    va_start(values, format);
    vsnprintf(warning.message + size, sizeof warning.message - (size_t)size, format, values);
    va_end(values);
    error_print(&warning);
}

/* Whichever came second would find it empty, and an empty patch passes every gate. */
static bool check_standard_input(const struct options *options, struct error *error) {
    size_t readers = options->program != DRIVER && !options->inputs.count && !options->runs.count;
    vec_each (input, &options->inputs)
        readers += string_equals(*input, "-") || string_equals(*input, "/dev/stdin");
    vec_each (given, &options->given)
        if (string_ends_with(given->text, "=/dev/stdin") && readers++)
            return fail(error,
                        "--%s: standard input is another input already; give one of them as a file",
                        given->row->name);
    return true;
}

static uint64_t usable_cpus(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint64_t)CPU_COUNT(&cpus) : 1;
}

bool options_parse(struct options *options, enum stage program, int count, char **arguments,
                   struct error *error) {
    *options = (struct options){program, .jobs = usable_cpus(), .cache_size = 4000};
    bool only_inputs = false;
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        if (only_inputs || argument[0] != '-' || !argument[1]) {
            vec_push(&options->inputs, argument);
            continue;
        }
        if ((only_inputs = string_equals(argument, "--")))
            continue;
        const struct option_row *option = find_option(program, argument);
        if (!option)
            return fail(error, "unknown option '%s'; see --help", argument);
        const char *equals = strchr(argument, '=');
        const char *value = equals                                ? equals + 1
                            : option->value_name && i + 1 < count ? arguments[++i]
                                                                  : NULL;
        if (!apply(options, option, value, error))
            return false;
    }
    drop_replaced(options);
    forward(options);
    if (!check_standard_input(options, error))
        return false;
    return !((options->calls || options->last) && options->shard.count) ||
           fail(error, "--%s needs each thread's whole trace in order; leave out --shard",
                options->calls ? "calls" : "last");
}

/* Of a folder, it is the recording or the profile that is read. */
static bool reads_file(const char *path, const char *file) {
    return file_is_same(path, file) || file_is_same(path_below(path, "data"), file) ||
           file_is_same(path_below(path, PROFILE_NAME), file);
}

static bool names_file(const struct words *paths, const char *file) {
    vec_each (path, paths)
        if (reads_file(*path, file))
            return true;
    return false;
}

bool options_spare_inputs(const struct options *options, struct error *error) {
    if (!options->output || !file_is_regular(options->output))
        return true;
    bool is_read = names_file(&options->inputs, options->output);
    vec_each (run, &options->runs)
        is_read |= reads_file(strchr(*run, '=') + 1, options->output);
    vec_each (load, &options->loads) {
        const char *path;
        uint64_t address;
        is_read |=
            options_split_load(*load, &path, &address) && file_is_same(path, options->output);
    }
    option_rows_each (option) {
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
    option_rows_each (option)
        if (takes(program, option))
            fprintf(
                out, "  --%-24s %s\n",
                intern_format("%s %s", option->name, option->value_name ? option->value_name : ""),
                option->help);
}

void options_free(struct options *options) {
    option_rows_each (option) {
        void *field = (char *)options + option->offset;
        if (option->parse == parse_ids || option->parse == parse_times)
            vec_free((struct id_ranges *)field);
        else if (option_is_list(option))
            vec_free((struct words *)field);
    }
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        vec_free(&options->forwarded[stage]);
    vec_free(&options->inputs);
    vec_free(&options->given);
}
