#include "pipeline/stream/run_name.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <inttypes.h>
#include <xxhash.h>

static const char *without_one_of(const char *const *endings, const char *path) {
    for (; *endings; endings++)
        if (string_ends_with(path, *endings) && strlen(path) > strlen(*endings))
            return intern_format("%.*s", (int)(strlen(path) - strlen(*endings)), path);
    return path;
}

/* A test may itself be called load.data. */
const char *run_path(const char *path) {
    static const char *const compressed[] = {".gz", ".bz2", ".xz", ".zst", ".lz4", NULL};
    static const char *const archives[] = {".tgz", ".tar", ".zip", NULL};
    static const char *const recordings[] = {"/snapshot.ini", "/perf.data", ".perf.data",
                                             ".data",         ".perf",      NULL};
    return without_one_of(
        recordings, without_one_of(archives, without_one_of(compressed, path_normalize(path))));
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
