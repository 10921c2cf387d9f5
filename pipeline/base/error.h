/* Errors as values. Shared code fills one in; only a program's main prints it. */
#ifndef TRACEMILL_BASE_ERROR_H
#define TRACEMILL_BASE_ERROR_H

#include <stdbool.h>

enum exit_code {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_GATE_FAILED = 3,
    EXIT_INCONCLUSIVE = 4,
};

struct error {
    char message[1024]; /* file, cause, remedy; empty if another stage has already told the user */
    bool is_upstream;   /* it only follows from the end of an earlier stage */
    bool is_misuse;     /* of the command line, though it showed only in the input */
};

void error_format(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fills the error and is false, so that a failing function can return it. */
#define fail(error, ...) (error_format(error, __VA_ARGS__), false)

void error_print(const struct error *error);

#endif
