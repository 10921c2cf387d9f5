#include "pipeline/analysis/metrics.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"
#include "pipeline/base/wording.h"

#include <math.h>

/* clang-format off */
#define AT(type, field) offsetof(struct type##_record, field)
#define RATIO(type, part, whole) {RECORD_TYPE_OF(type), AT(type, part), AT(type, whole)}, MERGE_BOTH
#define DECIDED(what) \
    {RECORD_COVERAGE, AT(coverage, what##_hit), AT(coverage, what##_total), AT(coverage, what##_unsure)}, MERGE_BOTH
#define COUNT(type, part) {RECORD_TYPE_OF(type), AT(type, part)}, MERGE_PARTS
#define OWN_LAYOUT true

const struct metric metrics[] = {
    [METRIC_LINES] = {"lines", "Line coverage", "line", TRACE_SOURCE,
        DECIDED(lines), KIND_COVERAGE, 0.001, 0, OWN_LAYOUT},
    [METRIC_FUNCTIONS] = {"functions", "Function coverage", "function", TRACE_SOURCE,
        DECIDED(functions), KIND_COVERAGE, 0.001, 0, OWN_LAYOUT},
    [METRIC_BRANCHES] = {"branches", "Branch coverage", "outcome", TRACE_SOURCE,
        DECIDED(branches), KIND_COVERAGE, 0.001, 0, OWN_LAYOUT},
    [METRIC_CODE] = {"instruction_coverage", "Instruction coverage", "instruction", TRACE_SOURCE,
        RATIO(coverage, instructions_hit, instructions_total), KIND_COVERAGE, 0.001, 0, OWN_LAYOUT},
    [METRIC_INSTRUCTIONS] = {"instructions", "Instructions run", "", TRACE_SOURCE,
        COUNT(coverage, executed), KIND_TALLY, 100, 0.02, OWN_LAYOUT},
    [METRIC_CALLS] = {"calls", "Calls", "", TRACE_SOURCE,
        COUNT(coverage, entries), KIND_TALLY, 10, 0.02, OWN_LAYOUT},
    [METRIC_L1D] = {"l1d_miss_rate", "L1D miss rate", "access", SPE_SOURCE,
        RATIO(spe_instruction, l1d_miss, l1d_access), KIND_RATE, 0.002, 0.1, OWN_LAYOUT},
    [METRIC_LLC] = {"llc_miss_rate", "LLC miss rate", "access", SPE_SOURCE,
        RATIO(spe_instruction, llc_miss, llc_access), KIND_RATE, 0.002, 0.1, OWN_LAYOUT},
    [METRIC_TLB] = {"tlb_miss_rate", "TLB miss rate", "access", SPE_SOURCE,
        RATIO(spe_instruction, tlb_miss, tlb_access), KIND_RATE, 0.002, 0.1, OWN_LAYOUT},
    [METRIC_BRANCH_MISS] = {"branch_miss_rate", "Branch miss rate", "branch", SPE_SOURCE,
        RATIO(spe_instruction, branch_miss, branches), KIND_RATE, 0.002, 0.1, OWN_LAYOUT},
    [METRIC_REMOTE] = {"remote_access_rate", "Remote access rate", "access", SPE_SOURCE,
        RATIO(spe_instruction, remote_access, memory_access), KIND_RATE, 0.002, 0.1, OWN_LAYOUT},
    [METRIC_LATENCY] = {"load_latency", "Mean load latency", "load", SPE_SOURCE,
        RATIO(spe_instruction, load_latency, loads), KIND_MEAN, 1, 0.1, OWN_LAYOUT},
    [METRIC_SHARE] = {"sample_share", "Share", "sample", NULL,
        COUNT(sample_spot, self_samples), KIND_RATE, 0.005, 0.1, OWN_LAYOUT},
    [METRIC_MACHINE_BRANCHES] = {"machine_branches", "Machine branch coverage", "outcome", TRACE_SOURCE,
        RATIO(coverage, machine_branches_hit, machine_branches_total), KIND_COVERAGE, 0.001, 0, OWN_LAYOUT},
    [METRIC_TIME] = {"time", "Time", "", NULL,
        COUNT(path, period), KIND_COST, 1e6, 0.05, OWN_LAYOUT},
    [METRIC_CYCLES] = {"cycles", "Cycles", "", NULL,
        COUNT(path, period), KIND_COST, 1000, 0.05, OWN_LAYOUT},
    [METRIC_EVENTS] = {"event_count", "Count", "", NULL,
        COUNT(path, period), KIND_COST, 10, 0.05, OWN_LAYOUT},
    {"l1d_misses", "Estimated L1D misses", "", SPE_SOURCE,
        COUNT(spe_instruction, l1d_miss), KIND_COST, 100, 0.1, OWN_LAYOUT},
    {"llc_misses", "Estimated LLC misses", "", SPE_SOURCE,
        COUNT(spe_instruction, llc_miss), KIND_COST, 100, 0.1, OWN_LAYOUT},
    {"tlb_misses", "Estimated TLB misses", "", SPE_SOURCE,
        COUNT(spe_instruction, tlb_miss), KIND_COST, 100, 0.1, OWN_LAYOUT},
    {"branch_misses", "Estimated branch misses", "", SPE_SOURCE,
        COUNT(spe_instruction, branch_miss), KIND_COST, 100, 0.1, OWN_LAYOUT},
    {"remote_accesses", "Estimated remote accesses", "", SPE_SOURCE,
        COUNT(spe_instruction, remote_access), KIND_COST, 100, 0.1, OWN_LAYOUT},
    {NULL},
};
/* clang-format on */

uint64_t metric_part(const struct metric *metric, const void *sum) {
    return *field_number(&(struct field){.offset = metric->fields.part}, sum);
}

struct amount metric_amount(const struct metric *metric, const void *sum, uint64_t run_whole) {
    uint64_t part = metric_part(metric, sum);
    uint64_t whole = metric->merge == MERGE_BOTH
                         ? *field_number(&(struct field){.offset = metric->fields.whole}, sum)
                     : metric_is_sum(metric) ? 1
                                             : run_whole;
    if (metric->kind == KIND_MEAN && !part) /* the samples do not say */
        return (struct amount){0};
    uint64_t unsure = metric->fields.unsure
                          ? *field_number(&(struct field){.offset = metric->fields.unsure}, sum)
                          : 0;
    return (struct amount){(double)(metric_is_proportion(metric) ? min_u64(part, whole) : part),
                           (double)whole, .unsure = (double)unsure};
}

struct amount metric_merge(const struct metric *metric, struct amount left, struct amount right) {
    return metric->merge == MERGE_BOTH
               ? amount_sum(left, right)
               : (struct amount){left.part + right.part, left.whole, left.squares + right.squares};
}

int compare_doubles(const void *left_item, const void *right_item) {
    double left = *(const double *)left_item, right = *(const double *)right_item;
    return (left > right) - (left < right);
}

bool metric_follows_pace(const struct metric *metric, const char *source) {
    return metric == &metrics[METRIC_CYCLES] ||
           (metric == &metrics[METRIC_TIME] && !string_equals(source, OFF_CPU_EVENT));
}

double metric_gate_scale(const struct metric *metric) {
    return metric_is_proportion(metric) ? 100 : metric == &metrics[METRIC_TIME] ? 1e-6 : 1;
}

const struct metric *metric_find(const char *name) {
    metrics_each (metric)
        if (string_equals(metric->name, name))
            return metric;
    return NULL;
}

double metric_change(const struct metric *metric, double before, double after) {
    if (metric_is_proportion(metric) || before == after)
        return after - before;
    return before > 0 ? after / before - 1 : 1e9;
}

bool metric_change_is_large(const struct metric *metric, double before, double after) {
    return fabs(after - before) >=
           fmax(metric->least_change, metric->least_relative_change * before);
}

bool metric_change_is_worse(const struct metric *metric, double before, double after) {
    return metric->kind == KIND_COVERAGE ? after < before : after > before;
}

const char *metric_title(const struct metric *metric, const char *source) {
    if (metric->source || !source || string_equals(source, TRACE_SOURCE))
        return metric->title;
    if (metric == &metrics[METRIC_SHARE])
        return intern_format("%s of %s samples", metric->title, source);
    if (metric == &metrics[METRIC_TIME])
        return string_equals(source, OFF_CPU_EVENT) ? "Time off the CPU"
                                                    : intern_format("CPU time (%s)", source);
    return intern_format(metric == &metrics[METRIC_CYCLES] ? "%s (%s)" : "%s of %s", metric->title,
                         source);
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
    if (metric == &metrics[METRIC_TIME])
        return value >= 1e10  ? intern_format("%.1f s", value / 1e9)
               : value >= 1e8 ? intern_format("%s ms", grouped(value / 1e6))
                              : intern_format("%.3g ms", value / 1e6);
    if (metric->kind == KIND_RATE && value >= 0.00005 && value < 0.01)
        return intern_format("%.2f%%", 100 * value);
    return metric_is_proportion(metric) ? wording_percent(value)
           : metric->kind == KIND_MEAN  ? intern_format("%.1f cycles", value)
                                        : grouped(value);
}

const char *metric_basis_text(const struct metric *metric, struct amount amount) {
    if (metric_is_sum(metric))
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
