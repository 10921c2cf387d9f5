/* Can I trust this? The problems, and what they mean for the figures. */
#include "pipeline/base/intern.h"
#include "stages/report/facts.h"
#include "stages/report/report.h"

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

static void describe_problems(struct report *report, cJSON *trust) {
    cJSON *all = view_array(report->summary, "problems");
    cJSON *first = view_array(trust, "first"), *rest = view_array(trust, "rest");
    size_t count = 0;
    profile_each (problem, report->profile, problem) {
        describe_problem(problem, view_object(all, NULL));
        cJSON *shown = view_object(count++ < PROBLEMS_UNFOLDED ? first : rest, NULL);
        describe_problem(problem, shown);
        view_flag(shown, "names_image", strstr(problem->message, problem->image_path));
    }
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

static bool describe(struct report *report) {
    cJSON *trust = view_object(report->view, "trust");
    bool has_loss = facts_have_problem(report->profile, SEVERITY_LOSS);
    bool is_excerpt = facts_have_problem(report->profile, SEVERITY_ON_PURPOSE);
    view_flag(trust, "has_loss", has_loss);
    view_flag(trust, "is_excerpt", is_excerpt);
    view_text(trust, "unseen", facts_unseen(report->profile));
    describe_problems(report, trust);
    describe_images(&report->catalog, trust);
    struct problem_slice losses = profile_match(report->profile, problem, 1, SEVERITY_LOSS);
    const struct problem_record *loss = NULL;
    slice_each (problem, losses)
        if (!loss || problem->count > loss->count)
            loss = problem;
    if (loss)
        vec_push(&report->findings,
                 (struct finding){1, "partial",
                                  "Fill the gaps before you rely on what was not seen",
                                  intern_format("%s %s", loss->message, loss->remedy), "#trust"});
    return true;
}

const struct topic trust_topic = {"trust", .describe = describe};
