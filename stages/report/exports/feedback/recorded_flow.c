#include "stages/report/exports/feedback/recorded_flow.h"

#include "pipeline/base/intern.h"
#include "stages/report/exports/feedback/one_image.h"
#include "stages/report/exports/feedback/spe_flow.h"
#include "stages/report/model/facts.h"

static uint64_t place_in(const struct image_flow *flow, const char *image, uint64_t address) {
    return image == flow->image->image ? address : OUTSIDE;
}

static void read_trace(struct image_flow *flow) {
    const struct profile *profile = flow->profile;
    const char *image = flow->image->image;
    struct range_slice ranges = profile_match(profile, range, 1, image);
    slice_each (range, ranges)
        if (range->instructions)
            vec_push(&flow->runs,
                     (struct pair){range->address,
                                   range->address + (range->instructions - 1) * range->width,
                                   range->count});
    struct branch_slice branches = profile_match(profile, branch, 1, image);
    slice_each (branch, branches)
        vec_push(&flow->steps,
                 (struct pair){branch->address, branch->address + A64_WIDTH, branch->not_taken});
    profile_each (edge, profile, edge) {
        struct a64_instruction source;
        if (edge->image != image && edge->target_image != image)
            continue;
        /* Trace shows a barrier or a wait as a branch to the next word. */
        image_flow_classify(profile, edge->image, edge->address, &source);
        if (source.flow != A64_BARRIER && source.flow != A64_WAIT)
            vec_push(&flow->jumps, (struct jump){place_in(flow, edge->image, edge->address),
                                                 place_in(flow, edge->target_image, edge->target),
                                                 edge->count, 0, (enum edge_kind)edge->kind});
    }
}

/* Branch records miss what an exception did, so two neighbours may have no straight way between. */
static bool is_straight(const struct image_flow *flow, const struct sampled_range_record *range) {
    struct a64_instruction each;
    for (uint64_t at = range->address;
         at < range->last && image_flow_classify(flow->profile, range->image, at, &each);
         at += A64_WIDTH)
        if (instruction_branches(each) && !each.is_conditional)
            return false;
    return range->address <= range->last;
}

static void read_branch_records(struct image_flow *flow, const char *event) {
    const struct profile *profile = flow->profile;
    const char *image = flow->image->image;
    profile_each (range, profile, sampled_range)
        if (range->image == image && (!event || range->event == event) && is_straight(flow, range))
            vec_push(&flow->runs, (struct pair){range->address, range->last, range->estimate});
    profile_each (branch, profile, sampled_branch) {
        struct a64_instruction source;
        if ((branch->image != image && branch->target_image != image) || !branch->estimate ||
            (event && branch->event != event))
            continue;
        if (!image_flow_classify(profile, branch->image, branch->address, &source) ||
            instruction_branches(source))
            vec_push(&flow->jumps,
                     (struct jump){place_in(flow, branch->image, branch->address),
                                   place_in(flow, branch->target_image, branch->target),
                                   branch->estimate,
                                   (uint64_t)((unsigned __int128)branch->estimate *
                                              branch->mispredicted / max_u64(branch->count, 1)),
                                   instruction_edge_kind(source)});
    }
}

static bool explain_nothing(const struct profile *profile, struct error *error) {
    const struct recording_record *recording = profile_all(profile, recording).items;
    const char *name = recording ? recording->name : "the input";
    if (profile_all(profile, sampled_branch).count)
        return fail(error,
                    "%s: its branch records show no straight runs of code, which this format "
                    "needs; record every "
                    "branch with `perf record -j any,u`, and supply the images with --symfs",
                    name);
    return fail(
        error,
        "%s: holds no trace, SPE or branch records, and this format needs one of them; record with "
        "`perf record -e cs_etm//u`, with `perf record -e arm_spe//u`, or with "
        "`perf record -j any,u`",
        name);
}

bool recorded_flow_read(struct image_flow *flow, const struct exporting *exporting,
                        struct error *error) {
    const struct profile *profile = exporting->profile;
    const char *event = exporting->options->event ? intern(exporting->options->event) : NULL;
    if (event && !profile_find(profile, sampled_range, 1, event))
        return fail(error,
                    "--event %.200s: the input has no branch records of that event; `tracemill "
                    "info` lists its events",
                    event);
    bool is_trace = !event && facts_have_trace(profile),
         is_spe = !is_trace && !profile_all(profile, sampled_range).count;
    if (is_spe && !profile_all(profile, spe_instruction).count)
        return explain_nothing(profile, error);

    struct table ran = {0};
    if (is_trace) {
        profile_each (range, profile, range)
            table_at(&ran, table_key(range->image), 0);
    } else if (is_spe) {
        profile_each (sample, profile, spe_instruction)
            table_at(&ran, table_key(sample->image), 0);
    } else {
        profile_each (range, profile, sampled_range)
            if (!event || range->event == event)
                table_at(&ran, table_key(range->image), 0);
    }
    *flow = (struct image_flow){profile, one_image_choose(exporting, &ran, error)};
    table_free(&ran);
    if (!flow->image)
        return false;
    if (is_spe)
        return spe_flow_estimate(flow, error);
    if (is_trace)
        read_trace(flow);
    else
        read_branch_records(flow, event);
    return true;
}
