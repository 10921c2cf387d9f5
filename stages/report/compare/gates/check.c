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
    const struct change *change; /* that is being checked */
};

static void add_case(struct check *check, enum gate_result result, const struct target *target,
                     const char *facts, const char *remark) {
    if (result == GATE_PASS && check->passed.message && (check->is_pass_noted || !*remark))
        return;
    struct gate_case item = {result, target, intern_format("%s%s.", facts, remark), check->change};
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
    return gate->bounds[kind].limit /
           (kind >= BOUND_RELATIVE_INCREASE ? 100 : metric_gate_scale(gate->metric));
}

/* Negative below the floor, positive above the ceiling, and otherwise 0. */
static int side_of(const struct gate *gate, double value) {
    if (gate->bounds[BOUND_MIN].is_set && value < limit_of(gate, BOUND_MIN) - ROUNDING)
        return -1;
    return gate->bounds[BOUND_MAX].is_set && value > limit_of(gate, BOUND_MAX) + ROUNDING;
}

/* Why the figure may be too low; NULL if it is not. */
static const char *doubt_of(const struct figures *figures, const struct target *target,
                            const struct metric *metric, const char *source) {
    static const char *const doubts[] = {
        [LACKS_TRACE] = ", but the trace has gaps, so the true figure may be higher",
        [LACKS_SAMPLES] = ", but samples were lost, so the true figure may be higher",
        [LACKS_RUNS] = ", but runs are missing"};
    return doubts[figures_shortfall(figures, target, metric, source)];
}

/* Which event, where the gate takes several. */
static const char *which(const struct check *check, const char *source) {
    size_t count = 0;
    vec_each (reading, &check->run->figures->targets.items[0]->readings)
        count += reading->metric == check->gate->metric &&
                 gate_takes_event(check->gate, reading->source);
    return count > 1 ? intern_format(" of %s", source) : "";
}

static void check_level(struct check *check, const struct target *target,
                        const struct reading *reading, size_t tests) {
    const struct gate *gate = check->gate;
    const struct metric *metric = gate->metric;
    double value = amount_value(reading->amount);
    int side = side_of(gate, value);
    const char *doubt = doubt_of(check->run->figures, target, metric, reading->source),
               *basis = metric_basis_text(metric, reading->amount);
    const char *facts =
        intern_format("%s%s%s%s%s%s", whose(target), metric_value_text(metric, value),
                      which(check, reading->source), *basis ? " (" : "", basis, *basis ? ")" : "");
    if (!side) {
        bool is_open = doubt && gate->bounds[BOUND_MAX].is_set;
        add_case(check, is_open ? GATE_INCONCLUSIVE : GATE_PASS, target, facts,
                 is_open ? doubt : "");
        return;
    }
    enum bound_kind kind = side < 0 ? BOUND_MIN : BOUND_MAX;
    facts = intern_format("%s is %s %s", facts, side < 0 ? "below" : "above",
                          gate_bound_text(gate, kind));
    if (side < 0 && doubt)
        add_case(check, GATE_INCONCLUSIVE, target, facts, doubt);
    else if (metric->kind > KIND_TALLY &&
             significance_chance_beyond(metric, reading->amount, limit_of(gate, kind)) *
                     (double)tests >
                 FALSE_ALARM_RATE)
        add_case(check, GATE_PASS, target, facts,
                 reading->scatter.freedom > 0 && metric->kind == KIND_COST
                     ? ", but within the noise"
                     : ", but within the sampling error");
    else
        add_case(check, GATE_FAIL, target, facts, "");
}

static bool is_rise(enum bound_kind kind) {
    return kind == BOUND_INCREASE || kind == BOUND_RELATIVE_INCREASE;
}

static const char *facts_of(const struct check *check, const struct change *change) {
    const struct metric *metric = change->metric;
    double before = amount_value(change->before), after = amount_value(change->after);
    if (metric == &metrics[METRIC_FUNCTIONS] && change->target->level == LEVEL_FUNCTION &&
        before != after)
        return intern_format("%s was seen only %s", change->target->name,
                             before > after ? "in the baseline" : "in this run");
    return intern_format("%s%s to %s%s (%s%s)", whose(change->target),
                         metric_value_text(metric, before), metric_value_text(metric, after),
                         which(check, change->source),
                         metric_change_text(metric, before, change_judged_value(change)),
                         change->pace > 0 ? " beside the other functions" : "");
}

