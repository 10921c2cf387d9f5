/* Start-up and buffered input and output, straight on Linux's AArch64 system calls. */
#include "wordfreq.h"

enum { CALL_READ = 63, CALL_WRITE = 64, CALL_EXIT = 94, INTERRUPTED = -4, BUFFER_SIZE = 4096 };

static char input_buffer[BUFFER_SIZE], output_buffer[BUFFER_SIZE];
static size_t input_at, input_size, output_size;

static long system_call(long number, long first, const void *second, size_t third) {
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register const void *x1 __asm__("x1") = second;
    register size_t x2 __asm__("x2") = third;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
}

static _Noreturn void leave(int status) {
    for (;;)
        system_call(CALL_EXIT, status, NULL, 0);
}

void fail(const char *message) {
    size_t length = 0;
    while (message[length])
        length++;
    system_call(CALL_WRITE, 2, message, length);
    leave(1);
}

static bool refill(void) {
    long got;
    do
        got = system_call(CALL_READ, 0, input_buffer, sizeof input_buffer);
    while (got == INTERRUPTED);
    if (got < 0)
        fail("wordfreq: cannot read the input\n");
    input_at = 0;
    input_size = (size_t)got;
    return got > 0;
}

int input_next(void) {
    if (input_at == input_size && !refill())
        return END_OF_INPUT;
    return (unsigned char)input_buffer[input_at++];
}

void output_flush(void) {
    for (size_t done = 0; done < output_size;) {
        long written = system_call(CALL_WRITE, 1, output_buffer + done, output_size - done);
        if (written < 0)
            fail("wordfreq: cannot write the output\n");
        done += (size_t)written;
    }
    output_size = 0;
}

void output_text(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (output_size == sizeof output_buffer)
            output_flush();
        output_buffer[output_size++] = text[i];
    }
}

void output_number(uint32_t number) {
    char digits[10];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    output_text(digits + first, sizeof digits - first);
}

/* The kernel leaves the argument count, then the arguments, on the stack. */
void run(const long *stack) {
    leave(main((int)stack[0], (char **)(stack + 1)));
}

__asm__(".pushsection .text\n"
        ".global start\n"
        ".type start, %function\n"
        "start: mov x0, sp\n"
        "       b run\n"
        ".size start, . - start\n"
        ".popsection");
