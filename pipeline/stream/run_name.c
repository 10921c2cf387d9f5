#include "pipeline/stream/run_name.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <inttypes.h>
#include <xxhash.h>

const char *run_path(const char *path) {
    static const char *const endings[] = {
        ".gz",  ".bz2",          ".xz",        ".zst",       ".lz4",  ".tgz", ".tar",
        ".zip", "/snapshot.ini", "/perf.data", ".perf.data", ".data", ".perf"};
    path = path_normalize(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (string_ends_with(path, endings[i]) && strlen(path) > strlen(endings[i]))
            path = intern_format("%.*s", (int)(strlen(path) - strlen(endings[i])), path);
    return path;
}

const char *run_name_of(const char *path) {
    return intern(path_basename(run_path(path)));
}

void run_namer_apply(struct run_namer *namer, struct recording_record *recording) {
    recording->run = namer->run;
    recording->is_named = namer->is_named;
    struct table_entry *first = table_at(&namer->runs, table_key(intern(recording->id)), 0);
    if (!first->number)
        first->number = table_key(namer->run);
    if (namer->is_named || first->number != table_key(namer->run))
        recording->id = intern_format(
            "%016" PRIx64,
            (uint64_t)XXH3_64bits_withSeed(namer->run, strlen(namer->run),
                                           XXH3_64bits(recording->id, strlen(recording->id))));
}
