#include "pipeline/cli/formats.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

static const struct format formats[FORMAT_COUNT] = {
    {"instructions", .id = FORMAT_INSTRUCTIONS},
    {"branches", .id = FORMAT_BRANCHES},
    {"flow", "--ordered", .id = FORMAT_FLOW, .is_streamed = true},
    {"lcov", .id = FORMAT_LCOV, .needs_symbols = true},
    {"info", "--survey", .id = FORMAT_INFO, .is_command = true},
    {"spe", "--ordered", .id = FORMAT_SPE, .needs_symbols = true, .is_streamed = true},
    {"folded", .id = FORMAT_FOLDED, .needs_symbols = true},
    {"perfetto", "--ordered", .id = FORMAT_PERFETTO, .needs_calls = true, .needs_symbols = true,
     .is_streamed = true},
    {"disasm", "--ordered", .id = FORMAT_DISASM, .needs_symbols = true, .is_streamed = true,
     .is_command = true},
    {"cobertura", .id = FORMAT_COBERTURA, .needs_symbols = true},
    {"autofdo", .id = FORMAT_AUTOFDO, .needs_symbols = true},
    {"bolt", .id = FORMAT_BOLT, .needs_symbols = true},
    {"lines", .id = FORMAT_LINES, .needs_symbols = true},
    {"pprof", .id = FORMAT_PPROF, .needs_calls = true, .is_binary = true, .needs_symbols = true},
    {"profgen", .id = FORMAT_PROFGEN, .needs_symbols = true},
    {"calls", "--ordered", .id = FORMAT_CALLS, .needs_calls = true, .needs_symbols = true,
     .is_streamed = true},
    {"query", .id = FORMAT_QUERY, .is_question = true, .needs_symbols = true, .is_command = true},
    {"annotate", .id = FORMAT_ANNOTATE, .is_question = true, .needs_symbols = true,
     .is_command = true},
    {"select", .id = FORMAT_SELECT, .is_question = true, .needs_symbols = true, .is_command = true},
    {"pack", "--pack", .id = FORMAT_PACK, .is_streamed = true, .is_binary = true,
     .is_command = true},
};

const struct format *format_find(const char *name) {
    for (const struct format *format = formats; format < formats + FORMAT_COUNT; format++)
        if (string_equals(format->name, name))
            return format;
    return NULL;
}

const struct format *format_of(enum format_id id) {
    return &formats[id];
}

const char *format_command(const struct format *format) {
    return format->is_command ? format->name : intern_format("export %s", format->name);
}

const char *format_names(void) {
    const char *names = NULL;
    for (const struct format *format = formats; format < formats + FORMAT_COUNT; format++)
        if (!format->is_command)
            names = names ? intern_format("%s, %s", names, format->name) : format->name;
    return names;
}