/* The gate's own limit takes the place of the metric's minimum size. */
static void check_change(struct check *check, const struct change *change, enum bound_kind kind) {
    const struct baseline *baseline = check->run->baseline;
    double before = amount_value(change->before), after = change_judged_value(change);
    double allowed = limit_of(check->gate, kind) * (kind >= BOUND_RELATIVE_INCREASE ? before : 1) *
                         (1 + ROUNDING) +
                     ROUNDING;
    bool is_over = (is_rise(kind) ? after - before : before - after) > allowed;
    const char *facts = facts_of(check, change),
               *doubt = doubt_of(baseline->tonight, change->target, change->metric, change->source),
               *old_doubt =
                   doubt_of(&baseline->figures, change->target, change->metric, change->source);
    const struct target *target = change->is_gone ? NULL : change->target;
    if (is_over && change->noise == WITHIN_NOISE && !(doubt && is_rise(kind)))
        add_case(check, GATE_PASS, target, facts, ", which is within the noise");
    else if (is_over && !is_rise(kind) && change->metric->kind == KIND_COVERAGE &&
             before - change_at_best(change) <= allowed)
        add_case(check, GATE_PASS, target, facts, ", but only as code became unsure");
    else if (doubt && (is_over != is_rise(kind) || (is_over && change->noise == WITHIN_NOISE)))
        add_case(check, GATE_INCONCLUSIVE, target, facts, doubt);
    else if (old_doubt && is_over && is_rise(kind))
        add_case(check, GATE_INCONCLUSIVE, target, facts,
                 string_equals(change->source, TRACE_SOURCE) ? ", but the baseline's trace has gaps"
                                                             : ", but the baseline lost samples");
    else if (is_over && change->noise == NOISE_NOT_KNOWN)
        add_case(check, GATE_INCONCLUSIVE, target, facts,
                 baseline->tonight->has_repeats && baseline->figures.has_repeats
                     ? ", but nights may differ by that much. Five nights in --history will tell"
                     : ", but the noise is not known yet. Record several times and pass --repeats, "
                       "or keep five nights in --history");
    else if (is_over && change->target->level == LEVEL_TOTAL && baseline->runs.missing.count)
        add_case(check, GATE_INCONCLUSIVE, target, facts, ", over the runs that both have");
    else if (is_over)
        add_case(check, GATE_FAIL, target, facts,
                 intern_format(", but may go %s", gate_limit_text(check->gate, kind)));
    else
        add_case(check, GATE_PASS, target, facts, "");
}

static bool is_wanted(const struct gate *gate, const struct metric *metric, const char *source) {
    return metric == gate->metric && gate_takes_event(gate, source);
}

static bool reads_source(const struct gate *gate, const struct figures *figures,
                         const char *source) {
    if (gate->metric->source)
        return string_equals(gate->metric->source, source);
    return figures_total_reading(figures, gate->metric, source) && gate_takes_event(gate, source);
}

static bool is_on_change(const struct gate *gate) {
    for (enum bound_kind kind = BOUND_INCREASE; kind < BOUND_COUNT; kind++)
        if (gate->bounds[kind].is_set)
            return true;
    return false;
}

/* Code that no missing run ran has all its evidence. */
static bool may_need_missing_runs(const struct check *check) {
    const struct figures *ran = &check->run->baseline->of_missing;
    if (!ran->targets.count || gate_level(check->gate) >= LEVEL_RUN)
        return true;
    vec_each (target, &ran->targets)
        if (gate_selects(check->gate, *target))
            return true;
    return false;
}

/* Returns whether the gate needs a run that is missing. */
static bool check_missing_runs(struct check *check) {
    struct words missing = {0};
    vec_each (name, &check->run->baseline->runs.missing)
        if (gate_takes_run(check->gate, *name))
            vec_push(&missing, *name);
    bool lacks_any = missing.count && may_need_missing_runs(check);
    if (lacks_any)
        add_case(check, GATE_INCONCLUSIVE, NULL,
                 intern_format("The %s %s %s missing", missing.count > 1 ? "runs" : "run",
                               run_pairs_list(&missing), missing.count > 1 ? "are" : "is"),
                 ". Record what the baseline has, or accept this night as the baseline");
    vec_free(&missing);
    return lacks_any;
}

