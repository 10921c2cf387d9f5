#include "pipeline/cli/option_types.h"

#include "pipeline/base/intern.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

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

bool id_ranges_choose(const struct id_ranges *ranges, uint64_t id) {
    vec_each (range, ranges)
        if (id >= range->first && id <= range->last)
            return true;
    return !ranges->count;
}
