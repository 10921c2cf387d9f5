#include "pipeline/cli/option_values.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/option_types.h"

#include <ctype.h>
#include <errno.h>

enum { MAX_JOBS = 1024, MAX_SHARDS = 100000 };

const char *parse_flag(const char *value, void *field) {
    (void)value;
    *(bool *)field = true;
    return NULL;
}

const char *parse_word(const char *value, void *field) {
    *(const char **)field = value;
    return *value ? NULL : "a value that is not empty";
}

const char *parse_words(const char *value, void *field) {
    vec_push((struct words *)field, value);
    return *value ? NULL : "a value that is not empty";
}

const char *parse_directory(const char *value, void *field) {
    return file_is_directory(value) ? parse_word(value, field) : "a folder that exists";
}

const char *parse_directories(const char *value, void *field) {
    return file_is_directory(value) ? parse_words(value, field) : "a folder that exists";
}

const char *parse_file(const char *value, void *field) {
    return file_exists(value) && !file_is_directory(value) ? parse_word(value, field)
                                                           : "a file that exists";
}

const char *parse_load(const char *value, void *field) {
    const char *path;
    uint64_t address;
    return options_split_load(value, &path, &address) && file_exists(path)
               ? parse_words(value, field)
               : "FILE@ADDRESS with a file that exists, such as boot.bin@0x80000000";
}

const char *parse_files(const char *value, void *field) {
    return file_exists(value) && !file_is_directory(value) ? parse_words(value, field)
                                                           : "a file that exists";
}

const char *parse_source_map(const char *value, void *field) {
    return strchr(value, '=') ? parse_words(value, field) : "FROM=TO";
}

const char *parse_run(const char *value, void *field) {
    const char *equals = strchr(value, '=');
    return equals && equals > value && equals[1] && !memchr(value, '\n', (size_t)(equals - value))
               ? parse_words(value, field)
               : "NAME=DATA, such as parse=parse.data";
}

const char *parse_names(const char *value, void *field) {
    for (const char *at = value; *at; at += strspn(at, ", ")) {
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

const char *parse_jobs(const char *value, void *field) {
    uint64_t *jobs = field;
    return take_number(&value, jobs) && !*value && *jobs >= 1 && *jobs <= MAX_JOBS
               ? NULL
               : "a number from 1 to 1024";
}

const char *parse_count(const char *value, void *field) {
    uint64_t *count = field;
    return take_number(&value, count) && !*value && *count ? NULL : "a number from 1";
}

const char *parse_shard(const char *value, void *field) {
    struct shard *shard = field;
    bool is_read = take_number(&value, &shard->number) && take_char(&value, '/') &&
                   take_number(&value, &shard->count) && !*value;
    return is_read && shard->number && shard->number <= shard->count && shard->count <= MAX_SHARDS
               ? NULL
               : "K/N with K from 1 to N and N up to 100000, such as 3/8";
}

const char *parse_ids(const char *value, void *field) {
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

const char *parse_times(const char *value, void *field) {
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

/* `words` are in the order of the field's enum, and end in NULL. */
static bool choose(const char *value, void *field, const char *const *words) {
    for (unsigned i = 0; words[i]; i++)
        if (string_equals(value, words[i])) {
            *(unsigned *)field = i;
            return true;
        }
    return false;
}

const char *parse_engine(const char *value, void *field) {
    return choose(value, field, (const char *[]){"fast", "opencsd", NULL}) ? NULL
                                                                           : "fast or opencsd";
}

const char *parse_table_format(const char *value, void *field) {
    return choose(value, field, (const char *[]){"table", "csv", "json", NULL})
               ? NULL
               : "table, csv or json";
}

const char *parse_color(const char *value, void *field) {
    return choose(value, field, (const char *[]){"auto", "always", "never", NULL})
               ? NULL
               : "auto, always or never";
}

const char *parse_percentage(const char *value, void *field) {
    char *end;
    double number = strtod(value, &end);
    *(struct percentage *)field = (struct percentage){true, number};
    bool is_decimal = end > value && strspn(value, "0123456789.") == (size_t)(end - value);
    return is_decimal && number <= 100 && (!*end || string_equals(end, "%"))
               ? NULL
               : "a percentage from 0 to 100, such as 87.5";
}
