/* ETMv4 and ETE trace, through both engines, which must agree. The first byte sets the unit up. */
#include "pipeline/base/text.h"
#include "tests/fuzz/support/harness.h"

enum { SETUP_ETE = 1, SETUP_FRAMED = 2, SETUP_RETURN_STACK = 4 };

static void decode(uint8_t setup, struct bytes trace, enum engine engine, struct profile *out) {
    struct options options = harness_options();
    options.engine = engine;
    struct memory_stream stream = harness_part();
    writer_emit(stream.writer, trace_unit,
                .protocol = setup & SETUP_ETE ? PROTOCOL_ETE : PROTOCOL_ETM4, .trace_id = 0x10,
                .config = 0x851 | (setup & SETUP_RETURN_STACK ? 0x1000 : 0), .idr0 = 0x28000ea1,
                .idr1 = 0x4100f443, .idr2 = 0x1088, .devarch = 0x47705a13);
    writer_emit(stream.writer, fragment, setup & SETUP_FRAMED ? FRAGMENT_FRAMED : FRAGMENT_RAW,
                .since = 2, .place = 2, .tid = 1, .size = trace.size, .data = trace);
    harness_decode(stream, &options, out);
}

/* OpenCSD gives up on some trace that the fast engine follows, and then says so. */
static bool admits_limit(const struct profile *profile) {
    profile_each (problem, profile, problem)
        if (string_equals(problem->kind, "decoder-limit"))
            return true;
    return false;
}

static void require_equal(const struct profile *left, const struct profile *right,
                          enum record_type type) {
    const struct record_array *a = &left->arrays[type], *b = &right->arrays[type];
    if (a->count != b->count ||
        (a->count && memcmp(a->items, b->items, a->count * record_layout(type)->size) != 0)) {
        fprintf(stderr, "the engines differ in their %s records\n", record_layout(type)->name);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    struct profile fast = {0}, reference = {0};
    decode(data[0], (struct bytes){data + 1, size - 1}, ENGINE_FAST, &fast);
    decode(data[0], (struct bytes){data + 1, size - 1}, ENGINE_OPENCSD, &reference);
    if (!admits_limit(&reference)) {
        require_equal(&fast, &reference, RECORD_RANGE);
        require_equal(&fast, &reference, RECORD_BRANCH);
        require_equal(&fast, &reference, RECORD_EDGE);
        require_equal(&fast, &reference, RECORD_SITE);
        require_equal(&fast, &reference, RECORD_TIMING);
    }
    profile_free(&fast);
    profile_free(&reference);
    return 0;
}
