/* Which fields of which types the sampled loads and stores touch. */
#include "pipeline/base/intern.h"
#include "stages/report/topics/data_types/parts.h"

#include <inttypes.h>

enum { MOST_TYPES = 100, MOST_FIELDS = 100, MOST_PAGES = 40, MOST_CODE = 2, MOST_FINDINGS = 2 };
/* Pages of types take at most one file in so many of the budget, and one for each megabyte. */
enum { FILES_FRACTION = 50 };

struct state {
    struct type_sums sums;
    struct mentions mentions;
};

/* A copy that borrows the records. */
static struct entries notable(const struct entries *all, size_t most,
                              bool (*is_wanted)(const struct entry *)) {
    struct entries kept = {0};
    vec_each (entry, all)
        if (!is_wanted || is_wanted(entry))
            vec_push(&kept, *entry);
    entries_keep_notable(&kept, most);
    return kept;
}

static bool is_structure(const struct entry *entry) {
    return type_sum_of(entry)->record;
}

static bool is_of_structure(const struct entry *entry) {
    return ((const struct field_sum *)entry->record)->type->record;
}

static void choose_pages(struct report *report, struct type_sums *sums) {
    const struct options *options = report->options;
    uint64_t most = min_u64(options->most_files ? options->most_files / FILES_FRACTION : MOST_PAGES,
                            options->most_megabytes ? options->most_megabytes : MOST_PAGES);
    struct entries hot = notable(&sums->types, min_u64(most, MOST_PAGES), is_structure);
    hot.count = min_u64(hot.count, most);
    vec_each (entry, &hot)
        type_sum_of(entry)->page =
            intern_format("types/%016" PRIx64 ".html", type_sum_of(entry)->record->layout);
    type_sums_place(sums, report->profile);
    vec_each (entry, &hot)
        advice_find(report, type_sum_of(entry));
    vec_free(&hot);
}

static cJSON *describe_type(struct report *report, const struct type_sum *type, cJSON *row) {
    view_text(row, "name", type->name);
    if (type->record) {
        const struct field_sum *slowest = type->fields.items->record;
        view_text(row, "keyword", type->record->keyword);
        view_number(row, "size", type->record->size);
        view_text(row, "slowest_field", slowest->path);
    }
    view_text(row, "page", type->page);
    view_number(row, "lent", type->lent);
    figures_describe(report, &type->figures, row);
    cJSON *list = view_array(row, "advice");
    vec_each (advice, &type->advice) {
        cJSON *item = view_object(list, NULL);
        view_text(item, "kind", advice->kind);
        view_text(item, "title", advice->title);
        view_text(item, "evidence", advice->evidence);
    }
    return row;
}

static void describe_types(struct report *report, const struct type_sums *sums, cJSON *rows) {
    const struct spe_figures *total = figures_total(report->profile);
    struct entries types = notable(&sums->types, MOST_TYPES, NULL);
    size_t findings = 0;
    vec_each (entry, &types) {
        const struct type_sum *type = type_sum_of(entry);
        const struct advice *advice = type->advice.items;
        double share = figures_share(type->figures.l1d_miss, total->l1d_miss);
        describe_type(report, type, view_object(rows, NULL));
        if (type->record)
            vec_push(
                &report->sought,
                (struct sought){"type", type->name, type->page ? type->page : "index.html#types"});
        if (advice && share >= 0.1 && findings++ < MOST_FINDINGS)
            vec_push(&report->findings,
                     (struct finding){0.5 + share / 4, advice->kind, advice->title,
                                      advice->evidence, type->page});
    }
    view_flag(report->view, "has_more_types", types.count < sums->types.count);
    vec_free(&types);
}

static void describe_fields(struct report *report, const struct type_sums *sums, cJSON *rows) {
    struct entries fields = notable(&sums->fields, MOST_FIELDS, is_of_structure);
    vec_each (entry, &fields) {
        const struct field_sum *field = entry->record;
        cJSON *row = view_object(rows, NULL);
        view_text(row, "name", field->name);
        view_text(row, "type", field->type->name);
        view_text(row, "field", field->path);
        view_number(row, "offset", field->offset);
        view_text(row, "link", field_sum_link(field));
        figures_describe(report, &field->figures, row);
        field_sum_describe_code(report, field, MOST_CODE, row);
        vec_push(&report->sought,
                 (struct sought){"field", field->name,
                                 field->type->page ? field_sum_link(field) : "index.html#fields"});
    }
    view_flag(report->view, "has_more_fields", fields.count >= MOST_FIELDS);
    vec_free(&fields);
}

static cJSON *describe_part(struct report *report, const struct spe_figures *part,
                            const struct spe_figures *all, cJSON *row) {
    view_share(row, "share_of_accesses", part->samples, all->samples);
    return figures_describe(report, part, row);
}

static void describe_naming(struct report *report, const struct type_sums *sums, cJSON *naming) {
    describe_part(report, &sums->named, &sums->all, view_object(naming, "named"));
    describe_part(report, &sums->in_structures, &sums->all, view_object(naming, "in_structures"));
    describe_part(report, &sums->lent, &sums->all, view_object(naming, "lent"));
    struct entries reasons = {0};
    for (size_t i = 0; i < UNNAMED_REASONS; i++)
        if (sums->unnamed[i].samples)
            entries_add(&reasons, data_unnamed_words(i), &sums->unnamed[i]);
    entries_sort(&reasons, offsetof(struct spe_figures, total_latency));
    cJSON *rows = view_array(naming, "unnamed");
    vec_each (entry, &reasons) {
        const struct unnamed_words *words = entry->record;
        cJSON *row = view_object(rows, NULL);
        view_verbatim(row, "reason", words->key);
        view_verbatim(row, "meaning", words->meaning);
        describe_part(report, &entry->figures, &sums->all, row);
    }
    vec_free(&reasons);
}

static bool describe(struct report *report) {
    struct state *state = report->state;
    if (!figures_total(report->profile) || !profile_all(report->profile, data_use).count)
        return true;
    type_sums_gather(&state->sums, report->profile);
    choose_pages(report, &state->sums);
    mentions_gather(&state->mentions, &report->catalog, &state->sums);
    cJSON *spe = view_shared_object(report->summary, "spe");
    describe_types(report, &state->sums, view_array(spe, "types"));
    describe_fields(report, &state->sums, view_array(spe, "fields"));
    describe_naming(report, &state->sums, view_object(spe, "naming"));
    return true;
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    struct state *state = report->state;
    mentions_describe(&state->mentions, function->record->image, listed.address, row);
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t line,
                          cJSON *row) {
    struct state *state = report->state;
    mentions_describe(&state->mentions, file->is.name, line, row);
}

static bool write_pages(struct report *report) {
    const struct state *state = report->state;
    vec_each (entry, &state->sums.types) {
        const struct type_sum *type = type_sum_of(entry);
        if (!type->page)
            continue;
        cJSON *page = view_object(NULL, NULL);
        view_text(page, "title", type->name);
        describe_type(report, type, view_object(view_object(page, "subject"), "spe"));
        layout_describe(report, type, page);
        if (!report_write_page(report, "data_types/page.html", type->page, page))
            return false;
    }
    return true;
}

static void release(void *context) {
    struct state *state = context;
    type_sums_free(&state->sums);
    mentions_free(&state->mentions);
}

const struct topic data_types_topic = {"data_types",
                                       .describe = describe,
                                       .instruction_row = describe_instruction,
                                       .line_row = describe_line,
                                       .write = write_pages,
                                       .state_size = sizeof(struct state),
                                       .release = release};