static void check_changes(struct check *check) {
    const struct baseline *baseline = check->run->baseline;
    const struct gate *gate = check->gate;
    if (baseline->state != BASELINE_READ) {
        bool is_damaged = baseline->state == BASELINE_DAMAGED;
        add_case(check, is_damaged ? GATE_INCONCLUSIVE : GATE_PASS, NULL, "",
                 is_damaged ? "The baseline cannot be read, so no change can be judged"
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
        if (mismatch && reads_source(gate, check->run->figures, setup->source))
            add_case(check, GATE_INCONCLUSIVE, NULL, mismatch, " So no change can be judged");
    }
    vec_each (change, &baseline->changes.all) {
        if (change->judgement == NOT_JUDGED || change->is_new ||
            !is_wanted(gate, change->metric, change->source) || !gate_selects(gate, change->target))
            continue;
        check->compared++;
        check->change = change;
        for (enum bound_kind kind = BOUND_INCREASE; kind < BOUND_COUNT; kind++)
            if (gate->bounds[kind].is_set)
                check_change(check, change, kind);
    }
    check->change = NULL;
    if (!check->compared)
        add_case(check, GATE_PASS, NULL, "",
                 "The two runs have no such figure in common, so no change was judged");
}

struct match {
    const struct target *target;
    struct reading reading;
};

static const char *explain_nothing(const struct check *check, size_t named) {
    const struct gate *gate = check->gate;
    if (!named)
        return intern_format("no %s has such a name. Check the spelling%s",
                             gate->run        ? "run"
                             : gate->function ? "function of this run"
                             : gate->file     ? "source file of this run"
                                              : "image of this run",
                             gate->run ? "; the report lists the runs"
                                       : ", and that the image was found");
    if (gate->run)
        return "the run has no such figure";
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
        vec_each (kind, !metric_is_sparse(gate->metric) || gate->run ? &(*target)->readings
                                                                     : &total->readings) {
            if (!is_wanted(gate, kind->metric, kind->source))
                continue;
            const struct reading *own = target_reading(*target, kind->metric, kind->source);
            vec_push(&matches,
                     (struct match){*target, own ? *own
                                                 : (struct reading){kind->metric,
                                                                    kind->source,
                                                                    {0, kind->amount.whole}}});
        }
    }
    check->outcome.checked = matches.count;
    if (gate->bounds[BOUND_MIN].is_set || gate->bounds[BOUND_MAX].is_set)
        vec_each (match, &matches)
            check_level(check, match->target, &match->reading, matches.count);
    bool lacks_runs = (gate->run || is_on_change(gate)) && check_missing_runs(check);
    if (matches.count && is_on_change(gate))
        check_changes(check);
    else if (!matches.count && gate_level(gate) > LEVEL_RUN)
        add_case(check, GATE_INCONCLUSIVE, NULL, "No sample of this kind fell in such data",
                 ". Check the spelling, and that the code has debug information");
    else if (!matches.count && named && metric_is_sampled(gate->metric))
        add_case(check, GATE_INCONCLUSIVE, NULL, "The code has no samples of this kind",
                 ". Record for longer, or with a shorter period");
    else if (!matches.count && !lacks_runs)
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
        check_level(
            check, NULL,
            &(struct reading){metric, metric->source, {(double)counts.hit, (double)counts.total}},
            1);
    else
        add_case(check, GATE_PASS, NULL, "",
                 counts.unsure                          ? "All that the patch changes is unsure"
                 : !check->run->patch->diff.files.count ? "The patch is empty"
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

static const char *lack_of(const struct metric *metric) {
    if (metric->source)
        return string_equals(metric->source, SPE_SOURCE) ? "SPE samples" : "trace";
    return metric == &metrics[METRIC_TIME]
               ? "such time. Record with -e cpu-clock, or put the gate on cycles"
           : metric == &metrics[METRIC_CYCLES]
               ? "such cycles. Record with -e cycles, or with -e cs_etm/cycacc/u"
               : "samples of such an event";
}

static bool has_source(const struct gate *gate, const struct figures *figures) {
    vec_each (setup, &figures->setups)
        if (reads_source(gate, figures, setup->source))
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

    if (!gate->metric)
        check_requirement(&check);
    else if (gate->is_if_recorded && !has_source(gate, figures))
        add_case(&check, has_source(gate, &run->baseline->figures) ? GATE_INCONCLUSIVE : GATE_PASS,
                 NULL, "It was not recorded",
                 has_source(gate, &run->baseline->figures) ? ", though the baseline has it"
                                                           : ", so nothing was judged");
    else if (!has_source(gate, figures))
        add_case(&check, GATE_FAIL, NULL, "The gate matches nothing: this run holds no ",
                 lack_of(gate->metric));
    else if (figures_are_filtered(figures, gate->metric))
        add_case(&check, GATE_INCONCLUSIVE, NULL,
                 "SPE was recorded with an event or latency filter",
                 ", so it gives no rates or means");
    else if (gate->metric->kind == KIND_COST && gate->metric->source &&
             !figures_total_reading(figures, gate->metric, NULL))
        add_case(&check, GATE_INCONCLUSIVE, NULL, "SPE's period is not known",
                 ", so misses cannot be estimated. Put the gate on a rate");
    else if (gate->is_on_patch)
        check_patch(&check);
    else
        check_metric(&check);
    conclude(&check);
    return check.outcome;
}
