#include "pipeline/formats.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

static const struct format formats[FORMAT_COUNT] = {
    {FORMAT_INSTRUCTIONS, "instructions"},
    {FORMAT_BRANCHES, "branches"},
    {FORMAT_FLOW, "flow", "--ordered", .is_streamed = true},
    {FORMAT_LCOV, "lcov", .needs_symbols = true},
    {FORMAT_INFO, "info", "--survey", .is_command = true},
    {FORMAT_SPE, "spe", "--ordered", .is_streamed = true},
    {FORMAT_FOLDED, "folded", .needs_symbols = true},
    {FORMAT_PERFETTO, "perfetto", "--ordered", .needs_calls = true, .needs_symbols = true,
     .is_streamed = true},
    {FORMAT_DISASM, "disasm", "--ordered", .needs_symbols = true, .is_streamed = true,
     .is_command = true},
    {FORMAT_COBERTURA, "cobertura", .needs_symbols = true},
    {FORMAT_AUTOFDO, "autofdo", .needs_symbols = true},
    {FORMAT_BOLT, "bolt", .needs_symbols = true},
};

const struct format *format_find(const char *name) {
    for (const struct format *format = formats; format < formats + FORMAT_COUNT; format++)
        if (string_equals(format->name, name))
            return format;
    return NULL;
}

const char *format_names(void) {
    const char *names = NULL;
    for (const struct format *format = formats; format < formats + FORMAT_COUNT; format++)
        if (!format->is_command)
            names = names ? intern_format("%s, %s", names, format->name) : format->name;
    return names;
}
