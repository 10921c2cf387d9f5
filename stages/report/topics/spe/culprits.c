/* The function, line and variable behind each kind of miss. They are chosen by count, never by
 * rate. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/topics/spe/parts.h"

#include <ctype.h>
#include <inttypes.h>

enum { PLOTTED_FUNCTIONS = 8, LONGEST_LABEL = 24 };

/* A branch whose rate may be lower is no finding. */
static const double NOTABLE_BRANCH_RATE = 0.1;

struct culprit {
    enum miss kind;
    uint64_t total;
    const struct function_subject *function;
    const struct spe_figures *figures;
    const struct spe_instruction_record *instruction;
    const struct variable_record *variable;
    uint64_t line_misses, variable_misses;
};

static const struct function_subject *subject_of(const struct report *report,
                                                 const struct spe_function_record *record) {
    return catalog_function_at(catalog_image(&report->catalog, record->image), record->address);
}

static bool holds(const struct function_record *function, const char *image, uint64_t address) {
    return image == function->image && address - function->address < function->size;
}

/* The line with most of the function's misses, and its leading instruction. */
static void find_line(struct report *report, struct culprit *culprit) {
    const struct function_record *function = culprit->function->record;
    struct spe_instruction_slice all =
        profile_match(report->profile, spe_instruction, 1, function->image);
    struct table lines = {0};
    slice_each (instruction, all)
        if (holds(function, instruction->image, instruction->address))
            figures_entry_of_line(report, &lines, instruction)->number +=
                figures_misses(spe_figures_of(instruction), culprit->kind);
    uint64_t most = 0;
    slice_each (instruction, all) {
        uint64_t own = figures_misses(spe_figures_of(instruction), culprit->kind);
        if (!own || !holds(function, instruction->image, instruction->address))
            continue;
        uint64_t count = figures_entry_of_line(report, &lines, instruction)->number;
        if (count > culprit->line_misses || (count == culprit->line_misses && own > most)) {
            most = own;
            culprit->line_misses = count;
            culprit->instruction = instruction;
        }
    }
    table_free(&lines);
}

/* The variable that takes most of the function's misses, if one does. */
static void find_variable(const struct profile *profile, struct culprit *culprit) {
    const struct spe_use_record *first = NULL;
    uint64_t count = 0;
    profile_each (use, profile, spe_use) {
        if (!first || use->data_image != first->data_image ||
            use->data_address != first->data_address) {
            first = use;
            count = 0;
        }
        if (!holds(culprit->function->record, use->image, use->address))
            continue;
        count += figures_misses(spe_figures_of(use), culprit->kind);
        if (count > figures_misses(culprit->figures, culprit->kind) / 2) {
            culprit->variable = lookup_variable(profile, use->data_image, use->data_address);
            culprit->variable_misses = count;
        }
    }
}

static void plot_functions(struct report *report, enum miss kind, const struct entries *functions,
                           uint64_t total) {
    cJSON *plot =
        plots_add(&report->plots, intern_format("top-%s", miss_kinds[kind].key), "misses/top.gp");
    cJSON *bars = view_array(plot, "bars");
    size_t count = min_u64(functions->count, PLOTTED_FUNCTIONS);
    view_number(plot, "count", count);
    for (const struct entry *entry = functions->items; entry < functions->items + count; entry++) {
        uint64_t misses = figures_misses(&entry->figures, kind);
        struct text figure = {0};
        text_add_grouped(&figure, misses);
        cJSON *bar = view_object(bars, NULL);
        plots_label(&report->plots, bar, "name", ((const struct subject *)entry->record)->name,
                    LONGEST_LABEL);
        plots_label(&report->plots, bar, "figure", text_string(&figure), LONGEST_LABEL);
        view_share(bar, "share", misses, total);
        text_free(&figure);
    }
}

static struct culprit find_culprit(struct report *report, enum miss kind) {
    struct culprit culprit = {kind, figures_misses(figures_total(report->profile), kind)};
    struct entries functions = {0};
    profile_each (function, report->profile, spe_function)
        if (figures_misses(spe_figures_of(function), kind) && subject_of(report, function))
            entries_add(&functions, subject_of(report, function), spe_figures_of(function));
    entries_sort(&functions, miss_kinds[kind].offset);
    if (functions.count) {
        plot_functions(report, kind, &functions, culprit.total);
        culprit.function = functions.items->record;
        const struct function_record *record = culprit.function->record;
        const struct spe_function_record *sum =
            profile_find(report->profile, spe_function, 2, record->image, record->address);
        culprit.figures =
            spe_figures_of(sum ? sum : profile_all(report->profile, spe_function).items);
        find_line(report, &culprit);
        find_variable(report->profile, &culprit);
    }
    vec_free(&functions);
    return culprit;
}

static const char *word_rate(struct rate rate, enum miss kind) {
    if (!rate.is_known || rate.of < FEW_SAMPLES)
        return "";
    return intern_format(" The rate is %s of its %s (%s to %s).", wording_percent(rate.value),
                         miss_kinds[kind].denominator, wording_percent(rate.low),
                         wording_percent(rate.high));
}

