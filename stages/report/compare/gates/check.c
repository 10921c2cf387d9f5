/* Holds a run to one gate. A gate fails only on evidence, and passes only on evidence too. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/compare/nightly.h"

/* So that 29 of 100 meets a floor of 29, whatever the division rounds to. */
static const double ROUNDING = 1e-13;

struct check {
    const struct gate *gate;
    const struct nightly *nightly;
    struct gate_outcome outcome;
    struct gate_case passed; /* the pass that says most */
    bool is_pass_noted;
    size_t compared;
};

static void add_case(struct check *check, enum gate_result result, const struct target *target,
                     const char *facts, const char *remark) {
    if (result == GATE_PASS && check->passed.message && (check->is_pass_noted || !*remark))
        return;
    struct gate_case item = {result, target, intern_format("%s%s.", facts, remark)};
    if (result == GATE_PASS) {
        check->passed = item;
        check->is_pass_noted = *remark;
    } else {
        vec_push(&check->outcome.cases, item);
    }
}

static const char *whose(const struct target *target) {
    return target && target->level != LEVEL_TOTAL ? intern_format("%s: ", target_title(target))
                                                  : "";
}

static double limit_of(const struct gate *gate, enum bound_kind kind) {
    bool is_percent = kind >= BOUND_RELATIVE_INCREASE || metric_is_proportion(gate->metric);
    return gate->bounds[kind].limit / (is_percent ? 100 : 1);
}

static void check_level(struct check *check, const struct target *target, struct amount amount,
                        size_t tests) {
    const struct gate *gate = check->gate;
    const struct metric *metric = gate->metric;
    double value = amount_value(amount);
    bool is_low = gate->bounds[BOUND_MIN].is_set && value < limit_of(gate, BOUND_MIN) - ROUNDING;
    bool is_high = gate->bounds[BOUND_MAX].is_set && value > limit_of(gate, BOUND_MAX) + ROUNDING;
    bool is_lower_bound = !metric_is_sampled(metric) && check->nightly->figures.has_gaps;
    const char *basis = metric_basis_text(metric, amount);
    const char *facts = intern_format("%s%s%s%s%s", whose(target), metric_value_text(metric, value),
                                      *basis ? " (" : "", basis, *basis ? ")" : "");
    if (!is_low && !is_high) {
        bool is_open = is_lower_bound && gate->bounds[BOUND_MAX].is_set;
        add_case(check, is_open ? GATE_INCONCLUSIVE : GATE_PASS, target, facts,
                 is_open ? ", but the trace has gaps, so the true figure may be higher" : "");
        return;
    }
    enum bound_kind kind = is_low ? BOUND_MIN : BOUND_MAX;
    facts = intern_format("%s is %s %s", facts, is_low ? "below" : "above",
                          gate_bound_text(gate, kind));
    if (is_low && is_lower_bound)
        add_case(check, GATE_INCONCLUSIVE, target, facts,
                 ", but the trace has gaps, so the true figure may be higher");
    else if (metric_is_sampled(metric) &&
             significance_chance_beyond(metric, amount, limit_of(gate, kind)) * (double)tests >
                 FALSE_ALARM_RATE)
        add_case(check, GATE_PASS, target, facts, ", but within the sampling error");
    else
        add_case(check, GATE_FAIL, target, facts, "");
}

static bool is_rise(enum bound_kind kind) {
    return kind == BOUND_INCREASE || kind == BOUND_RELATIVE_INCREASE;
}

/* The gate's own limit takes the place of the metric's minimum size. */
static void check_change(struct check *check, const struct change *change, enum bound_kind kind) {
    const struct metric *metric = change->metric;
    const struct figures *old = &check->nightly->baseline.figures, *new = &check->nightly->figures;
    double before = amount_value(change->before), after = amount_value(change->after);
    double allowed = limit_of(check->gate, kind) * (kind >= BOUND_RELATIVE_INCREASE ? before : 1);
    bool is_over =
        (is_rise(kind) ? after - before : before - after) > allowed * (1 + ROUNDING) + ROUNDING;
    bool is_counted = !metric_is_sampled(metric);
    const char *facts =
        intern_format("%s%s to %s (%s)", whose(change->target), metric_value_text(metric, before),
                      metric_value_text(metric, after), metric_change_text(metric, before, after));
    if (metric == &metrics[METRIC_FUNCTIONS] && change->target->level == LEVEL_FUNCTION &&
        before != after)
        facts = intern_format("%s was seen only %s", change->target->function,
                              before > after ? "in the baseline" : "in this run");
    const struct target *target = change->is_gone ? NULL : change->target;
    if (is_over && !change->is_beyond_noise)
        add_case(check, GATE_PASS, target, facts, ", which is within the noise");
    else if (is_counted && new->has_gaps && is_over != is_rise(kind))
        add_case(check, GATE_INCONCLUSIVE, target, facts,
                 ", but the trace has gaps, so the true figure may be higher");
    else if (is_counted && old->has_gaps && is_over && is_rise(kind))
        add_case(check, GATE_INCONCLUSIVE, target, facts, ", but the baseline's trace has gaps");
    else
        add_case(check, is_over ? GATE_FAIL : GATE_PASS, target, facts, "");
}

