/* Can I trust this? The problems, and what they mean for the figures. */
#include "pipeline/base/intern.h"
#include "stages/report/html/report.h"
#include "stages/report/model/impact.h"
#include "stages/report/model/warnings.h"

static void describe_problem(const struct problem_record *problem, const char *amount,
                             cJSON *item) {
    static const char *const severities[] = {
        [SEVERITY_LOSS] = "loss", [SEVERITY_ON_PURPOSE] = "on-purpose", [SEVERITY_NOTE] = "note"};
    view_text(item, "kind", problem->kind);
    view_text(item, "severity", severities[min_u64(problem->severity, SEVERITY_NOTE)]);
    view_text(item, "image", problem->image_path);
    view_number(item, "count", problem->count);
    view_text(item, "amount", amount);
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

static void describe_problems(struct report *report, cJSON *trust) {
    cJSON *all = view_array(report->summary, "problems");
    cJSON *first = view_array(trust, "first"), *rest = view_array(trust, "rest");
    size_t count = 0;
    struct problem_list problems = facts_problems(report->profile);
    vec_sort(&problems, compare_problems);
    vec_each (problem, &problems)
        describe_problem(problem, facts_problem_amount(problem), view_object(all, NULL));
    vec_free(&problems);
    struct warnings warnings = warnings_in_order(report->profile);
    vec_each (warning, &warnings) {
        const struct problem_record *problem = &warning->problem;
        cJSON *shown = view_object(count++ < WARNINGS_IN_SUMMARY ? first : rest, NULL);
        describe_problem(problem, warning->amount, shown);
        view_flag(shown, "names_image", strstr(problem->message, problem->image_path));
    }
    vec_free(&warnings);
    view_number(trust, "rest_count", count - min_u64(count, WARNINGS_IN_SUMMARY));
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

static void advise(struct report *report, enum aspect aspect, const struct problem_record *loss) {
    static const char *const titles[ASPECT_COUNT] = {
        [ASPECT_TRACE] = "Fill the gaps before you rely on what was not seen",
        [ASPECT_NAMES] = "Supply the missing code to name its samples",
        [ASPECT_SPE] = "Some SPE samples are missing",
        [ASPECT_SAMPLES] = "Some samples are missing",
        [ASPECT_STACKS] = "Some call stacks are incomplete",
        [ASPECT_LINES] = "Supply whole debug information to see every line",
    };
    vec_push(&report->findings,
             (struct finding){aspect <= ASPECT_NAMES ? 1 : 0.01, "partial", titles[aspect],
                              intern_format("Start with the problem %s%s%s.", loss->kind,
                                            *loss->image_path ? " of " : "", loss->image_path),
                              "#trust"});
}

static void describe_impacts(struct report *report, cJSON *trust) {
    struct impacts impacts = impacts_of(report->profile);
    cJSON *list = view_array(report->summary, "affected");
    bool is_slight = true;
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        const struct impact *impact = &impacts.of[aspect];
        if (!impact->largest)
            continue;

        cJSON *item = view_object(list, NULL);
        view_text(item, "figures", impact->name);
        if (impact->share > 0)
            view_real(item, "share", impact->share);
        view_text(item, "message", impact->message);
        if (is_slight && !impact->is_slight)
            advise(report, aspect, impact->largest);
        is_slight &= impact->is_slight;
    }
    view_flag(trust, "is_slight", is_slight && list->child && impacts.is_understood);
    view_flag(trust, "lost_trace", impacts.of[ASPECT_TRACE].largest);
    view_text(trust, "spared", impacts.spared);
}

static bool describe(struct report *report) {
    cJSON *trust = view_object(report->view, "trust");
    bool has_loss = facts_have_problem(report->profile, SEVERITY_LOSS);
    bool is_excerpt = facts_have_problem(report->profile, SEVERITY_ON_PURPOSE);
    view_flag(trust, "has_loss", has_loss);
    view_flag(trust, "is_excerpt", is_excerpt);
    view_flag(trust, "may_have_gaps",
              facts_have_trace(report->profile) && facts_may_have_gaps(report->profile));
    view_text(trust, "unseen", facts_unseen(report->profile));
    describe_problems(report, trust);
    describe_images(&report->catalog, trust);
    if (has_loss)
        describe_impacts(report, trust);
    return true;
}

const struct topic trust_topic = {"trust", .describe = describe};
