/* `tracemill select`: the names of the runs to repeat, cheapest first. */
#include "pipeline/base/wording.h"
#include "stages/report/exports/exports.h"
#include "stages/report/exports/needs_trace.h"
#include "stages/report/select/choice.h"

static bool check(const struct options *options, struct error *error) {
    if (options->minimal == (options->diffs.count > 0))
        return fail(error, "select: give either --diff PATCH or --minimal");
    return options->minimal || !options->includes.count ||
           fail(error, "select: --include would hide changes from --diff; name the files that do "
                       "not matter with --exclude");
}

static bool skips(const struct options *options, enum record_type type) {
    return type == RECORD_RECORDING_ROWS || type == RECORD_EDGE || type == RECORD_BRANCH ||
           type == RECORD_LINE_BRANCH ||
           (!options->minimal && type >= RECORD_LINE_HITS && type <= RECORD_OTHER_HITS);
}

void choice_add_incomplete(struct choice_of_runs *choice) {
    for (size_t index = 0; index < choice->suite.runs.count; index++) {
        const struct run *run = &choice->suite.runs.items[index];
        const char *reason = !run->has_trace    ? "it has no trace"
                             : run->has_gaps    ? "its trace has gaps"
                             : run->is_filtered ? "an address filter left some of its code out"
                                                : NULL;
        if (reason)
            choice_add(choice, index, reason);
    }
}

static int compare_costs(const void *left_item, const void *right_item) {
    const struct run *left = *(const struct run *const *)left_item,
                     *right = *(const struct run *const *)right_item;
    int order = compare_u64(left->instructions, right->instructions);
    return order ? order : strcmp(left->name, right->name);
}

static void print(const struct choice_of_runs *choice, struct exporting *exporting) {
    const struct runs *runs = &choice->suite.runs;
    VEC(const struct run *) chosen = {0};
    double all = 0, cost = 0;
    vec_each (run, runs) {
        all += (double)run->instructions;
        if (choice->reasons[run - runs->items].first) {
            vec_push(&chosen, run);
            cost += (double)run->instructions;
        }
    }
    vec_sort(&chosen, compare_costs);
    struct text *out = &exporting->out->text;
    vec_each (run, &chosen) {
        const struct reasons *reasons = &choice->reasons[*run - runs->items];
        text_add_printable(out, (*run)->name);
        if (exporting->options->explain) {
            text_add_char(out, '\t');
            text_add_printable(out, reasons->first);
            if (reasons->others)
                text_format(out, " (and %s)", wording_count(reasons->others, "more reason"));
        }
        text_add_char(out, '\n');
    }
    if (exporting->options->explain && !exporting->options->quiet && sink_flush(exporting->out))
        fprintf(stderr, "tracemill: %zu of %s%s%s\n", chosen.count,
                wording_count(runs->count, "run"),
                all > 0 ? ", whose share of the instructions is " : "",
                all > 0 ? wording_percent(cost / all) : "");
    vec_free(&chosen);
}

static bool write_names(struct exporting *exporting, struct error *error) {
    if (!export_needs_trace(exporting->profile, error))
        return false;
    struct choice_of_runs choice = {0};
    suite_open(&choice.suite, exporting->profile);
    choice.reasons = memory_zeroed(choice.suite.runs.count + 1, sizeof *choice.reasons);
    bool ok = !choice.suite.runs.count
                  ? fail(error, "the input names no run; give the recordings themselves")
              : exporting->options->minimal
                  ? choice_add_minimal(&choice, error)
                  : choice_add_affected(&choice, exporting->options, error);
    if (ok)
        print(&choice, exporting);
    free(choice.reasons);
    suite_free(&choice.suite);
    return ok;
}

const struct exporter select_exporter = {.finish = write_names, .check = check, .skips = skips};
