/* The gates' results: JUnit XML, and the Markdown for a job's page. */
#include "stages/report/topics/comparison/parts.h"

enum { MOST_CASES = 20 };

static const char *const results[] = {
    [GATE_PASS] = "pass", [GATE_INCONCLUSIVE] = "inconclusive", [GATE_FAIL] = "fail"};

/* The first of the target's lines that ran only in the baseline, or NULL. */
static const char *link_to_loss(struct report *report, const struct target *target) {
    vec_each (line, &report->nightly->baseline.lines) {
        if (line->count ||
            (*target->file && (line->file != target->file || line->line < target->line)))
            continue;
        return *target->file ? site_link_to_line(report, line->file, line->line) : "#lost";
    }
    return NULL;
}

static void add_link(struct report *report, const struct gate *gate, const struct gate_case *found,
                     cJSON *item) {
    const struct change *change = found->change;
    const struct target *target = found->target;
    bool is_coverage = gate->metric && gate->metric->kind == KIND_COVERAGE && !gate->is_on_patch;
    const char *link = baseline_link_to_reason(change), *label = "Why";
    if (!link && is_coverage && change &&
        change->after.part * change->before.whole < change->before.part * change->after.whole) {
        link = link_to_loss(report, change->target);
        label = "Lost lines";
    }
    if (!link && target) {
        link = baseline_link_to_target(report, target);
        label = "Show";
    }
    if (!link && (change || (target && is_coverage))) {
        link = change ? "#comparison" : "#functions";
        label = "Show";
    }
    view_text(item, "link", site_insist(report, link));
    view_text(item, "action", link ? label : NULL);
}

static void describe_outcome(struct report *report, const struct gate_outcome *outcome,
                             cJSON *item) {
    const struct gate *gate = outcome->gate;
    view_text(item, "name", gate_title(gate));
    view_verbatim(item, "result", results[outcome->result]);
    view_text(item, "demand", gate->name ? gate_demand(gate) : NULL);
    view_text(item, "message", outcome->message);
    view_number(item, "checked", outcome->checked);
    if (outcome->cases.count)
        add_link(report, gate, outcome->cases.items, item);
    if (outcome->cases.count < 2)
        return;
    cJSON *cases = view_array(item, "cases");
    for (size_t i = 0; i < min_u64(outcome->cases.count, MOST_CASES); i++) {
        const struct gate_case *found = &outcome->cases.items[i];
        cJSON *shown = view_object(cases, NULL);
        view_verbatim(shown, "result", results[found->result]);
        view_text(shown, "message", found->message);
        add_link(report, gate, found, shown);
    }
    view_number(item, "cases_left_out",
                outcome->cases.count - min_u64(outcome->cases.count, MOST_CASES));
}

static bool describe(struct report *report) {
    const struct nightly *nightly = report->nightly;
    if (!nightly || !nightly->gates.count)
        return true;
    cJSON *list = view_array(report->summary, "gates"), *view = view_object(report->view, "gating");
    cJSON *all = view_array(view, "all"), *by_result[COUNT_OF(results)];
    uint64_t counts[COUNT_OF(results)] = {0};
    for (size_t result = 0; result < COUNT_OF(results); result++)
        by_result[result] = view_array(view, results[result]);
    vec_each (outcome, &nightly->outcomes) {
        cJSON *item = view_object(list, NULL), *wrapped = view_object(all, NULL);
        describe_outcome(report, outcome, item);
        view_alias(wrapped, results[outcome->result], item);
        view_alias(by_result[outcome->result], NULL, item);
        counts[outcome->result]++;
    }
    view_number(view, "count", nightly->gates.count);
    view_number(view, "passed", counts[GATE_PASS]);
    view_number(view, "failed", counts[GATE_FAIL]);
    view_number(view, "undecided", counts[GATE_INCONCLUSIVE]);
    view_verbatim(view, "result", results[nightly->result]);
    return true;
}

static bool write_results(struct report *report) {
    return !report->nightly ||
           (report_write_page(report, "gates/summary.md", "summary.md", view_object(NULL, NULL)) &&
            (!report->nightly->gates.count ||
             report_write_page(report, "gates/junit.xml", "junit.xml", view_object(NULL, NULL))));
}

const struct topic gates_topic = {"gates", .describe = describe, .write = write_results};
