/* The source files that one image names, and their text. */
#ifndef TRACEMILL_SYMBOLIZE_SOURCE_SOURCES_H
#define TRACEMILL_SYMBOLIZE_SOURCE_SOURCES_H

#include "pipeline/base/table.h"
#include "pipeline/cli/options.h"
#include "pipeline/stream/writer.h"

enum { MD5_SIZE = 16 };

struct source_file {
    const char *path;   /* after --source-map */
    uint64_t last_line; /* the highest that has code; 0 if none has */
    bool has_md5;
    uint8_t md5[MD5_SIZE];
};

/* Zero all but `options` to start. */
struct sources {
    const struct options *options;
    struct table by_name, by_path;
    VEC(struct source_file *) files;
};

/* `name` is as DWARF has it. `md5` may be NULL. The result lasts until sources_free(). */
struct source_file *sources_name(struct sources *sources, const char *name, const uint8_t *md5);
/* Writes the text of each file that has code, and a note on those that are missing or differ. */
void sources_write(const struct sources *sources, const char *image_path, struct writer *out);
void sources_free(struct sources *sources);

#endif
