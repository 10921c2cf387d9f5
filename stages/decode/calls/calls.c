#include "stages/decode/calls/calls.h"

void calls_sum(const struct replay *replay, struct profile *out) {
    (void)replay, (void)out;
}
void calls_write(const struct replay *replay, struct writer *out) {
    (void)replay, (void)out;
}
