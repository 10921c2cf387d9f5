/* Joins the copies and pieces of each function of the source. */
#include "pipeline/base/text.h"
#include "stages/report/model/catalog.h"

/* After its last line or, if that is not known, where the next function of its file starts. */
static uint64_t end_of(const struct profile *profile, const struct function_record *function) {
    const struct source_function_record *own =
        profile_find(profile, source_function, 2, function->file, function->origin);
    if (own && own->last_line)
        return span_end(own->last_line, 1);
    uint64_t end = UINT64_MAX;
    struct source_function_slice others =
        profile_match(profile, source_function, 1, function->file);
    slice_each (other, others)
        if (other->line > function->line)
            end = min_u64(end, other->line);
    return end;
}

/* Copies share their statements and decisions, so these are counted in the source. */
static void count_in_source(struct catalog *catalog, const struct function_record *function,
                            struct coverage_record *sum) {
    const struct file_subject *file = catalog_file(catalog, function->file);
    uint64_t first = max_u64(function->line, 1), end = end_of(catalog->profile, function);
    for (size_t i = vec_rank(&file->lines, line, first - 1);
         i < file->lines.count && file->lines.items[i].line < end; i++) {
        enum line_state state = verdict_of_line(&file->lines.items[i]);
        sum->lines_hit += state == LINE_RAN;
        sum->lines_total += state == LINE_RAN || state == LINE_MISSED;
        sum->lines_unsure += state == LINE_UNSURE;
    }
    struct verdict_counts ways =
        verdict_count_outcomes(verdict_outcomes_in(&file->outcomes, first, end));
    sum->branches_hit = ways.hit;
    sum->branches_total = ways.total;
    sum->branches_unsure = ways.unsure;
}

static void add_copy(struct coverage_record *sum, const struct function_subject *copy) {
    const struct coverage_record *part = copy->is.coverage;
    sum->in_scope |= part->in_scope;
    sum->executed += part->executed;
    sum->entries += copy->record->role == ROLE_FUNCTION ? part->entries : 0;
    sum->instructions_hit += part->instructions_hit;
    sum->instructions_total += part->instructions_total;
    sum->instructions_not_traced += part->instructions_not_traced;
    sum->machine_branches_hit += part->machine_branches_hit;
    sum->machine_branches_total += part->machine_branches_total;
    sum->functions_hit |= part->executed > 0;
    sum->functions_total |= part->instructions_total > 0;
}

/* A copy that GCC merged with an identical function may bear that one's symbol. */
static const char *name_of(const struct function_record *copy) {
    bool is_mangled =
        string_starts_with(copy->origin, "_Z") || string_starts_with(copy->origin, "_R");
    const char *name = lookup_source_name(copy->name, copy->origin);
    return !is_mangled && strchr(name, '.') ? copy->origin : name;
}

static void join(struct catalog *catalog, struct ranking copies) {
    const struct function_subject *first = (struct function_subject *)copies.items[0];
    const char *name = name_of(first->record);
    if (copies.count == 1 && name == first->record->name) {
        vec_free(&copies);
        return;
    }
    struct joined_function *joined = memory_zeroed(1, sizeof *joined);
    joined->function = (struct function_subject){
        {name, &joined->coverage, LEVEL_FUNCTION}, first->record, first->image, .copies = copies};
    vec_each (item, &copies) {
        struct function_subject *copy = (struct function_subject *)*item;
        copy->whole = &joined->function;
        add_copy(&joined->coverage, copy);
    }
    joined->coverage.entries = max_u64(joined->coverage.entries, joined->coverage.executed > 0);
    if (copies.count == 1)
        joined->coverage = *first->is.coverage;
    else
        count_in_source(catalog, first->record, &joined->coverage);
    vec_push(&catalog->joined, joined);
}

void catalog_join_copies(struct catalog *catalog) {
    struct table places = {0}; /* by file and origin */
    VEC(struct ranking *) families = {0};
    vec_each (image, &catalog->images)
        for (struct function_subject *copy = image->functions; copy->record; copy++) {
            const struct function_record *record = copy->record;
            if (!*record->file || !*record->origin || !*record->name || record->role == ROLE_STUB)
                continue;
            struct table_entry *place =
                table_at(&places, table_key(record->file), table_key(record->origin));
            if (!place->pointer) {
                place->pointer = memory_zeroed(1, sizeof(struct ranking));
                vec_push(&families, place->pointer);
            }
            vec_push((struct ranking *)place->pointer, &copy->is);
        }
    vec_each (family, &families)
        join(catalog, **family);
    vec_free(&families);
    table_free_pointers(&places);
}

const struct source_function_record *catalog_source_of(const struct catalog *catalog,
                                                       const struct function_subject *function) {
    return profile_find(catalog->profile, source_function, 2, function->record->file,
                        function->record->origin);
}