static bool add_finding(struct report *report, const struct culprit *culprit) {
    static const double urgencies[MISS_KINDS] = {
        [MISS_L1D] = 0.45, [MISS_LLC] = 0.65, [MISS_TLB] = 0.4, [MISS_REMOTE] = 0.42};
    struct rate rate = figures_rate(culprit->figures, culprit->kind);
    double share = figures_share(rate.count, culprit->total);
    if (culprit->kind == MISS_BRANCH || rate.count < FEW_MISSES || share < NOTABLE_SHARE)
        return false;
    const struct spe_instruction_record *instruction = culprit->instruction;
    struct text evidence = {0};
    text_format(&evidence, "%sThe misses show in %s%s, led by %s with %s.%s",
                culprit->kind == MISS_TLB ? ""
                                          : latency_word_sources(report, culprit->function->record),
                rate.count < FEW_SAMPLES ? "only " : "", wording_count(rate.count, "sample"),
                figures_name_code(report, instruction->image, instruction->address),
                wording_count(culprit->line_misses, "sample"), word_rate(rate, culprit->kind));
    vec_push(&report->findings,
             (struct finding){
                 (urgencies[culprit->kind] + share / 5) / (rate.count < FEW_SAMPLES ? 2 : 1),
                 "miss-source",
                 intern_format("%s%s causes %s of the %s%s%s", culprit->function->is.name,
                               kernel_holds(report, instruction) ? ", in the kernel," : "",
                               wording_percent(share), miss_kinds[culprit->kind].plural,
                               !culprit->variable                       ? ""
                               : culprit->variable_misses == rate.count ? ", on "
                                                                        : ", mostly on ",
                               culprit->variable ? culprit->variable->name : ""),
                 intern(text_string(&evidence)),
                 figures_link_to_code(report, instruction->image, instruction->address)});
    text_free(&evidence);
    return true;
}

static void describe_culprit(struct report *report, const struct culprit *culprit, cJSON *item) {
    view_text(item, "function", culprit->function->is.name);
    view_text(item, "page", site_link_to_function(report, culprit->function));
    view_share(item, "share", figures_misses(culprit->figures, culprit->kind), culprit->total);
    view_share(item, "line_share", culprit->line_misses, culprit->total);
    view_flag(item, "is_kernel", kernel_holds(report, culprit->instruction));
    figures_describe_code(report, culprit->instruction->image, culprit->instruction->address,
                          view_object(item, "code"));
    if (culprit->variable)
        view_text(item, "variable", culprit->variable->name);
}

void culprits_describe(struct report *report, const struct spe_figures *kernel) {
    static const enum miss by_weight[MISS_KINDS] = {MISS_LLC, MISS_L1D, MISS_TLB, MISS_REMOTE,
                                                    MISS_BRANCH};
    struct culprit culprits[MISS_KINDS];
    struct spe_figures scaled;
    bool has_estimates = figures_estimate(report->profile, &scaled);
    cJSON *rows = view_array(report->view, "miss_kinds");
    for (enum miss kind = 0; kind < MISS_KINDS; kind++) {
        const struct miss_kind *names = &miss_kinds[kind];
        struct rate rate = figures_rate(figures_total(report->profile), kind);
        cJSON *row = view_object(rows, NULL);
        view_verbatim(row, "name", names->plural);
        view_verbatim(row, "denominator", names->denominator);
        view_number(row, "count", rate.count);
        view_number(row, "in_kernel", figures_misses(kernel, kind));
        figures_describe_rate(rate, rate.count, row, "figures");
        if (has_estimates)
            view_number(row, "estimate", figures_misses(&scaled, kind));
        view_format(row, "title", "%c%s", toupper(*names->plural), names->plural + 1);
        culprits[kind] = find_culprit(report, kind);
        if (culprits[kind].function)
            plots_show_in(&report->plots, row);
        if (culprits[kind].instruction)
            describe_culprit(report, &culprits[kind], view_object(row, "culprit"));
    }
    /* One cause shows as several kinds of miss, and gets one finding. */
    struct table told = {0};
    for (size_t i = 0; i < MISS_KINDS; i++) {
        const struct culprit *culprit = &culprits[by_weight[i]];
        uint64_t *is_told =
            &table_at(&told, table_key(culprit->function), table_key(culprit->variable))->number;
        *is_told = *is_told || (culprit->instruction && add_finding(report, culprit));
    }
    table_free(&told);
}

void culprits_find_hard_branch(struct report *report) {
    uint64_t total = figures_total(report->profile)->branch_miss;
    const struct spe_instruction_record *worst = NULL;
    profile_each (instruction, report->profile, spe_instruction) {
        if (instruction->branch_miss < max_u64(FEW_MISSES, worst ? worst->branch_miss + 1 : 0))
            continue;
        struct rate rate = figures_rate(spe_figures_of(instruction), MISS_BRANCH);
        if (rate.is_known ? rate.low >= NOTABLE_BRANCH_RATE
                          : figures_share(rate.count, total) >= NOTABLE_SHARE)
            worst = instruction;
    }
    if (!worst)
        return;
    struct rate rate = figures_rate(spe_figures_of(worst), MISS_BRANCH);
    double share = figures_share(rate.count, total);
    const char *name = figures_name_code(report, worst->image, worst->address);
    struct finding finding = {0.45 + share / 5, "hard-branch",
                              .link = figures_link_to_code(report, worst->image, worst->address)};
    if (rate.is_known && rate.of >= FEW_SAMPLES) {
        finding.title = intern_format("The branch at %s is mispredicted %s of the time", name,
                                      wording_percent(rate.value));
        finding.evidence = intern_format(
            "The true rate is likely %s to %s, from %s. It has %s of all branch misses.",
            wording_percent(rate.low), wording_percent(rate.high), wording_count(rate.of, "sample"),
            wording_percent(share));
    } else {
        finding.title = intern_format("The branch at %s causes %s of the branch misses", name,
                                      wording_percent(share));
        finding.evidence = intern_format("It missed in %s. %s", wording_count(rate.count, "sample"),
                                         rate.is_known ? "It has too few samples for a rate."
                                                       : "The recording's filter hides its rate.");
    }
    vec_push(&report->findings, finding);
}
