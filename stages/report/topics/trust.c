/* Can I trust this? The problems, and what they mean for the figures. */
#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "stages/report/html/report.h"
#include "stages/report/model/facts.h"

enum { PROBLEMS_UNFOLDED = 4 };

static void describe_problem(const struct problem_record *problem, cJSON *item) {
    static const char *const severities[] = {
        [SEVERITY_LOSS] = "loss", [SEVERITY_ON_PURPOSE] = "on-purpose", [SEVERITY_NOTE] = "note"};
    view_text(item, "kind", problem->kind);
    view_text(item, "severity", severities[min_u64(problem->severity, SEVERITY_NOTE)]);
    view_text(item, "image", problem->image_path);
    view_number(item, "count", problem->count);
    view_text(item, "amount", facts_problem_amount(problem));
    view_text(item, "message", problem->message);
    view_text(item, "remedy", problem->remedy);
}

/* By gravity, then by kind, and the largest first: the order of summary.json. */
static int compare_problems(const void *left_item, const void *right_item) {
    const struct problem_record *left = left_item, *right = right_item;
    if (left->severity != right->severity)
        return compare_u64(left->severity, right->severity);
    int order = left->kind == right->kind ? compare_u64(right->count, left->count)
                                          : strcmp(left->kind, right->kind);
    order = order ? order : strcmp(left->image_path, right->image_path);
    return order ? order : strcmp(left->message, right->message);
}

/* The page folds all but a few away, so there the largest losses come first. */
static int compare_sizes(const void *left_item, const void *right_item) {
    const struct problem_record *left = left_item, *right = right_item;
    return left->severity == SEVERITY_LOSS && right->severity == SEVERITY_LOSS &&
                   left->count != right->count
               ? compare_u64(right->count, left->count)
               : compare_problems(left, right);
}

static void describe_problems(struct report *report, cJSON *trust) {
    cJSON *all = view_array(report->summary, "problems");
    cJSON *first = view_array(trust, "first"), *rest = view_array(trust, "rest");
    size_t count = 0;
    struct problem_list problems = facts_problems(report->profile);
    vec_sort(&problems, compare_problems);
    vec_each (problem, &problems)
        describe_problem(problem, view_object(all, NULL));
    vec_sort(&problems, compare_sizes);
    vec_each (problem, &problems) {
        cJSON *shown = view_object(count++ < PROBLEMS_UNFOLDED ? first : rest, NULL);
        describe_problem(problem, shown);
        view_flag(shown, "names_image", strstr(problem->message, problem->image_path));
    }
    vec_free(&problems);
    view_number(trust, "rest_count", count - min_u64(count, PROBLEMS_UNFOLDED));
}

static void describe_images(const struct catalog *catalog, cJSON *trust) {
    uint64_t verified = 0, unverified = 0;
    vec_each (image, &catalog->images) {
        verified += image->is.weight > 0 && image->record->status == IMAGE_VERIFIED;
        unverified += image->is.weight > 0 && image->record->status == IMAGE_UNVERIFIED;
    }
    view_number(trust, "verified", verified);
    view_number(trust, "unverified", unverified);
}

/* A loss of trace comes before any other, and then the larger count. */
static bool is_graver(const struct problem_record *problem, const struct problem_record *other) {
    bool hides_trace = problem_affects(problem, AFFECTS_TRACE);
    return hides_trace != problem_affects(other, AFFECTS_TRACE) ? hides_trace
                                                                : problem->count > other->count;
}

static struct finding finding_of(const struct problem_record *loss, bool has_trace) {
    const char *evidence = intern_format("%s %s", loss->message, loss->remedy);
    bool hides_trace = has_trace && problem_affects(loss, AFFECTS_TRACE),
         hides_names = problem_affects(loss, AFFECTS_NAMES);
    const char *title = hides_trace   ? "Fill the gaps before you rely on what was not seen"
                        : hides_names ? "Supply the missing code to name its samples"
                        : problem_affects(loss, AFFECTS_LINES)
                            ? "Supply whole debug information to see every line"
                            : "Some samples are missing or incomplete";
    return (struct finding){hides_trace || hides_names ? 1 : 0.01, "partial", title, evidence,
                            "#trust"};
}

static void advise(struct report *report) {
    struct problem_list problems = facts_problems(report->profile);
    const struct problem_record *loss = NULL;
    vec_each (problem, &problems)
        if (problem->severity == SEVERITY_LOSS && (!loss || is_graver(problem, loss)))
            loss = problem;
    if (loss)
        vec_push(&report->findings, finding_of(loss, facts_have_trace(report->profile)));
    vec_free(&problems);
}

static bool describe(struct report *report) {
    cJSON *trust = view_object(report->view, "trust");
    bool has_loss = facts_have_problem(report->profile, SEVERITY_LOSS);
    bool is_excerpt = facts_have_problem(report->profile, SEVERITY_ON_PURPOSE);
    view_flag(trust, "has_loss", has_loss);
    view_flag(trust, "is_excerpt", is_excerpt);
    bool lost_trace = false;
    profile_each (problem, report->profile, problem)
        lost_trace |= problem->severity == SEVERITY_LOSS && problem_affects(problem, AFFECTS_TRACE);
    view_flag(trust, "lost_trace", lost_trace);
    view_flag(trust, "may_have_gaps",
              facts_have_trace(report->profile) && facts_may_have_gaps(report->profile));
    view_text(trust, "unseen", facts_unseen(report->profile));
    describe_problems(report, trust);
    describe_images(&report->catalog, trust);
    advise(report);
    return true;
}

const struct topic trust_topic = {"trust", .describe = describe};
