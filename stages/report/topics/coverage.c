/* What ran and what did not. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "pipeline/image/a64.h"
#include "stages/report/exports/exports.h"
#include "stages/report/html/columns.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"
#include "stages/report/topics/decisions.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { PLOTTED_FILES = 12, LONGEST_LABEL = 28, MOST_LINE_BRANCHES = 4 };

static const struct coverage_record *total_of(const struct report *report) {
    return profile_find(report->profile, coverage, 1, LEVEL_TOTAL);
}

static void add_ratio(cJSON *figures, const char *key, struct verdict_counts counts,
                      bool is_total) {
    cJSON *ratio = view_ratio(figures, key, counts.hit, counts.total);
    if (counts.unsure || is_total)
        view_number(ratio, "unsure", counts.unsure);
}

static cJSON *add_figures(cJSON *parent, const struct coverage_record *coverage, bool is_total) {
    cJSON *figures = view_object(parent, "coverage");
    add_ratio(
        figures, "lines",
        (struct verdict_counts){coverage->lines_hit, coverage->lines_total, coverage->lines_unsure},
        is_total);
    add_ratio(figures, "functions",
              (struct verdict_counts){coverage->functions_hit, coverage->functions_total,
                                      coverage->functions_unsure},
              is_total);
    add_ratio(figures, "branches",
              (struct verdict_counts){coverage->branches_hit, coverage->branches_total,
                                      coverage->branches_unsure},
              is_total);
    if (coverage->lines_from_table)
        view_number(figures, "lines_from_table", coverage->lines_from_table);
    if (coverage->machine_branches_total)

        view_ratio(figures, "machine_branches", coverage->machine_branches_hit,
                   coverage->machine_branches_total);
    view_ratio(figures, "instructions", coverage->instructions_hit, coverage->instructions_total);
    if (coverage->instructions_not_traced)
        view_number(figures, "instructions_not_traced", coverage->instructions_not_traced);
    return figures;
}

static bool is_untraced(const struct coverage_record *coverage) {
    return !coverage->instructions_total && coverage->instructions_not_traced;
}

/* A function ran if any copy did, be it inlined. */
static enum line_state state_of_function(const struct catalog *catalog,
                                         const struct function_subject *function) {
    const struct source_function_record *source = catalog_source_of(catalog, function);
    const struct coverage_record *coverage =
        (function->whole ? function->whole : function)->is.coverage;
    return source && source->unsure                        ? LINE_UNSURE
           : coverage->executed || (source && source->ran) ? LINE_RAN
           : is_untraced(coverage)                         ? LINE_NOT_TRACED
                                                           : LINE_MISSED;
}

/* A kernel has tens of thousands of functions that never ran, so their rows are short. */
static void describe_function(const struct report *report,
                              const struct function_subject *function) {
    cJSON *row = function->is.row;
    const struct coverage_record *coverage = function->is.coverage;
    enum line_state state = state_of_function(&report->catalog, function);
    view_verbatim(row, "state",
                  state == LINE_RAN          ? "ran"
                  : state == LINE_UNSURE     ? "unsure"
                  : state == LINE_NOT_TRACED ? "not traced"
                                             : facts_unseen(report->profile));
    if (state == LINE_UNSURE)
        view_verbatim(
            row, "unsure",
            verdict_reason_meaning(catalog_source_of(&report->catalog, function)->unsure));
    if (state == LINE_RAN && !coverage->executed)
        view_flag(row, "ran_elsewhere", true);
    if (state == LINE_RAN)
        add_figures(row, coverage, false);
}

static void describe_rows(const struct report *report, cJSON *totals) {
    const struct catalog *catalog = &report->catalog;
    vec_each (image, &catalog->ranked_images)
        if ((*image)->coverage->instructions_total || (*image)->coverage->instructions_not_traced)
            add_figures((*image)->row, (*image)->coverage, false);
    vec_each (file, &catalog->ranked_files)
        add_figures((*file)->row, (*file)->coverage, false);
    uint64_t without_lines = 0;
    vec_each (image, &catalog->images)
        for (const struct function_subject *function = image->functions;
             image->is.coverage->in_scope && function->record; function++)
            if (!*function->record->file && !function->is.coverage->in_scope)
                without_lines += function->is.coverage->instructions_total;
    view_number(totals, "instructions_without_lines", without_lines);
    vec_each (function, &catalog->function_rows)
        describe_function(report, (struct function_subject *)*function);
}

