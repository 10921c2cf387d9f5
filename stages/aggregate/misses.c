#include "stages/aggregate/misses.h"

void derive_misses(struct profile *profile) {
    (void)profile;
}
