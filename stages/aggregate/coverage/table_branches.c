#include "stages/aggregate/coverage/table_branches.h"

#include "stages/aggregate/coverage/cleanup.h"
#include "stages/aggregate/coverage/outcome_keys.h"
#include "stages/aggregate/coverage/ways.h"

#define RANK_OF_TABLE UINT32_MAX

/* A fork that counts. */
struct copy {
    uint64_t address;
    const struct fork *fork;
    uint64_t origin; /* DECISION_OF_... */
    struct way ways[2];
    uint64_t counts[2];
    enum way_byte bytes[2];
    /* Branches that lead straight to one another at one place, as in a macro or a switch, are
     * decisions of their own. Each is known by the path to it. */
    const struct copy *parent;
    unsigned way_from_parent;
};

struct copies {
    struct copy *items;
    size_t count, capacity;
};

/* An outcome says no more than its line does: the compiler may have moved the branch. Whichever run
 * has `witness` in its footprint went that way. */
static void add_outcome(struct image_tally *tally, const struct copy *copy, uint32_t rank,
                        struct outcome_record outcome, uint64_t witness) {
    const struct line_record *line = &copy->fork->line->line;
    outcome.file = line->file;
    outcome.line = line->line;
    outcome.decision = decision_key(copy->origin, copy->fork->column, rank);
    outcome.count = line->count ? outcome.count : 0;
    outcome.unsure = max_u64(outcome.unsure, line->unsure);
    profile_put(&tally->outcomes, RECORD_OUTCOME, &outcome);
    if (outcome.count && copy->fork->line->in_scope)
        source_tally_hit_outcome(&tally->sources, &outcome,
                                 run_tally_at(&tally->derivation->runs, witness));
}

static struct outcome_record outcome_of(const struct routine *routine, enum outcome_kind kind,
                                        uint64_t way, uint64_t target_line, uint64_t count) {
    bool is_shared = count && routine->function->is_folded;
    return (struct outcome_record){
        .way = way, kind, target_line, is_shared ? 0 : count, is_shared ? UNSURE_FOLDED : SURE};
}

/* Cases are known by their lines. All that have none in the function are one. */
static void add_case(struct image_tally *tally, const struct routine *routine,
                     const struct copy *copy, uint64_t target, uint64_t count) {
    struct way way = way_follow(routine, copy->fork, target);
    add_outcome(
        tally, copy, RANK_OF_TABLE,
        outcome_of(routine, OUTCOME_CASE, way.line ? way.line : UINT64_MAX, way.line, count),
        target);
}

static void add_cases(struct image_tally *tally, const struct routine *routine,
                      const struct copy *copy) {
    const struct profile *profile = tally->derivation->profile;
    const char *image = tally->image->image;
    struct jump_target_slice table = profile_match(profile, jump_target, 2, image, copy->address);
    slice_each (entry, table)
        add_case(tally, routine, copy, entry->target, 0);
    /* Without a table, a jump to another function's start, or to its own, is a call. */
    struct edge_slice edges = profile_match(profile, edge, 3, image, copy->address, image);
    slice_each (edge, edges)
        if (table.count ||
            (edge->target > routine->function->address && edge->target < routine->end))
            add_case(tally, routine, copy, edge->target, edge->count);
}

static void follow_both_ways(const struct routine *routine, struct copy *copy) {
    const struct fork *fork = copy->fork;
    uint64_t target =
        fork->address + (uint64_t)routine_instruction(routine, fork->address).displacement;
    struct way on = way_follow(routine, fork, fork->address + A64_WIDTH),
               away = way_follow(routine, fork, target);
    bool is_away_first = way_compare(fork, &away, &on) < 0;
    copy->ways[is_away_first] = on;
    copy->counts[is_away_first] = fork->not_taken;
    copy->bytes[is_away_first] = WAY_BYTE_NOT_TAKEN;
    copy->ways[!is_away_first] = away;
    copy->counts[!is_away_first] = fork->taken;
    copy->bytes[!is_away_first] = WAY_BYTE_TAKEN;
}

/* Only forwards, so that a loop makes no circle. */
static void adopt_followers(struct copies *copies, const struct copy *copy) {
    for (unsigned way = 0; way < COUNT_OF(copy->ways); way++) {
        uint64_t next = copy->ways[way].next_branch;
        if (next <= copy->address)
            continue;
        struct copy *follower = &copies->items[vec_rank(copies, address, next) - 1];
        if (follower->address == next && !follower->parent) {
            follower->parent = copy;
            follower->way_from_parent = way;
        }
    }
}

static uint32_t rank_of(const struct copy *copy) {
    enum { DEEPEST = 30 };
    uint32_t rank = 1;
    for (unsigned depth = 0; copy->parent && depth < DEEPEST; depth++, copy = copy->parent)
        rank = rank << 1 | copy->way_from_parent;
    return rank;
}

static bool may_count(const struct image_tally *tally, const struct line_tally *line) {
    return (line->line.is_counted || line->line.unsure) &&
           (!line->is_held || line->takes_machine_branches || tally->derivation->counts_cleanup);
}

static void choose_copies(const struct image_tally *tally, const struct cleanup *cleanup,
                          const struct routine *routine, struct copies *copies) {
    bool *cleans_up = NULL, is_searched = false;
    for (size_t i = routine->first_fork; i < routine->end_fork; i++) {
        const struct fork *fork = &tally->forks.items[i];
        if (!may_count(tally, fork->line))
            continue;
        if (!is_searched)
            cleans_up = cleanup_words(cleanup, tally, routine);
        is_searched = true;
        bool is_cleanup =
            cleans_up && cleans_up[(fork->address - routine->function->address) / A64_WIDTH];
        if (is_cleanup ? tally->derivation->counts_cleanup
                       : !fork->line->is_held || fork->line->takes_machine_branches)
            vec_push(copies, (struct copy){fork->address, fork,
                                           is_cleanup ? DECISION_OF_CLEANUP : DECISION_OF_MACHINE});
    }
    free(cleans_up);
}

void table_branches_add(struct image_tally *tally) {
    if (!tally->forks.count)
        return;
    struct cleanup cleanup = cleanup_start(tally);
    struct copies copies = {0};
    vec_each (routine, &tally->routines) {
        copies.count = 0;
        choose_copies(tally, &cleanup, routine, &copies);
        vec_each (copy, &copies) {
            if (!copy->fork->is_conditional) {
                add_cases(tally, routine, copy);
                continue;
            }
            follow_both_ways(routine, copy);
            adopt_followers(&copies, copy);
            for (size_t way = 0; way < COUNT_OF(copy->ways); way++)
                add_outcome(tally, copy, rank_of(copy),
                            outcome_of(routine, OUTCOME_OTHER, way, copy->ways[way].line,
                                       copy->counts[way]),
                            copy->address + copy->bytes[way]);
        }
    }
    vec_free(&copies);
    cleanup_free(&cleanup);
}
