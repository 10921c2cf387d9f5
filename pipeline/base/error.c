#include "pipeline/base/error.h"

#include "pipeline/base/text.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_print(const struct error *error) {
    if (!error->message[0])
        return;
    struct text line = {0};
    text_add_printable(&line, error->message);
    fprintf(stderr, "tracemill: %s\n", text_string(&line));
    text_free(&line);
}