static int compare_missed_lines(const void *left_item, const void *right_item) {
    const struct subject *left = *(struct subject *const *)left_item,
                         *right = *(struct subject *const *)right_item;
    int order = compare_u64(right->coverage->lines_total - right->coverage->lines_hit,
                            left->coverage->lines_total - left->coverage->lines_hit);
    return order ? order : strcmp(left->name, right->name);
}

static void plot_files(struct report *report) {
    struct ranking files = {0};
    vec_each (file, &report->catalog.ranked_files)
        if ((*file)->coverage->in_scope && (*file)->coverage->lines_total)
            vec_push(&files, *file);
    if (!files.count)
        return;
    vec_sort(&files, compare_missed_lines);
    cJSON *plot = plots_add(&report->plots, "coverage-by-file", "coverage/by_file.gp"),
          *bars = view_array(plot, "bars");
    size_t count = min_u64(files.count, PLOTTED_FILES);
    view_number(plot, "count", count);
    for (size_t i = 0; i < count; i++) {
        const struct coverage_record *coverage = files.items[i]->coverage;
        cJSON *bar = view_object(bars, NULL);
        plots_label(&report->plots, bar, "name", site_label(report, coverage->file), LONGEST_LABEL);
        plots_label(
            &report->plots, bar, "figure",
            intern_format("%" PRIu64 " of %" PRIu64, coverage->lines_hit, coverage->lines_total),
            LONGEST_LABEL);
        view_share(bar, "share", coverage->lines_hit, coverage->lines_total);
    }
    vec_free(&files);
}

static void find_open_exclusion(struct report *report) {
    view_number(report->view, "exclusion_count", profile_all(report->profile, exclusion).count);
    profile_each (comment, report->profile, exclusion) {
        if (comment->end != EXCLUSION_NEVER_STOPS)
            continue;
        const char *marker = comment->only_branches ? "LCOV_EXCL_BR" : "LCOV_EXCL";
        vec_push(&report->findings,
                 (struct finding){
                     0.7, "open-exclusion",
                     intern_format("%s_START at %s:%" PRIu64 " never stops", marker,
                                   site_label(report, comment->file), comment->line),
                     intern_format("It excludes the rest of the file. Add %s_STOP.", marker),
                     site_link_to_line(report, comment->file, comment->line)});
        return;
    }
}

static void find_missing_detail(struct report *report) {
    vec_each (item, &report->catalog.ranked_images) {
        const struct image_subject *image = (struct image_subject *)*item;
        if (!image->is.coverage->in_scope || !image->is.coverage->executed ||
            image->record->detail > DETAIL_SYMBOLS)
            continue;
        vec_push(
            &report->findings,
            (struct finding){
                0.8, "no-debug-information",
                intern_format("%s has no %s", site_label(report, image->is.name),
                              image->record->detail == DETAIL_SYMBOLS ? "line table" : "symbols"),
                "To see source lines, build it with -g, or put its debug file under --symfs.",
                image->is.page});
        break;
    }
    vec_each (item, &report->catalog.ranked_files) {
        const struct file_subject *file = (struct file_subject *)*item;
        if (!file->is.coverage->in_scope || file->text.size || report->options->no_source)
            continue;
        vec_push(
            &report->findings,
            (struct finding){
                0.2, "no-source",
                intern_format("The text of %s was not found", site_label(report, file->is.name)),
                intern_format("To see it beside the counts, pass `--source-map %s=DIR`.",
                              path_directory(file->is.name)),
                file->is.page});
        break;
    }
}

static bool has_some_lines_only(const struct catalog *catalog) {
    vec_each (image, &catalog->images)
        if (image->is.coverage->in_scope && image->record->detail == DETAIL_SOME_LINES)
            return true;
    return false;
}

static void add_columns(struct report *report) {
    columns_add(report, "coverage_of_many", (struct column){"Functions", "coverage.functions"});
    if (report->catalog.ranked_files.count)
        columns_add(report, "coverage", (struct column){"Lines", "coverage.lines"});
    columns_add(report, "coverage", (struct column){"Branches", "coverage.branches"});
    columns_add(report, "coverage", (struct column){"Instructions", "coverage.instructions"});
}

static bool describe(struct report *report) {
    if (facts_have_trace(report->profile))
        add_columns(report);
    view_flag(report->view, "has_some_lines_only", has_some_lines_only(&report->catalog));
    if (!facts_have_trace(report->profile) || !total_of(report))
        return true;
    cJSON *totals = add_figures(report->summary, total_of(report), true);
    cJSON *scope =
        profile_all(report->profile, scope).count ? view_array(report->summary, "scope") : NULL;
    profile_each (rule, report->profile, scope)
        view_text(view_object(scope, NULL), rule->is_exclusion ? "exclude" : "include",
                  rule->pattern);
    describe_rows(report, totals);
    plot_files(report);
    find_open_exclusion(report);
    find_missing_detail(report);
    return true;
}

