#include "stages/report/compare/patch/patch_coverage.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/compare/patch/matching.h"
#include "stages/report/html/pages.h"
#include "stages/report/model/facts.h"

#include <inttypes.h>

enum { MOST_LISTED_LINES = 50 };

/* By file and line. Kept for the pages, which are written long after the diff is read. */
static struct table added_lines;

struct patch_tally {
    struct report *report;
    cJSON *missed_rows;
    uint64_t hit, total;
    const struct line_record *first_missed;
};

static void list_missed(struct patch_tally *tally, struct file_subject *file,
                        const struct changed_file *change, const struct line_record *line) {
    if (!tally->first_missed)
        tally->first_missed = line;
    if (tally->total - tally->hit > MOST_LISTED_LINES)
        return;
    cJSON *row = view_object(tally->missed_rows, NULL);
    view_text(row, "path", change->path);
    view_number(row, "line", line->line);
    view_text(row, "link", pages_link_to_line(tally->report, line->file, line->line));
    catalog_add_line(file, line->line, row, "text");
}

static void count_file(struct patch_tally *tally, struct file_subject *file,
                       const struct changed_file *change, cJSON *row) {
    uint64_t hit_before = tally->hit, total_before = tally->total;
    cJSON *missed = view_array(NULL, NULL);
    vec_each (added, &change->lines) {
        table_at(&added_lines, table_key(file), added->number);
        const struct line_record *line = catalog_line_at(file, added->number);
        if (!line || !line->is_counted)
            continue;
        tally->total++;
        tally->hit += line->count > 0;
        if (!line->count) {
            view_number(missed, NULL, line->line);
            list_missed(tally, file, change, line);
        }
    }
    view_text(row, "page", file->is.page);
    view_ratio(row, "lines", tally->hit - hit_before, tally->total - total_before);
    view_alias(row, "missed", missed);
}

static void warn(struct report *report, const char *kind, const char *title, const char *remedy) {
    vec_push(&report->findings, (struct finding){0.9, kind, title, remedy, "#patch"});
}

static void find_doubts(struct report *report, const struct unified_diff *diff,
                        const struct file_match *matches) {
    const char *differing = NULL, *ambiguous = NULL;
    for (size_t i = diff->files.count; i--;) {
        differing = matches[i].differs ? diff->files.items[i].path : differing;
        ambiguous = matches[i].is_ambiguous ? diff->files.items[i].path : ambiguous;
    }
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

static void find_missed(const struct patch_tally *tally) {
    const struct line_record *first = tally->first_missed;
    if (!first)
        return;
    struct report *report = tally->report;
    uint64_t count = tally->total - tally->hit;
    const char *verb = !facts_may_have_gaps(report->profile) ? "never ran"
                       : count == 1                          ? "was not seen"
                                                             : "were not seen";
    vec_push(
        &report->findings,
        (struct finding){
            0.85, "diff-lines-not-run",
            intern_format("%s of the patch %s", wording_count(count, "line"), verb),
            intern_format("The first is %s:%" PRIu64 ".", path_basename(first->file), first->line),
            "#patch"});
}

static void describe_files(struct report *report, const struct unified_diff *diff) {
    struct file_match *matches = matching_find(&report->catalog, diff);
    struct patch_tally tally = {report, view_array(report->view, "diff_missed")};
    cJSON *files = view_array(NULL, NULL), *left_out = view_array(NULL, NULL);
    for (size_t i = 0; i < diff->files.count; i++) {
        const struct file_match *match = &matches[i];
        bool counts = match->file && match->file->is.coverage->in_scope;
        cJSON *row = view_object(counts ? files : left_out, NULL);
        view_text(row, "path", diff->files.items[i].path);
        view_text(row, "source", match->file ? match->file->is.name : NULL);
        view_number(row, "added", diff->files.items[i].lines.count);
        if (match->differs)
            view_flag(row, "text_differs", true);
        if (counts)
            count_file(&tally, match->file, &diff->files.items[i], row);
        else
            view_text(row, "reason",
                      match->file           ? "out of scope"
                      : match->is_ambiguous ? "ambiguous"
                      : match->differs      ? "the source of that name has other text"
                                            : "no code in the recording");
    }
    cJSON *figures = view_object(report->summary, "diff_coverage");
    view_ratio(figures, "lines", tally.hit, tally.total);
    view_alias(figures, "files", files);
    view_alias(figures, "left_out", left_out);
    view_number(report->view, "diff_more_missed",
                tally.total - tally.hit - min_u64(tally.total - tally.hit, MOST_LISTED_LINES));
    find_doubts(report, diff, matches);
    find_missed(&tally);
    free(matches);
}

bool diff_coverage_describe(struct report *report) {
    struct unified_diff diff = {0};
    bool ok = unified_diff_read(&diff, report->options->diff, report->error);
    if (ok && facts_have_trace(report->profile))
        describe_files(report, &diff);
    else
        view_flag(report->view, "diff_needs_trace", true);
    unified_diff_free(&diff);
    return ok;
}

void diff_coverage_mark_line(struct report *report, const struct file_subject *file, uint64_t line,
                             cJSON *row) {
    (void)report;
    if (table_find(&added_lines, table_key(file), line))
        view_flag(row, "is_added", true);
}