static bool is_wanted(const struct gate *gate, const struct metric *metric, const char *source) {
    return metric == gate->metric && gate_takes_event(gate, source);
}

static bool reads_source(const struct gate *gate, const char *source) {
    if (gate->metric->source)
        return string_equals(gate->metric->source, source);
    return !string_equals(source, TRACE_SOURCE) && !string_equals(source, SPE_SOURCE) &&
           gate_takes_event(gate, source);
}

static void check_changes(struct check *check) {
    const struct baseline *baseline = &check->nightly->baseline;
    const struct gate *gate = check->gate;
    if (baseline->state != BASELINE_READ) {
        bool is_damaged = baseline->state == BASELINE_DAMAGED;
        add_case(check, is_damaged ? GATE_INCONCLUSIVE : GATE_PASS, NULL, "",
                 is_damaged ? "The baseline is damaged, so no change can be judged"
                            : "There is no baseline yet, so no change was judged");
        return;
    }
    vec_each (setup, &check->nightly->figures.setups) {
        const char *mismatch =
            figures_mismatch(&baseline->figures, &check->nightly->figures, setup->source);
        if (mismatch && reads_source(gate, setup->source))
            add_case(check, GATE_INCONCLUSIVE, NULL, mismatch, " So no change can be judged");
    }
    vec_each (change, &baseline->changes.all) {
        if (change->judgement == NOT_JUDGED || change->is_new ||
            !is_wanted(gate, change->metric, change->source) || !gate_selects(gate, change->target))
            continue;
        check->compared++;
        for (enum bound_kind kind = BOUND_INCREASE; kind < BOUND_COUNT; kind++)
            if (gate->bounds[kind].is_set)
                check_change(check, change, kind);
    }
    if (!check->compared)
        add_case(check, GATE_PASS, NULL, "",
                 "The two runs have no such figure in common, so no change was judged");
}

struct match {
    const struct target *target;
    struct amount amount;
};

static const char *explain_nothing(const struct check *check, size_t named) {
    const struct gate *gate = check->gate;
    if (!named)
        return intern_format(
            "no %s of this run has such a name. Check the spelling, and that the image was found",
            gate->function ? "function"
            : gate->file   ? "source file"
                           : "image");
    return gate->metric->kind == KIND_COVERAGE
               ? "there is no such coverage figure. Build with -g, pass the files with --symfs, "
                 "and check --include and --exclude"
               : "the code was not traced";
}

static void check_metric(struct check *check) {
    const struct gate *gate = check->gate;
    const struct figures *figures = &check->nightly->figures;
    const struct target *total = figures->targets.items[0];
    VEC(struct match) matches = {0};
    size_t named = 0;
    vec_each (target, &figures->targets) {
        if (!gate_selects(gate, *target))
            continue;
        named++;
        /* Code without a sample has a share too. */
        vec_each (kind, gate->metric->source ? &(*target)->readings : &total->readings) {
            if (!is_wanted(gate, kind->metric, kind->source))
                continue;
            const struct reading *own = target_reading(*target, kind->metric, kind->source);
            vec_push(&matches,
                     (struct match){*target,
                                    own ? own->amount : (struct amount){0, kind->amount.whole}});
        }
    }
    check->outcome.checked = matches.count;
    if (gate->bounds[BOUND_MIN].is_set || gate->bounds[BOUND_MAX].is_set)
        vec_each (match, &matches)
            check_level(check, match->target, match->amount, matches.count);
    bool is_on_change = false;
    for (enum bound_kind kind = BOUND_INCREASE; kind < BOUND_COUNT; kind++)
        is_on_change |= gate->bounds[kind].is_set;
    if (matches.count && is_on_change)
        check_changes(check);
    else if (!matches.count && named && metric_is_sampled(gate->metric))
        add_case(check, GATE_INCONCLUSIVE, NULL, "The code has no samples of this kind",
                 ". Record for longer, or with a shorter period");
    else if (!matches.count)
        add_case(check, GATE_FAIL, NULL,
                 "The gate matches nothing: ", explain_nothing(check, named));
    vec_free(&matches);
}

