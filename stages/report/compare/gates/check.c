#include "stages/report/compare/gates/check.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/model/facts.h"

/* So that 29 of 100 meets a floor of 29, whatever the division rounds to. */
static const double ROUNDING = 1e-13;

struct check {
    const struct gate *gate;
    const struct gated_run *run;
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

/* Negative below the floor, positive above the ceiling, and otherwise 0. */
static int side_of(const struct gate *gate, double value) {
    if (gate->bounds[BOUND_MIN].is_set && value < limit_of(gate, BOUND_MIN) - ROUNDING)
        return -1;
    return gate->bounds[BOUND_MAX].is_set && value > limit_of(gate, BOUND_MAX) + ROUNDING;
}

static void check_level(struct check *check, const struct target *target, struct amount amount,
                        size_t tests) {
    const struct gate *gate = check->gate;
    const struct metric *metric = gate->metric;
    double value = amount_value(amount);
    bool is_low = side_of(gate, value)<0, is_high = side_of(gate, value)> 0;
    bool is_lower_bound = !metric_is_sampled(metric) && check->run->figures->has_gaps;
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
    const struct figures *old = &check->run->baseline->figures, *new = check->run->figures;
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
    else if (is_over && !is_rise(kind) &&
             before - change_at_best(change) <= allowed * (1 + ROUNDING) + ROUNDING)
        add_case(check, GATE_PASS, target, facts, ", but only as code became unsure");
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
    const struct baseline *baseline = check->run->baseline;
    const struct gate *gate = check->gate;
    if (baseline->state != BASELINE_READ) {
        bool is_damaged = baseline->state == BASELINE_DAMAGED;
        add_case(check, is_damaged ? GATE_INCONCLUSIVE : GATE_PASS, NULL, "",
                 is_damaged ? "The baseline is damaged, so no change can be judged"
                            : "There is no baseline yet, so no change was judged");
        return;
    }
    if (figures_differ_in_rules(&baseline->figures, check->run->figures, gate->metric) &&
        figures_setup(&baseline->figures, TRACE_SOURCE)) {
        add_case(check, GATE_PASS, NULL, "",
                 "The baseline's coverage was counted under other rules, so no change was judged");
        return;
    }
    vec_each (setup, &check->run->figures->setups) {
        const char *mismatch =
            figures_mismatch(&baseline->figures, check->run->figures, setup->source);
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
    const struct figures *figures = check->run->figures;
    const struct target *total = figures->targets.items[0];
    VEC(struct match) matches = {0};
    size_t named = 0;
    vec_each (target, &figures->targets) {
        if (!gate_selects(gate, *target))
            continue;
        named++;
        /* Code without a sample has a share too. */
        vec_each (kind, !metric_is_sparse(gate->metric) ? &(*target)->readings : &total->readings) {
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

/* The result must not hang on whether the unsure ones ran. */
static void check_patch_counts(struct check *check, struct verdict_counts counts) {
    const struct metric *metric = check->gate->metric;
    double all = (double)(counts.total + counts.unsure);
    double least = amount_value((struct amount){(double)counts.hit, all}),
           most = amount_value((struct amount){(double)(counts.hit + counts.unsure), all});
    if (side_of(check->gate, least) != side_of(check->gate, most))
        add_case(check, GATE_INCONCLUSIVE, NULL,
                 intern_format("Between %s and %s: the trace cannot tell of %s",
                               metric_value_text(metric, least), metric_value_text(metric, most),
                               wording_count(counts.unsure, metric->unit)),
                 ". The report marks them unsure; a build with less optimization can decide them");
    else if (counts.total)
        check_level(check, NULL, (struct amount){(double)counts.hit, (double)counts.total}, 1);
    else
        add_case(check, GATE_PASS, NULL, "",
                 counts.unsure ? "All that the patch changes is unsure"
                 : metric == &metrics[METRIC_LINES]
                     ? "The patch changes no line that has code"
                     : "The patch changes no line that has a branch");
}

static void check_patch(struct check *check) {
    const struct patch_coverage *patch = check->run->patch;
    if (!patch) {
        add_case(check, GATE_FAIL, NULL,
                 "The gate matches nothing: ", "there is no patch. Pass one with --diff");
        return;
    }
    vec_each (file, &patch->files)
        if (file->is_uncovered)
            add_case(check, GATE_INCONCLUSIVE, NULL,
                     intern_format(file->match.is_ambiguous
                                       ? "There is no telling which file %s is. "
                                       : "No image covers %s. ",
                                   file->change->path),
                     patch_file_remedy(file));
    struct verdict_counts counts =
        check->gate->metric == &metrics[METRIC_LINES] ? patch->lines : patch->branches;
    check_patch_counts(check, counts);
    check->outcome.checked = counts.total || counts.unsure;
}

static bool holds(const struct gate *gate, const struct gated_run *run) {
    if (gate->requirement == REQUIRE_COMPLETE)
        return !facts_have_problem(run->catalog->profile, SEVERITY_LOSS);
    if (gate->requirement == REQUIRE_BASELINE)
        return run->baseline->state == BASELINE_READ;
    if (gate->requirement == REQUIRE_CALL_GRAPH) {
        profile_each (measure, run->catalog->profile, measure)
            if (measure->has_chains && measure->samples && gate_takes_event(gate, measure->event))
                return true;
        return false;
    }
    if (gate->requirement == REQUIRE_SPE) {
        profile_each (sum, run->catalog->profile, spe_total) {
            const struct image_subject *image = catalog_image(run->catalog, sum->image);
            if (sum->samples && gate_takes_image(gate, image ? image->is.name : ""))
                return true;
        }
        return false;
    }
    const struct metric *metric =
        &metrics[gate->requirement == REQUIRE_TRACE ? METRIC_INSTRUCTIONS : METRIC_SHARE];
    vec_each (target, &run->figures->targets)
        vec_each (reading, &(*target)->readings)
            if (reading->metric == metric && reading->amount.part > 0 &&
                gate_takes_event(gate, reading->source) && gate_selects(gate, *target))
                return true;
    return false;
}

static void check_requirement(struct check *check) {
    static const char *const lacks[] = {
        [REQUIRE_TRACE] =
            "No such trace was decoded. Record with -e cs_etm//u, and pass the files with --symfs",
        [REQUIRE_SPE] = "There are no such SPE samples. Record with -e arm_spe//",
        [REQUIRE_SAMPLES] = "There are no such samples. Check the events given to perf record",
        [REQUIRE_CALL_GRAPH] = "There are no such call graphs. Record with -g",
        [REQUIRE_COMPLETE] = "The verdict is partial. The report lists what was lost",
        [REQUIRE_BASELINE] = "No baseline could be read. Pass an earlier report with --baseline",
    };
    bool is_met = holds(check->gate, check->run);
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

struct gate_outcome gate_check(const struct gate *gate, const struct gated_run *run) {
    struct check check = {gate, run, {gate}};
    const struct figures *figures = run->figures;
    const char *source = gate->metric ? gate->metric->source : NULL;
    if (!gate->metric)
        check_requirement(&check);
    else if (!has_source(gate, figures))
        add_case(&check, GATE_FAIL, NULL, "The gate matches nothing: this run holds no ",
                 !source                             ? "samples of such an event"
                 : string_equals(source, SPE_SOURCE) ? "SPE samples"
                                                     : "trace");
    else if (figures_are_filtered(figures, gate->metric))
        add_case(&check, GATE_INCONCLUSIVE, NULL,
                 "SPE was recorded with an event or latency filter",
                 ", so it gives no rates or means");
    else if (gate->is_on_patch)
        check_patch(&check);
    else
        check_metric(&check);
    conclude(&check);
    return check.outcome;
}
