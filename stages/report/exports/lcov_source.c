/* Chooses the lines, outcomes and functions of a file that lcov and Cobertura list. */
#include "stages/report/exports/lcov.h"

/* The outcomes of one line of the source, and the listed line that gets them. */
struct lodger {
    struct outcome_slice outcomes;
    bool has_hit;
    struct listed_line *host; /* or NULL */
};

struct lodgers {
    struct lodger *items;
    size_t count, capacity;
};

/* lcov refuses a line that ran if none of its outcomes did, and Jenkins counts it as missed. Both
 * go wrong the other way round too. */
static bool can_host(const struct listed_line *line, const struct lodger *lodger) {
    return lodger->has_hit ? line->count > 0 : !line->count || line->has_hit_outcome;
}

/* Its own line, or the statement that it goes on from; else the nearest that keeps that rule. */
static struct listed_line *find_host(const struct listed_source *source,
                                     const struct lodger *lodger) {
    struct listed_line *lines = source->lines.items;
    size_t own = max_u64(vec_rank(&source->lines, number, lodger->outcomes.items->line), 1) - 1;
    for (size_t distance = 0; distance < source->lines.count; distance++) {
        if (own + distance < source->lines.count && can_host(&lines[own + distance], lodger))
            return &lines[own + distance];
        if (distance <= own && can_host(&lines[own - distance], lodger))
            return &lines[own - distance];
    }
    return NULL;
}

static struct lodgers find_lodgers(const struct outcomes *all) {
    struct lodgers lodgers = {0};
    for (size_t i = 0; i < all->count; i += vec_last(&lodgers)->outcomes.count) {
        struct outcome_slice outcomes = {all->items + i,
                                         vec_rank(all, line, all->items[i].line) - i};
        vec_push(&lodgers, (struct lodger){outcomes, verdict_count_outcomes(outcomes).hit > 0});
    }
    return lodgers;
}

/* An old profile's branches were placed when it was made. */
static struct listed_line *own_host(const struct listed_source *source,
                                    const struct lodger *lodger) {
    uint64_t number = lodger->outcomes.items->line;
    size_t rank = vec_rank(&source->lines, number, number);
    struct listed_line *line = rank ? &source->lines.items[rank - 1] : NULL;
    return line && line->number == number && (line->count || !lodger->has_hit) ? line : NULL;
}

static void lodge(struct listed_source *source, struct lodgers *lodgers, bool has_hit,
                  bool is_old) {
    vec_each (lodger, lodgers) {
        if (lodger->has_hit != has_hit)
            continue;
        lodger->host = is_old ? own_host(source, lodger) : find_host(source, lodger);
        if (lodger->host)
            lodger->host->has_hit_outcome |= has_hit;
    }
}

static void list_outcomes(struct listed_source *source, const struct profile *profile,
                          const char *file) {
    struct outcomes all = verdict_outcomes(profile, file);
    struct lodgers lodgers = find_lodgers(&all);
    lodge(source, &lodgers, true, verdict_has_only_machine_branches(profile));
    lodge(source, &lodgers, false, verdict_has_only_machine_branches(profile));
    vec_each (lodger, &lodgers)
        slice_each (outcome, lodger->outcomes)
            if (lodger->host && !outcome->unsure)
                vec_push(&lodger->host->outcomes, *outcome);
    vec_free(&lodgers);
    vec_free(&all);
}

static void list_functions(struct listed_source *source, const struct profile *profile,
                           const char *file) {
    struct source_functions all = verdict_functions(profile, file);
    for (size_t i = 0, next = 0; i < all.count; i++) {
        const struct source_function_record *function = all.items[i];
        while (next < all.count && all.items[next]->line <= function->line)
            next++;
        if (!verdict_counts_function(function))
            continue;
        size_t first = function->line ? vec_rank(&source->lines, number, function->line - 1) : 0;
        uint64_t line = first < source->lines.count ? source->lines.items[first].number : 0;
        bool is_own = next == all.count || line < all.items[next]->line;
        vec_push(&source->functions, (struct listed_function){function, is_own ? line : 0});
    }
    vec_free(&all);
}

struct listed_source lcov_list_source(const struct profile *profile, const char *file) {
    struct listed_source source = {0};
    struct line_slice lines = profile_match(profile, line, 1, file);
    slice_each (line, lines)
        if (line->is_counted)
            vec_push(&source.lines, (struct listed_line){line->line, line->count});
    list_outcomes(&source, profile, file);
    list_functions(&source, profile, file);
    return source;
}

void lcov_free_source(struct listed_source *source) {
    vec_each (line, &source->lines)
        vec_free(&line->outcomes);
    vec_free(&source->lines);
    vec_free(&source->functions);
}
