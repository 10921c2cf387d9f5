/* The gates file. */
#include "stages/report/compare/gates/gates.h"

#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = harness_file((struct bytes){data, size});
    struct options options = {.gates = {&path, 1}};
    struct gates gates = {0};
    struct error error = {0};
    if (gates_read(&gates, &options, &error))
        vec_each (gate, &gates)
            gate_demand(gate);
    else if (!*error.message)
        abort();
    vec_free(&gates);
    return 0;
}