static void check_patch(struct check *check, const struct report *report) {
    const cJSON *lines = view_member(view_member(report->summary, "diff_coverage"), "lines");
    const cJSON *hit = view_member(lines, "hit"), *total = view_member(lines, "total");
    if (!hit || !total)
        add_case(check, GATE_FAIL, NULL,
                 "The gate matches nothing: ", "there is no patch. Pass one with --diff");
    else if (total->valuedouble == 0)
        add_case(check, GATE_PASS, NULL, "", "The patch changes no line that has code");
    else
        check_level(check, NULL, (struct amount){hit->valuedouble, total->valuedouble}, 1);
    check->outcome.checked = total && total->valuedouble > 0;
}

static void check_requirement(struct check *check, const struct report *report) {
    static const char *const lacks[] = {
        [REQUIRE_TRACE] =
            "No such trace was decoded. Record with -e cs_etm//u, and pass the files with --symfs",
        [REQUIRE_SPE] = "There are no such SPE samples. Record with -e arm_spe//",
        [REQUIRE_SAMPLES] = "There are no such samples. Check the events given to perf record",
        [REQUIRE_CALL_GRAPH] = "There are no such call graphs. Record with -g",
        [REQUIRE_COMPLETE] = "The verdict is partial. The report lists what was lost",
        [REQUIRE_BASELINE] = "No baseline could be read. Pass an earlier report with --baseline",
    };
    bool is_met = gate_holds(check->gate, report);
    check->outcome.checked = 1;
    add_case(check, is_met ? GATE_PASS : GATE_FAIL, NULL,
             is_met ? "Met" : lacks[check->gate->requirement], "");
}

static bool has_source(const struct gate *gate, const struct figures *figures) {
    vec_each (setup, &figures->setups)
        if (reads_source(gate, setup->source))
            return true;
    return false;
}

static void conclude(struct check *check) {
    struct gate_outcome *outcome = &check->outcome;
    __typeof__(outcome->cases) sorted = {0};
    for (enum gate_result result = GATE_FAIL; result > GATE_PASS; result--)
        vec_each (item, &outcome->cases)
            if (item->result == result)
                vec_push(&sorted, *item);
    vec_free(&outcome->cases);
    outcome->cases = sorted;
    const struct gate_case *first = sorted.count ? sorted.items : &check->passed;
    outcome->result = first->result;
    outcome->message = first->message;
    if (sorted.count > 1)
        outcome->message = intern_format("%s And %zu more.", first->message, sorted.count - 1);
    else if (!sorted.count && outcome->checked > 1 && (first->target || !check->is_pass_noted))
        outcome->message = intern_format(
            "All %s pass.%s%s", wording_count(outcome->checked, "match"),
            check->is_pass_noted ? " " : "", check->is_pass_noted ? first->message : "");
}

struct gate_outcome gate_check(const struct gate *gate, const struct report *report) {
    struct check check = {gate, report->nightly};
    const struct figures *figures = &report->nightly->figures;
    const char *source = gate->metric ? gate->metric->source : NULL;
    if (!gate->metric)
        check_requirement(&check, report);
    else if (!has_source(gate, figures))
        add_case(&check, GATE_FAIL, NULL, "The gate matches nothing: this run holds no ",
                 !source                             ? "samples of such an event"
                 : string_equals(source, SPE_SOURCE) ? "SPE samples"
                                                     : "trace");
    else if (source && string_equals(source, SPE_SOURCE) && figures->is_spe_filtered)
        add_case(&check, GATE_INCONCLUSIVE, NULL,
                 "SPE was recorded with an event or latency filter",
                 ", so it gives no rates or means");
    else if (gate->is_on_patch)
        check_patch(&check, report);
    else
        check_metric(&check);
    conclude(&check);
    return check.outcome;
}
