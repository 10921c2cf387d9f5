/* BOLT's pre-aggregated profile of one image, for `perf2bolt --pa`. */
#include "pipeline/analysis/lookup.h"
#include "pipeline/base/table.h"
#include "stages/report/exports/feedback/recorded_flow.h"

#include <inttypes.h>

/* The second keys of a table of counts by address. */
enum { JUMPS_TO, CALLS_FROM };

static void add_place(struct text *out, uint64_t address) {
    if (address == OUTSIDE)
        text_add(out, " X:0");
    else
        text_format(out, " %" PRIx64, address);
}

static void write_jumps(const struct image_flow *flow, struct table *counts, struct sink *out) {
    vec_each (jump, &flow->jumps) {
        if (!sink_drain(out))
            return;
        if (jump->kind != EDGE_RETURN)
            table_at(counts, jump->to, JUMPS_TO)->number += jump->count;
        if (jump->kind == EDGE_CALL)
            table_at(counts, jump->from, CALLS_FROM)->number += jump->count;
        text_add_char(&out->text, 'B');
        add_place(&out->text, jump->from);
        add_place(&out->text, jump->to);
        text_format(&out->text, " %" PRIu64 " %" PRIu64 "\n", jump->count, jump->mispredicted);
    }
}

static void write_stretch(struct sink *out, char tag, const struct pair *ends, uint64_t count) {
    if (count && sink_drain(out))
        text_format(&out->text, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", tag, ends->from,
                    ends->to, count);
}

/* BOLT counts the step from a call to the next block only for a stretch that is marked `f`. */
static uint64_t count_returns(const struct pair *run, struct table *counts) {
    if (!table_find(counts, run->from - A64_WIDTH, CALLS_FROM))
        return 0;
    uint64_t *left = &table_at(counts, run->from, JUMPS_TO)->number,
             jumped = min_u64(*left, run->count);
    *left -= jumped;
    return run->count - jumped;
}

/* BOLT would count a stretch there as a mismatch. */
static bool is_in_stub(const struct image_flow *flow, uint64_t address) {
    const struct function_record *function =
        lookup_function(flow->profile, flow->image->image, address);
    return function && function->role == ROLE_STUB;
}

static void write_stretches(const struct image_flow *flow, struct table *counts, struct sink *out) {
    vec_each (run, &flow->runs) {
        if (is_in_stub(flow, run->from))
            continue;
        uint64_t returns = flow->runs_span_calls ? 0 : count_returns(run, counts);
        write_stretch(out, 'f', run, returns);
        if (run->from < run->to)
            write_stretch(out, 'F', run, run->count - returns);
    }
    vec_each (step, &flow->steps)
        if (!is_in_stub(flow, step->from))
            write_stretch(out, 'F', step, step->count);
}

static bool write_profile(struct exporting *exporting, struct error *error) {
    struct image_flow flow;
    if (!recorded_flow_read(&flow, exporting, error))
        return false;
    struct table counts = {0};
    bool ok = !flow.image->ran_as_32_bit ||
              fail(error, "%s: is 32-bit code, which BOLT does not read; export autofdo instead",
                   flow.image->path);
    if (ok) {
        write_jumps(&flow, &counts, exporting->out);
        write_stretches(&flow, &counts, exporting->out);
    }
    table_free(&counts);
    image_flow_free(&flow);
    return ok;
}

const struct exporter bolt_exporter = {.finish = write_profile};
