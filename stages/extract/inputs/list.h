/* The recordings that a command line stands for, each with the name of its run. */
#ifndef TRACEMILL_EXTRACT_INPUTS_LIST_H
#define TRACEMILL_EXTRACT_INPUTS_LIST_H

#include "pipeline/cli/options.h"

struct listed_input {
    const char *path;
    const char *run;
    bool is_named;  /* by --run */
    bool is_direct; /* the user gave this very path, and not a folder above it */
};

struct input_list {
    struct listed_input *items;
    size_t count, capacity;
};

/* A folder that is no recording itself stands for its report's profile, or for all the recordings
 * below it. */
bool input_list_make(struct input_list *list, const struct options *options, struct error *error);

/* Whether a file of this name, inside a folder or an archive, is meant as a recording. */
bool input_name_is_recording(const char *name);

#endif
