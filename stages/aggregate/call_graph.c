#include "stages/aggregate/call_graph.h"

void derive_call_graph(struct profile *profile) {
    (void)profile;
}