static void add_outcomes(cJSON *branches, uint64_t taken, uint64_t not_taken) {
    cJSON *outcomes = view_object(branches, NULL);
    view_number(outcomes, "taken", taken);
    view_number(outcomes, "not_taken", not_taken);
}

static void add_state(cJSON *row, const char *state) {
    view_verbatim(row, "state", state);
    view_flag(row, state, true);
}

static bool is_traced(const struct profile *profile, const struct function_subject *function,
                      uint64_t address) {
    if (!function->is.coverage->instructions_not_traced)
        return true;
    struct traced_slice parts = profile_match(profile, traced, 1, function->record->image);
    slice_each (part, parts)
        if (part->address <= address && address < part->end)
            return true;
    return false;
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    if (!function->is.coverage->executed)
        return;
    const struct function_record *record = function->record;
    if (!spans_count_at(&function->image->spans, listed.address)) {
        add_state(row,
                  is_traced(report->profile, function, listed.address) ? "missed" : "untraced");
        return;
    }
    struct bytes code = bytes_slice(record->code, listed.address - record->address, A64_WIDTH);
    if (record->instruction_set == SET_A64 && code.size == A64_WIDTH &&
        !a64_may_branch(load_u32(code.data)))
        return;
    const struct branch_record *branch =
        profile_find(report->profile, branch, 2, record->image, listed.address);
    if (branch)
        add_outcomes(view_array(row, "branches"), branch->taken, branch->not_taken);
}

static const char *state_of(const struct line_record *line) {
    switch (verdict_of_line(line)) {
    case LINE_RAN:
        return line->instructions_hit < line->instructions_total ? "partly" : "ran";
    case LINE_MISSED:
        return "missed";
    case LINE_UNSURE:
        return "unsure";
    default:
        return line->is_not_traced || line->instructions_not_traced ? "untraced" : NULL;
    }
}

static bool is_excluded(const struct profile *profile, const struct line_record *line) {
    struct exclusion_slice comments = profile_match(profile, exclusion, 1, line->file);
    slice_each (comment, comments)
        if (!comment->only_branches && comment->line <= line->line && line->line < comment->end)
            return true;
    return false;
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t number,
                          cJSON *row) {
    const struct line_record *line = catalog_line_at(file, number);
    struct outcome_slice outcomes = verdict_outcomes_in(&file->outcomes, number, number + 1);
    bool is_missed = line && verdict_of_line(line) == LINE_MISSED;
    if (outcomes.count && (!is_missed || verdict_count_outcomes(outcomes).hit))
        decisions_describe(outcomes, facts_may_have_gaps(report->profile), row);
    if (!line || !facts_have_trace(report->profile))
        return;
    if (verdict_of_line(line) == LINE_UNSURE)
        view_verbatim(row, "reason", verdict_reason_meaning(line->unsure));
    if (state_of(line))
        add_state(row, state_of(line));
    else if (is_excluded(report->profile, line))
        add_state(row, "excluded");
    view_ratio(row, "instructions", line->instructions_hit, line->instructions_total);
    if (!line->executed && !line->count)
        return;
    /* The machine's view, for the user's own templates. */
    struct line_branch_slice all = catalog_branches_at(file, number);
    cJSON *branches = view_array(row, "branches");
    for (size_t i = 0; i < min_u64(all.count, MOST_LINE_BRANCHES); i++)
        add_outcomes(branches, all.items[i].taken, all.items[i].not_taken);
    if (all.count > MOST_LINE_BRANCHES)
        view_number(row, "other_branches", all.count - MOST_LINE_BRANCHES);
}

static bool write_lcov(struct report *report) {
    const char *name = "coverage.info";
    if (!facts_have_trace(report->profile))
        return true;
    struct sink out = {.descriptor = folder_create(report->folder, name, report->error)};
    if (out.descriptor < 0)
        return false;
    bool ok = lcov_exporter.finish(&(struct exporting){report->options, report->profile, &out},
                                   report->error);
    sink_flush(&out);
    text_free(&out.text);
    errno = close(out.descriptor) == 0 ? out.failure : errno;
    return errno ? folder_cannot_write(report->folder, name, report->error) : ok;
}

const struct topic coverage_topic = {
    "coverage",
    .describe = describe,
    .instruction_row = describe_instruction,
    .line_row = describe_line,
    .write = write_lcov,
};
