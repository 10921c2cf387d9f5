/* Every option, defined once, with the stages and commands that use it. */
#ifndef TRACEMILL_CLI_OPTION_TABLE_H
#define TRACEMILL_CLI_OPTION_TABLE_H

#include "pipeline/cli/formats.h"
#include "pipeline/cli/option_types.h"
#include "pipeline/cli/option_values.h"

/* Besides a bit for each stage that takes the option. */
enum option_trait {
    NOT_DRIVER = 1 << 8,
    NOT_FORWARDED = 1 << 9,
    /* It says only where things are or how to work, so where it is idle it gets a warning. Any
     * other option asks for something, and is refused where it cannot have it. */
    ONLY_HELPS = 1 << 10,
    /* It acts while a recording is read, and so not on a stored profile. */
    FOR_RECORDINGS = 1 << 11,
    /* It acts on trace alone. The report stage takes it only to say so where there is none. */
    FOR_TRACE = 1 << 12,
};

/* Commands, as bits: one for each enum format_id, and these. */
enum { COMMAND_REPORT = 1 << FORMAT_COUNT, COMMAND_DUMP = COMMAND_REPORT << 1 };

struct option_row {
    const char *name, *value_name;
    unsigned stages;   /* and enum option_trait */
    unsigned commands; /* 0 for all that run one of its stages */
    value_parser *parse;
    size_t offset;
    const char *help;
};

/* Ends in a row with no name. */
extern const struct option_row option_rows[];

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `row` is a declared name */
#define option_rows_each(row) for (const struct option_row *row = option_rows; row->name; row++)

/* Whether each use adds to a list. */
bool option_is_list(const struct option_row *row);

#endif
