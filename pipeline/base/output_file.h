/* Output that replaces a file only when it is whole. */
#ifndef TRACEMILL_BASE_OUTPUT_FILE_H
#define TRACEMILL_BASE_OUTPUT_FILE_H

#include "pipeline/base/error.h"

struct output_file {
    int descriptor;
    const char *name;       /* for messages */
    const char *final_path; /* NULL when writing straight to a pipe, a device or standard output */
    const char *draft_path; /* NULL while the draft has no name */
};

/* A NULL path or "-" is standard output. */
bool output_file_open(struct output_file *file, const char *path, struct error *error);
/* The same, but it takes the place of whatever has that name, a link or a device too. */
bool output_file_replace(struct output_file *file, const char *path, struct error *error);
/* Each closes the file. */
bool output_file_commit(struct output_file *file, struct error *error);
void output_file_discard(struct output_file *file);

#endif
