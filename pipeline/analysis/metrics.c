#include "pipeline/analysis/metrics.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/base/wording.h"

#include <math.h>

const struct metric metrics[METRIC_COUNT] = {
    [METRIC_LINES] = {"lines", "Line coverage", KIND_COVERAGE, TRACE_SOURCE, "line", 0.001, 0},
    [METRIC_FUNCTIONS] = {"functions", "Function coverage", KIND_COVERAGE, TRACE_SOURCE, "function",
                          0.001, 0},
    [METRIC_BRANCHES] = {"branches", "Branch coverage", KIND_COVERAGE, TRACE_SOURCE, "outcome",
                         0.001, 0},
    [METRIC_CODE] = {"instruction_coverage", "Instruction coverage", KIND_COVERAGE, TRACE_SOURCE,
                     "instruction", 0.001, 0},
    [METRIC_INSTRUCTIONS] = {"instructions", "Instructions run", KIND_TALLY, TRACE_SOURCE, "", 100,
                             0.02},
    [METRIC_CALLS] = {"calls", "Calls", KIND_TALLY, TRACE_SOURCE, "", 10, 0.02},
    [METRIC_L1D] = {"l1d_miss_rate", "L1D miss rate", KIND_RATE, SPE_SOURCE, "access", 0.002, 0.1},
    [METRIC_LLC] = {"llc_miss_rate", "LLC miss rate", KIND_RATE, SPE_SOURCE, "access", 0.002, 0.1},
    [METRIC_TLB] = {"tlb_miss_rate", "TLB miss rate", KIND_RATE, SPE_SOURCE, "access", 0.002, 0.1},
    [METRIC_BRANCH_MISS] = {"branch_miss_rate", "Branch miss rate", KIND_RATE, SPE_SOURCE, "branch",
                            0.002, 0.1},
    [METRIC_REMOTE] = {"remote_access_rate", "Remote access rate", KIND_RATE, SPE_SOURCE, "access",
                       0.002, 0.1},
    [METRIC_LATENCY] = {"load_latency", "Mean load latency", KIND_MEAN, SPE_SOURCE, "load", 1, 0.1},
    [METRIC_SHARE] = {"sample_share", "Share", KIND_RATE, NULL, "sample", 0.005, 0.1},
};

const struct metric *metric_find(const char *name) {
    for (const struct metric *metric = metrics; metric < metrics + METRIC_COUNT; metric++)
        if (string_equals(metric->name, name))
            return metric;
    return NULL;
}

bool metric_change_is_large(const struct metric *metric, double before, double after) {
    return fabs(after - before) >=
           fmax(metric->least_change, metric->least_relative_change * before);
}

bool metric_change_is_worse(const struct metric *metric, double before, double after) {
    return metric->kind == KIND_COVERAGE ? after < before : after > before;
}

const char *metric_title(const struct metric *metric, const char *source) {
    return metric->source || !source ? metric->title
                                     : intern_format("%s of %s samples", metric->title, source);
}

static uint64_t whole_number(double value) {
    return value < 0x1p64 ? (uint64_t)fmax(round(value), 0) : UINT64_MAX;
}

static const char *grouped(double value) {
    struct text digits = {0};
    text_add_grouped(&digits, whole_number(value));
    const char *result = intern(text_string(&digits));
    text_free(&digits);
    return result;
}

const char *metric_value_text(const struct metric *metric, double value) {
    if (metric->kind == KIND_RATE && value >= 0.00005 && value < 0.01)
        return intern_format("%.2f%%", 100 * value);
    return metric_is_proportion(metric) ? wording_percent(value)
           : metric->kind == KIND_MEAN  ? intern_format("%.1f cycles", value)
                                        : grouped(value);
}

const char *metric_basis_text(const struct metric *metric, struct amount amount) {
    if (metric->kind == KIND_TALLY)
        return "";
    return metric->kind == KIND_MEAN
               ? wording_count(whole_number(amount.whole), metric->unit)
               : intern_format("%s of %s", grouped(amount.part), grouped(amount.whole));
}

const char *metric_change_text(const struct metric *metric, double before, double after) {
    double change = after - before;
    if (change == 0)
        return "0";
    if (metric_is_proportion(metric))
        return intern_format("%+.*f points", fabs(change) < 0.001 ? 3 : 1, 100 * change);
    if (before == 0)
        return intern_format("+%s", metric_value_text(metric, after));
    return intern_format("%+.*f%%", fabs(change / before) < 0.001 ? 3 : 1, 100 * change / before);
}
