#include "stages/report/topics/untested/patch.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/compare/patch/patch_coverage.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"

#include <inttypes.h>

enum { MOST_LISTED_LINES = 50 };

static void warn(struct report *report, const char *kind, const char *title, const char *remedy) {
    vec_push(&report->findings, (struct finding){0.9, kind, title, remedy, "#patch"});
}

static void find_doubts(struct report *report) {
    const char *differing = NULL, *ambiguous = NULL;
    const struct patch_file *uncovered = NULL;
    vec_each (file, &report->patch->files) {
        differing = !differing && file->match.differs ? file->change->path : differing;
        ambiguous = !ambiguous && file->match.is_ambiguous ? file->change->path : ambiguous;
        if (!uncovered && file->is_uncovered && !file->match.is_ambiguous)
            uncovered = file;
    }
    if (uncovered)
        warn(report, "diff-not-covered",
             intern_format("No image has code of the patch's %s", uncovered->change->path),
             intern_format("%s.", patch_file_remedy(uncovered)));
    if (differing)
        warn(report, "diff-mismatch",
             intern_format("The patch's %s does not fit the source of that name", differing),
             "Its figures are missing, or may be of other lines. Unless it is another file, make "
             "the diff from the version that was built.");
    if (ambiguous)
        warn(report, "diff-ambiguous",
             intern_format("There is no telling which file the patch's %s is", ambiguous),
             "It is left out. Make the diff from a higher folder, so that its paths are longer.");
}

static void find_missed(struct report *report, const struct line_record *first) {
    uint64_t count = report->patch->lines.total - report->patch->lines.hit;
    const char *verb = !facts_may_have_gaps(report->profile) ? "never ran"
                       : count == 1                          ? "was not seen"
                                                             : "were not seen";
    vec_push(
        &report->findings,
        (struct finding){0.85, "diff-lines-not-run",
                         intern_format("%s of the patch %s", wording_count(count, "line"), verb),
                         intern_format("The first is %s:%" PRIu64 ".",
                                       site_label(report, first->file), first->line),
                         "#patch"});
}

static void list_lines(struct report *report, enum line_state state, const char *key,
                       const char *rest_key) {
    cJSON *rows = view_array(report->view, key);
    size_t count = 0;
    vec_each (file, &report->patch->files)
        vec_each (line, &file->doubtful) {
            if (verdict_of_line(*line) != state)
                continue;
            if (!count && state == LINE_MISSED)
                find_missed(report, *line);
            if (count++ >= MOST_LISTED_LINES)
                continue;
            cJSON *row = view_object(rows, NULL);
            view_text(row, "path", file->change->path);
            view_number(row, "line", (*line)->line);
            view_text(row, "link",
                      site_want(report, site_link_to_line(report, (*line)->file, (*line)->line)));
            view_text(row, "reason", verdict_reason_meaning((*line)->unsure));
            site_add_text(file->match.file, (*line)->line, row, "text");
        }
    view_number(report->view, rest_key, count - min_u64(count, MOST_LISTED_LINES));
}

static void add_counts(cJSON *parent, const char *key, struct verdict_counts counts) {
    cJSON *ratio = view_ratio(parent, key, counts.hit, counts.total);
    if (counts.unsure)
        view_number(ratio, "unsure", counts.unsure);
}

static void describe_file(struct report *report, const struct patch_file *file, cJSON *row) {
    const struct file_match *match = &file->match;
    view_text(row, "path", file->change->path);
    view_text(row, "source", match->file ? match->file->is.name : NULL);
    view_number(row, "added", file->change->lines.count);
    if (match->differs)
        view_flag(row, "text_differs", true);
    if (!match->file || !file->counts) {
        view_text(row, "reason",
                  file->is_out_of_scope ? "out of scope"
                  : match->is_ambiguous ? "ambiguous"
                  : match->differs      ? "the source of that name has other text"
                                        : "no code in the recording");
        if (file->is_uncovered)
            view_flag(row, "is_uncovered", true);
        return;
    }
    view_text(row, "page", site_want(report, match->file->is.page));
    add_counts(row, "lines", file->lines);
    add_counts(row, "branches", file->branches);
    cJSON *missed = view_array(row, "missed"), *unsure = view_array(row, "unsure");
    vec_each (line, &file->doubtful)
        view_number((*line)->is_counted ? missed : unsure, NULL, (*line)->line);
}

void patch_describe(struct report *report) {
    if (!facts_have_trace(report->profile)) {
        view_flag(report->view, "diff_needs_trace", true);
        return;
    }
    cJSON *figures = view_object(report->summary, "diff_coverage");
    add_counts(figures, "lines", report->patch->lines);
    add_counts(figures, "branches", report->patch->branches);
    cJSON *files = view_array(figures, "files"), *left_out = view_array(figures, "left_out");
    vec_each (file, &report->patch->files)
        describe_file(report, file, view_object(file->counts ? files : left_out, NULL));
    find_doubts(report);
    list_lines(report, LINE_MISSED, "diff_missed", "diff_more_missed");
    list_lines(report, LINE_UNSURE, "diff_unsure", "diff_more_unsure");
}

void patch_mark_line(struct report *report, const struct file_subject *file, uint64_t line,
                     cJSON *row) {
    if (report->patch && table_find(&report->patch->added_lines, table_key(file), line))
        view_flag(row, "is_added", true);
}
