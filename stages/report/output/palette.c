#include "stages/report/output/palette.h"

#include "pipeline/base/text.h"

#include <unistd.h>

static const struct palette plain = {"", "", "", "", "", "", ""};
static const struct palette coloured = {.quiet = "\033[2m",
                                        .symbol = "\033[33m",
                                        .source = "\033[32m",
                                        .branch = "\033[1m",
                                        .notice = "\033[1;35m",
                                        .alarm = "\033[1;31m",
                                        .end = "\033[0m"};

const struct palette *palette_for(enum color_choice choice, int descriptor) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool is_wanted = isatty(descriptor) && !(refusal && *refusal) &&
                     !(terminal && string_equals(terminal, "dumb"));
    return choice == COLOR_ALWAYS || (choice == COLOR_AUTO && is_wanted) ? &coloured : &plain;
}
