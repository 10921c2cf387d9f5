/* `tracemill query`: a table of the profile by any keys, and its change from a baseline. */
#include "pipeline/base/intern.h"
#include "stages/report/ask/figure.h"
#include "stages/report/ask/gather.h"
#include "stages/report/ask/grid.h"
#include "stages/report/compare/baseline.h"
#include "stages/report/exports/exports.h"

#include <math.h>

enum side { NOW, BEFORE, CHANGE };

struct value {
    const struct figure *figure;
    enum side side;
    bool is_share;
};

struct ranked {
    double rank;
    const char *name; /* if the order is by a key */
    const struct row *rows[CHANGE];
};

struct query {
    const struct options *options;
    struct question question;
    struct baseline baseline;
    struct answer answers[CHANGE];
    struct row totals[CHANGE];
    struct figure_list figures;
    VEC(struct value) values; /* the columns after the keys */
    VEC(struct ranked) order;
};

static bool check(const struct options *options, struct error *error) {
    struct question question;
    bool ok = question_read(&question, options, error);
    question_free(&question);
    return ok;
}

static bool skips(const struct options *options, enum record_type type) {
    struct question question;
    question_read(&question, options, &(struct error){0});
    question_free(&question);
    return gather_skips(question.needed | (question.filters_paths ? KEY(FILE) : 0), type);
}

static double value_of(const struct query *query, struct value value, const struct ranked *ranked) {
    double sides[CHANGE];
    for (enum side side = NOW; side < CHANGE; side++) {
        const struct row *row = ranked->rows[side];
        sides[side] = !answer_knows(&query->answers[side], value.figure->part) ? NAN
                      : value.is_share ? figure_share(value.figure, row, &query->totals[side])
                                       : figure_value(value.figure, row);
    }
    return value.side == CHANGE ? sides[NOW] - sides[BEFORE] : sides[value.side];
}

static struct cell cell_at(const void *context, size_t row, size_t column) {
    const struct query *query = context;
    const struct ranked *ranked = &query->order.items[row];
    size_t keys = query->question.key_count;
    return column < keys
               ? (struct cell){ranked->rows[NOW]->labels[column]}
               : (struct cell){NULL, value_of(query, query->values.items[column - keys], ranked)};
}

static const char *name_of(struct value value, const char *figure_name) {
    return intern_format("%s%s", value.is_share ? "percent" : figure_name,
                         (const char *[]){"", "_baseline", "_change"}[value.side]);
}

static bool misuse(struct error *error) {
    error->is_misuse = true;
    return false;
}

