/* The formats that the report stage can export, and what each needs of the stages before it. */
#ifndef TRACEMILL_CLI_FORMATS_H
#define TRACEMILL_CLI_FORMATS_H

#include <stdbool.h>

enum format_id {
    FORMAT_INSTRUCTIONS,
    FORMAT_BRANCHES,
    FORMAT_FLOW,
    FORMAT_LCOV,
    FORMAT_INFO,
    FORMAT_SPE,
    FORMAT_FOLDED,
    FORMAT_PERFETTO,
    FORMAT_DISASM,
    FORMAT_COBERTURA,
    FORMAT_AUTOFDO,
    FORMAT_BOLT,
    FORMAT_LINES,
    FORMAT_PPROF,
    FORMAT_PROFGEN,
    FORMAT_CALLS,
    FORMAT_QUERY,
    FORMAT_ANNOTATE,
    FORMAT_SELECT,
    FORMAT_PACK,
    FORMAT_COUNT
};

struct format {
    const char *name;
    const char *decode_option; /* or NULL */
    enum format_id id;
    bool needs_calls;
    bool needs_symbols;
    bool is_binary;
    bool is_question; /* a stored profile answers it as it is */
    bool is_streamed; /* record by record, with no aggregate stage */
    bool is_command;  /* reached by a command of that name, not by `tracemill export` */
};

/* NULL if there is none of that name. */
const struct format *format_find(const char *name);
const struct format *format_of(enum format_id id);
/* As it is typed: "disasm", or "export lcov". */
const char *format_command(const struct format *format);
/* The names that `tracemill export` takes, with commas between. */
const char *format_names(void);

#endif
