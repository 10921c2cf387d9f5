/* The functions and lines that ran in only one of the two runs. */

#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/html/site.h"
#include "stages/report/topics/comparison/parts.h"

#include <inttypes.h>

enum { MOST_SHOWN = 40 };

/* What was lost, or what was gained. */
struct side {
    const char *state; /* the most that can be said of it */
    bool is_sure;
    cJSON *functions, *lines;
    cJSON *view, *shown_functions, *shown_lines;
    size_t function_count, line_count;
    const char *first, *first_link;
};

static struct side start_side(const struct nightly *nightly, bool is_loss, cJSON *comparison,
                              cJSON *sides) {
    const struct figures *old = &nightly->baseline.figures, *new = nightly->baseline.tonight;
    struct side side = {is_loss ? "lost" : "gained"};
    if (figures_mismatch(old, new, TRACE_SOURCE))
        side.state = "not judged";
    else if (figures_shortfall(is_loss ? new : old, NULL, &metrics[METRIC_LINES], TRACE_SOURCE))
        side.state = is_loss ? "not seen" : "newly seen";
    else
        side.is_sure = true;
    side.functions = view_array(comparison, is_loss ? "lost_functions" : "gained_functions");
    side.lines = view_array(comparison, is_loss ? "lost_lines" : "gained_lines");
    side.view = view_object(sides, NULL);
    side.shown_functions = view_array(side.view, "functions");
    side.shown_lines = view_array(side.view, "lines");
    view_flag(side.view, "is_loss", is_loss);
    view_flag(side.view, "is_sure", side.is_sure);
    view_verbatim(side.view, "state", side.state);
    return side;
}

static void add_function(struct report *report, const struct change *change, struct side *side) {
    const struct target *target = change->target;
    const struct target *ran = change->after.part > 0
                                   ? figures_same(&report->nightly->figures, target)
                                   : report->nightly->baseline.changes.matches[target->index];
    const struct reading *calls = target_reading(ran, &metrics[METRIC_CALLS], NULL);
    bool is_unsteady = change->judgement == JUDGED_NOISE;
    cJSON *item = view_object(side->functions, NULL);
    view_text(item, "name", target->name);
    view_text(item, "image", target->image);
    view_text(item, "file", target->file);
    view_verbatim(item, "state", is_unsteady ? "comes and goes" : side->state);
    view_flag(item, "is_unsteady", is_unsteady);
    view_number(item, "calls",
                calls && calls->amount.part < 0x1p64 ? (uint64_t)calls->amount.part : 0);
    view_text(item, "link", site_link_to_target(report, target));
    if (side->function_count++ < MOST_SHOWN)
        view_alias(side->shown_functions, NULL, item);
    if (!side->first && !is_unsteady) {
        side->first = target->name;
        side->first_link = site_link_to_target(report, target);
    }
}

static void add_line(struct report *report, const struct line_change *change, struct side *side) {
    const char *link = site_want(report, site_link_to_line(report, change->file, change->line));
    cJSON *item = view_object(side->lines, NULL);
    view_text(item, "file", change->file);
    view_number(item, "line", change->line);
    view_number(item, "baseline_line", change->old_line);
    view_verbatim(item, "state", side->state);
    view_number(item, "count", change->count + change->count_before);

    if (side->line_count++ < MOST_SHOWN) {
        cJSON *shown = view_object(side->shown_lines, NULL);
        view_alias(shown, "is", item);
        view_text(shown, "link", link);
        site_add_text(catalog_file(&report->catalog, change->file), change->line, shown, "text");
    }
    if (!side->first && !side->function_count) {
        side->first = intern_format("%s:%" PRIu64, site_label(report, change->file), change->line);
        side->first_link = link;
    }
}

static const char *amount_of(const struct side *side) {
    const char *functions = wording_count(side->function_count, "function"),
               *lines = wording_count(side->line_count, "line");
    if (side->function_count && side->line_count)
        return intern_format("%s and %s", functions, lines);
    return side->function_count ? functions : side->line_count ? lines : NULL;
}

static void end_side(const struct side *side) {
    view_text(side->view, "amount", amount_of(side));
    view_number(side->view, "functions_left_out",
                side->function_count - min_u64(side->function_count, MOST_SHOWN));
    view_number(side->view, "lines_left_out",
                side->line_count - min_u64(side->line_count, MOST_SHOWN));
    view_flag(side->view, "has_many_functions", side->function_count > 3);
}

void baseline_describe_coverage(struct report *report, cJSON *comparison, cJSON *view,
                                struct table *line_marks) {
    const struct nightly *nightly = report->nightly;
    const struct baseline *baseline = &nightly->baseline;
    if (!figures_setup(&nightly->figures, TRACE_SOURCE) ||
        !figures_setup(&baseline->figures, TRACE_SOURCE))
        return;
    cJSON *sides = view_array(view, "sides");
    struct side lost = start_side(nightly, true, comparison, sides),
                gained = start_side(nightly, false, comparison, sides);
    vec_each (change, &baseline->changes.all)
        if (change->metric == &metrics[METRIC_FUNCTIONS] &&
            !figures_differ_in_rules(&baseline->figures, &nightly->figures, change->metric) &&
            change->target->level == LEVEL_FUNCTION && change->before.part != change->after.part)
            add_function(report, change, change->after.part > 0 ? &gained : &lost);
    vec_each (change, &baseline->lines) {
        struct side *side = change->count ? &gained : &lost;
        add_line(report, change, side);
        table_at(line_marks, table_key(change->file), change->line)->pointer = (void *)side->state;
    }
    end_side(&lost);
    end_side(&gained);
    view_flag(view, "has_coverage_changes", amount_of(&lost) || amount_of(&gained));
    view_flag(view, "has_lines_without_text", baseline->lines.has_lines_without_text);
    if (lost.is_sure && lost.first)
        vec_push(
            &report->findings,
            (struct finding){0.9, "coverage-lost",
                             intern_format("Coverage was lost in %s", amount_of(&lost)),
                             intern_format("%s ran in the baseline, and does not now.", lost.first),
                             lost.first_link ? lost.first_link : "#comparison"});
}
