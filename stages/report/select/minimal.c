/* A cheap set of runs with the coverage of them all: weighted set cover, by the greedy rule. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/merge_sort.h"
#include "pipeline/base/wording.h"
#include "stages/report/select/choice.h"

#include <inttypes.h>
#include <xxhash.h>

/* All that the same runs cover. One of them must be chosen. */
struct need {
    struct bytes runs;
    uint64_t lines, outcomes;
    size_t chosen; /* how many of them are */
};

struct cover {
    const struct runs *runs;
    VEC(struct need) needs;
    struct table numbers; /* of needs, by the hash of their runs, from 1 */
    VEC(size_t) chosen;
};

static struct need *need_of(struct cover *cover, struct bytes runs) {
    XXH128_hash_t hash = XXH3_128bits(runs.data, runs.size);
    struct table_entry *entry = table_at(&cover->numbers, hash.low64, hash.high64);
    if (!entry->number) {
        vec_push(&cover->needs, (struct need){runs});
        entry->number = cover->needs.count;
    }
    return &cover->needs.items[entry->number - 1];
}

static double cost_of(const struct cover *cover, size_t run) {
    return (double)max_u64(cover->runs->items[run].instructions, 1);
}

/* `gains` has, for each run, how many open needs it meets. */
static void take(struct cover *cover, size_t taken, uint64_t *gains) {
    vec_push(&cover->chosen, taken);
    vec_each (need, &cover->needs)
        if (run_set_has(need->runs, taken) && !need->chosen++)
            run_set_each(run, need->runs, cover->runs->count) gains[run]--;
}

/* Runs that are needed anyway come first, so that none is taken for what they cover. */
static void take_enough(struct cover *cover) {
    size_t count = cover->runs->count;
    uint64_t *gains = memory_zeroed(count, sizeof *gains);
    vec_each (need, &cover->needs)
        run_set_each(run, need->runs, count) gains[run]++;
    vec_each (need, &cover->needs)
        if (!need->chosen && run_set_count(need->runs) == 1 && run_set_next(need->runs, 0) < count)
            take(cover, run_set_next(need->runs, 0), gains);
    for (;;) {
        size_t best = 0;
        for (size_t run = 1; run < count; run++)
            if ((double)gains[run] * cost_of(cover, best) >
                (double)gains[best] * cost_of(cover, run))
                best = run;
        if (!gains[best])
            break;
        take(cover, best, gains);
    }
    free(gains);
}

static bool is_needed(const struct cover *cover, size_t run) {
    vec_each (need, &cover->needs)
        if (need->chosen == 1 && run_set_has(need->runs, run))
            return true;
    return false;
}

/* Later runs may have made an earlier one needless. The dearest goes first. */
static void drop_needless(struct cover *cover) {
    VEC(struct {
        uint64_t cost;
        size_t run;
    }) by_cost = {0};
    vec_each (run, &cover->chosen)
        vec_push(&by_cost,
                 (__typeof__(*by_cost.items)){cover->runs->items[*run].instructions, *run});
    merge_sort(by_cost.items, by_cost.count, sizeof *by_cost.items, 0, compare_leading_u64);
    cover->chosen.count = 0;
    while (by_cost.count--) {
        size_t run = by_cost.items[by_cost.count].run;
        if (is_needed(cover, run))
            vec_push(&cover->chosen, run);
        else
            vec_each (need, &cover->needs)
                need->chosen -= run_set_has(need->runs, run);
    }
    vec_free(&by_cost);
}

static const char *reason_for(const struct cover *cover, size_t run) {
    uint64_t lines = 0, outcomes = 0;
    vec_each (need, &cover->needs)
        if (need->chosen == 1 && run_set_has(need->runs, run)) {
            lines += need->lines;
            outcomes += need->outcomes;
        }
    if (!lines && !outcomes)
        return "of these runs, it alone covers a function, or some code without a line";
    return intern_format("of these runs, it alone covers %s%s%s",
                         lines ? wording_count(lines, "line") : "",
                         lines && outcomes ? " and " : "",
                         outcomes ? wording_count(outcomes, "branch outcome") : "");
}

/* The suite's counts may prove an outcome, and not say which run took it. */
static void add_possible_takers(struct choice_of_runs *choice) {
    profile_each (hits, choice->suite.profile, outcome_hits) {
        if (run_set_count(hits->members))
            continue;
        struct bytes runs =
            suite_runs_of_line(&choice->suite, &(struct line_record){hits->file, hits->line});
        run_set_each(run, runs, choice->suite.runs.count)
            choice_add(choice, run,
                       intern_format("it may be the one that takes a branch at %s:%" PRIu64,
                                     path_basename(hits->file), hits->line));
    }
}

bool choice_add_minimal(struct choice_of_runs *choice, struct error *error) {
    const struct profile *profile = choice->suite.profile;
    struct cover cover = {&choice->suite.runs};
    if (cover.runs->count == 1) {
        choice_add(choice, 0, "it is the only run");
        return true;
    }
    profile_each (hits, profile, line_hits)
        need_of(&cover, hits->members)->lines++;
    profile_each (hits, profile, outcome_hits)
        need_of(&cover, hits->members)->outcomes++;
    profile_each (hits, profile, function_hits)
        need_of(&cover, hits->members);
    profile_each (hits, profile, other_hits)
        need_of(&cover, hits->members);
    if (!cover.needs.count)
        return fail(error, "no run covers any code in scope; check --include and --exclude");
    take_enough(&cover);
    drop_needless(&cover);
    vec_each (run, &cover.chosen)
        choice_add(choice, *run, reason_for(&cover, *run));
    add_possible_takers(choice);
    choice_add_incomplete(choice);
    vec_free(&cover.needs);
    vec_free(&cover.chosen);
    table_free(&cover.numbers);
    return true;
}
