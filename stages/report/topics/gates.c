/* The gates' results: JUnit XML, and the Markdown for a job's page. */
#include "stages/report/html/site.h"
#include "stages/report/nightly/nightly.h"

enum { MOST_CASES = 20 };

static const char *const results[] = {
    [GATE_PASS] = "pass", [GATE_INCONCLUSIVE] = "inconclusive", [GATE_FAIL] = "fail"};

static void describe_outcome(struct report *report, const struct gate_outcome *outcome,
                             cJSON *item) {
    const struct gate *gate = outcome->gate;
    view_text(item, "name", gate_title(gate));
    view_verbatim(item, "result", results[outcome->result]);
    view_text(item, "demand", gate->name ? gate_demand(gate) : NULL);
    view_text(item, "message", outcome->message);
    view_number(item, "checked", outcome->checked);
    if (outcome->cases.count && outcome->cases.items->target)
        view_text(item, "link",
                  site_insist(report, site_link_to_target(report, outcome->cases.items->target)));
    if (outcome->cases.count < 2)
        return;
    cJSON *cases = view_array(item, "cases");
    for (size_t i = 0; i < min_u64(outcome->cases.count, MOST_CASES); i++) {
        const struct gate_case *found = &outcome->cases.items[i];
        cJSON *shown = view_object(cases, NULL);
        view_verbatim(shown, "result", results[found->result]);
        view_text(shown, "message", found->message);
        view_text(shown, "link",
                  found->target ? site_insist(report, site_link_to_target(report, found->target))
                                : NULL);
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