static bool explain_no_figures(const struct query *query, struct error *error) {
    static const struct {
        unsigned keys;
        const char *need;
    } needs[] = {
        {KEY(VARIABLE),
         "`variable` needs SPE samples of global data, and goes only with keys of code"},
        {TYPE_KEYS, "`type` and `field` need SPE samples, and go only with keys of code"},
        {CALL_KEYS, "`caller` and `callee` need trace or sampled stacks, and do not go with "
                    "`thread` or `pid`"},
        {THREAD_KEYS,
         "trace tells threads apart only by image and function, and in a stored profile only if it "
         "was made with --calls; for other keys, choose a thread of the recording with --tid"},
        {KEY(RUN), "this profile has no figures for each run; make it again from the recordings"},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (query->question.needed & needs[i].keys)
            return fail(error, "the input has no figures by these keys: %s", needs[i].need);
    return fail(error, "the input has no figures; `tracemill info` says what it lacks");
}

/* With calls among the keys, what the callees cost says more than what they ran themselves. */
static const struct figure *lead_figure(const struct query *query) {
    vec_each (figure, &query->figures)
        if (query->question.keys & CALL_KEYS &&
            (figure->part == SUM_CHILDREN_CYCLES || figure->part == SUM_CHILDREN_INSTRUCTIONS ||
             figure->part == SUM_CHILDREN_PERIOD))
            return figure;
    vec_each (figure, &query->figures)
        if (query->options->event && figure->part == SUM_PERIOD)
            return figure;
    return query->figures.items;
}

struct sorting {
    struct value value;
    size_t key; /* its place among the keys, or KEY_COUNT */
    bool is_reversed;
};

static bool read_sorting(const struct query *query, struct sorting *sorting, struct error *error) {
    const char *name = query->options->sort;
    *sorting = (struct sorting){{lead_figure(query)}, KEY_COUNT, name && *name == '+'};
    if (!name || string_equals(name += sorting->is_reversed, "percent"))
        return true;
    for (size_t i = 0; i < query->question.key_count; i++)
        if (query->question.by[i] == key_find(name))
            sorting->key = i;
    bool has_baseline = query->options->baseline;
    if (has_baseline && (string_equals(name, "change") || string_equals(name, "percent_change")))
        sorting->value = (struct value){sorting->value.figure, CHANGE, *name == 'p'};
    if (sorting->key < KEY_COUNT || sorting->value.side)
        return true;
    const char *names = NULL;
    for (int by_alias = 0; by_alias < 2; by_alias++)
        vec_each (figure, &query->figures) {
            const char *known = by_alias ? figure->alias : figure->name;
            for (enum side side = NOW; known && side <= (has_baseline ? CHANGE : NOW); side++)
                if (string_equals(name,
                                  name_of(sorting->value = (struct value){figure, side}, known)))
                    return true;
            if (!by_alias)
                names = names ? intern_format("%s, %s", names, known) : known;
        }
    error_format(
        error,
        "--sort %.100s: by these keys the input has no such figure; choose a key%s or one of: %s",
        name, has_baseline ? ", change" : "", names);
    return misuse(error);
}

static int compare_ranked(const void *left_item, const void *right_item) {
    const struct ranked *left = left_item, *right = right_item;
    if (left->rank != right->rank)
        return left->rank > right->rank ? -1 : 1;
    int order = left->name ? strverscmp(left->name, right->name) : 0;
    for (size_t i = 0; !order && i < KEY_COUNT && left->rows[NOW]->labels[i]; i++)
        order = strverscmp(left->rows[NOW]->labels[i], right->rows[NOW]->labels[i]);
    return order;
}

/* Blanks go last either way, and a change counts by its size. */
static void rank_rows(struct query *query, struct sorting sorting) {
    vec_each (row, &query->answers[NOW].rows) {
        struct ranked ranked = {.rows = {row}};
        if (query->options->baseline)
            ranked.rows[BEFORE] = answer_find(&query->answers[BEFORE], row->labels);
        double value = value_of(query, sorting.value, &ranked);
        value = sorting.value.side == CHANGE ? fabs(value) : value;
        if (sorting.key < KEY_COUNT)
            ranked.name = row->labels[sorting.key];
        else
            ranked.rank = isnan(value) ? -INFINITY : sorting.is_reversed ? -value : value;
        vec_push(&query->order, ranked);
    }
    vec_sort(&query->order, compare_ranked);
}

static void add_column(struct query *query, struct grid *grid, struct value value, bool compares) {
    enum cell_kind kind = value.is_share || value.figure->use & IS_PERCENT ? CELL_PERCENT
                          : value.figure->whole                            ? CELL_REAL
                                                                           : CELL_COUNT;
    for (value.side = NOW; value.side <= (compares ? CHANGE : NOW); value.side++) {
        vec_push(&query->values, value);
        vec_push(&grid->columns, (struct grid_column){name_of(value, value.figure->name), kind,
                                                      value.side == CHANGE});
    }
}

static void write_rows(struct query *query, const struct figure *lead, struct sink *out) {
    const struct options *options = query->options;
    enum table_format format = options->table_format;
    struct grid grid = {
        .row_count = min_u64(query->order.count, options->limit ? options->limit : UINT64_MAX),
        .cell = cell_at,
        .context = query};
    for (size_t i = 0; i < query->question.key_count; i++)
        vec_push(&grid.columns, (struct grid_column){key_names[query->question.by[i]], CELL_TEXT});
    if (!isnan(figure_share(lead, NULL, &query->totals[NOW])))
        add_column(query, &grid, (struct value){lead, NOW, true}, options->baseline);
    if (format == TABLE_ALIGNED)
        add_column(query, &grid, (struct value){lead}, options->baseline);
    vec_each (figure, &query->figures)
        if (format != TABLE_ALIGNED ||
            (figure != lead && figure->use & IN_TABLE && !options->baseline))
            add_column(query, &grid, (struct value){figure}, options->baseline);
    grid_write(&grid, format, out);
    vec_free(&grid.columns);
}

/* A row that only the baseline has is shown too. */
static bool read_baseline(struct query *query, struct error *error) {
    const char *given = query->options->baseline;
    if (baseline_read(&query->baseline, given) != BASELINE_READ)
        return fail(error, "--baseline %s: %s", given,
                    query->baseline.warnings.count
                        ? *query->baseline.warnings.items
                        : "there is no report there; give a report's folder or its " PROFILE_NAME);
    struct measure_choice sampled = query->answers[NOW].sampled;
    if (sampled.measure && profile_all(&query->baseline.profile, measure).count)
        query->question.event = sampled.part ? sampled.part->part : sampled.measure->event;
    struct error cause;
    if (!gather_answer(&query->answers[BEFORE], &query->question, &query->baseline.profile, &cause))
        return fail(error, "--baseline %s: %s", given, cause.message);
    query->totals[BEFORE] = figures_total_row(&query->answers[BEFORE]);
    vec_each (row, &query->answers[BEFORE].rows)
        answer_row_of(&query->answers[NOW], row->labels);
    return true;
}

static void add_notes(const struct query *query) {
    vec_each (filter, &query->question.filters)
        if (!filter->has_matched)
            options_warn(query->options, "'%s' matches no %s", filter->glob,
                         filter->key < KEY_COUNT ? key_names[filter->key] : "source or image");
    const struct answer *answer = &query->answers[NOW];
    size_t events = 0;
    profile_each (measure, answer->profile, measure)
        events += measure->samples && measure->kind != MEASURE_TRACE;
    if (events > 1 && !query->options->event && answer_knows(answer, SUM_SAMPLES))
        options_warn(query->options, "the samples are those of %s; --event chooses among: %s",
                     answer->sampled.measure->event, measures_names(answer->profile));
}

static bool run_query(struct query *query, struct exporting *exporting, struct error *error) {
    if (!question_read(&query->question, query->options, error) ||
        !gather_answer(&query->answers[NOW], &query->question, exporting->profile, error))
        return false;
    query->figures = figures_of_answer(&query->answers[NOW]);
    if (!query->figures.items)
        return explain_no_figures(query, error);
    query->totals[NOW] = figures_total_row(&query->answers[NOW]);
    struct sorting sorting;
    if (!read_sorting(query, &sorting, error) ||
        (query->options->baseline && !read_baseline(query, error)))
        return false;
    rank_rows(query, sorting);
    write_rows(query, sorting.value.figure, exporting->out);
    add_notes(query);
    return true;
}

static bool finish(struct exporting *exporting, struct error *error) {
    struct query query = {exporting->options};
    bool ok = run_query(&query, exporting, error);
    for (enum side side = NOW; side < CHANGE; side++)
        answer_free(&query.answers[side]);
    vec_free(&query.figures);
    vec_free(&query.values);
    vec_free(&query.order);
    baseline_free(&query.baseline);
    question_free(&query.question);
    return ok;
}

const struct exporter query_exporter = {.finish = finish, .check = check, .skips = skips};
