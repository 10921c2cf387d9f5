#include "stages/report/model/catalog.h"

#include "pipeline/base/text_file.h"
#include "stages/report/model/facts.h"

static const struct coverage_record *or_zeros(const struct coverage_record *coverage) {
    static const struct coverage_record zeros;
    return coverage ? coverage : &zeros;
}

static void add_functions(const struct profile *profile, struct image_subject *image) {
    const char *identity = image->record->image;
    image->records = profile_match(profile, function, 1, identity);
    image->functions = memory_zeroed(image->records.count + 1, sizeof *image->functions);
    for (size_t i = 0; i < image->records.count; i++) {
        const struct function_record *record = &image->records.items[i];
        image->functions[i] = (struct function_subject){
            {record->name, or_zeros(NULL), LEVEL_FUNCTION}, record, image};
        if (!*record->name)
            image->functions[i].is.name = lookup_bare_name(image->is.name, record->address);
    }
    struct coverage_slice coverages = profile_match(profile, coverage, 2, LEVEL_FUNCTION, identity);
    slice_each (coverage, coverages) {
        struct function_subject *function = catalog_function_at(image, coverage->address);
        if (function)
            function->is.coverage = coverage;
    }
}

void catalog_init(struct catalog *catalog, const struct profile *profile) {
    *catalog = (struct catalog){profile};
    profile_each (record, profile, image) {
        const struct coverage_record *coverage =
            profile_find(profile, coverage, 2, LEVEL_IMAGE, record->image);
        vec_push(&catalog->images, (struct image_subject){
                                       {record->path, or_zeros(coverage), LEVEL_IMAGE},
                                       record,
                                       .rows = profile_match(profile, row, 1, record->image),
                                       .inlined = profile_match(profile, inlined, 1, record->image),
                                       .spans = spans_of_image(profile, record->image)});
    }
    vec_each (image, &catalog->images) {
        table_at(&catalog->images_by_identity, table_key(image->record->image), 0)->pointer = image;
        add_functions(profile, image);
    }
    struct coverage_slice files = profile_match(profile, coverage, 1, LEVEL_FILE);
    slice_each (coverage, files)
        catalog_file(catalog, coverage->file)->is.coverage = coverage;
    if (facts_have_trace(profile))
        catalog_join_copies(catalog);
}

struct image_subject *catalog_image(const struct catalog *catalog, const char *identity) {
    const struct table_entry *entry =
        table_find(&catalog->images_by_identity, table_key(identity), 0);
    return entry ? entry->pointer : NULL;
}

struct function_subject *catalog_function_at(const struct image_subject *image, uint64_t address) {
    const struct function_record *record =
        image ? lookup_function_in(image->records, address) : NULL;
    return record ? &image->functions[record - image->records.items] : NULL;
}

struct file_subject *catalog_file(struct catalog *catalog, const char *path) {
    struct table_entry *entry = table_at(&catalog->files_by_path, table_key(path), 0);
    if (!entry->pointer) {
        const struct source_record *source = profile_find(catalog->profile, source, 1, path);
        struct file_subject file = {{path, or_zeros(NULL), LEVEL_FILE},
                                    source ? source->text : (struct bytes){0},
                                    profile_match(catalog->profile, line, 1, path),
                                    profile_match(catalog->profile, line_branch, 1, path),
                                    verdict_outcomes(catalog->profile, path)};
        entry->pointer = memory_copy(&file, sizeof file);
    }
    return entry->pointer;
}

const struct row_record *catalog_row_at(const struct image_subject *image, uint64_t address) {
    return image ? lookup_row_in(image->rows, address) : NULL;
}

void catalog_mark(struct image_subject *image, struct mark mark) {
    image->is.weight += mark.weight;
    for (size_t i = max_u64(vec_rank(&image->records, address, mark.address), 1) - 1;
         i < image->records.count && image->records.items[i].address < mark.end; i++) {
        struct function_subject *function = &image->functions[i];
        struct mark part = {
            max_u64(mark.address, function->record->address),
            min_u64(mark.end, span_end(function->record->address, function->record->size))};
        if (part.address >= part.end)
            continue;
        part.weight =
            mark.weight * (double)(part.end - part.address) / (double)(mark.end - mark.address);
        function->is.weight += part.weight;
        vec_push(&function->marks, part);
    }
}

void catalog_point_at(const struct image_subject *image, uint64_t address) {
    struct function_subject *function = catalog_function_at(image, address);
    if (function)
        vec_push(&function->points, address);
}

const struct line_record *catalog_line_at(const struct file_subject *file, uint64_t line) {
    size_t rank = vec_rank(&file->lines, line, line);
    return rank && file->lines.items[rank - 1].line == line ? &file->lines.items[rank - 1] : NULL;
}

struct line_branch_slice catalog_branches_at(const struct file_subject *file, uint64_t line) {
    size_t end = vec_rank(&file->branches, line, line), first = end;
    while (first && file->branches.items[first - 1].line == line)
        first--;
    return (struct line_branch_slice){first < end ? file->branches.items + first : NULL,
                                      end - first};
}

size_t catalog_line_count(struct file_subject *file) {
    if (!file->text.size)
        return 0;
    if (!file->line_starts.count) {
        const uint8_t *text = file->text.data;
        vec_push(&file->line_starts, file->text.size - text_file_skip_mark(file->text).size);
        for (size_t at = 0; at < file->text.size; at++)
            if (text[at] == '\n' || at + 1 == file->text.size)
                vec_push(&file->line_starts, at + 1);
    }
    return file->line_starts.count - 1;
}

struct bytes catalog_line_text(struct file_subject *file, uint64_t line) {
    if (!line || line > catalog_line_count(file))
        return (struct bytes){0};
    const size_t *starts = &file->line_starts.items[line - 1];
    return bytes_slice(file->text, starts[0], starts[1] - starts[0]);
}

const struct groups *catalog_groups(struct catalog *catalog, enum record_type type,
                                    const char *event, unsigned keys) {
    struct table_entry *entry =
        table_at(&catalog->groups, (uint64_t)type << 32 | keys, table_key(event));
    if (!entry->pointer) {
        struct groups groups =
            group_by(catalog->profile, group_facts(catalog->profile, type, event), keys);
        entry->pointer = memory_copy(&groups, sizeof groups);
    }
    return entry->pointer;
}

static const void *sum_of_copies(struct catalog *catalog, enum record_type type, const char *event,
                                 const struct ranking *copies) {
    const struct record_layout *layout = record_layout(type);
    void *sum = NULL;
    vec_each (copy, copies) {
        const void *part = catalog_sum_of(catalog, type, event, *copy);
        if (part && !sum) {
            sum = memory_copy(part, layout->size);
            vec_push(&catalog->joined_sums, sum);
        } else if (part) {
            for (const struct field *field = layout->fields;
                 field < layout->fields + layout->field_count; field++)
                if (field->rule == RULE_SUM)
                    *field_number(field, sum) += *field_number(field, part);
        }
    }
    return sum;
}

const void *catalog_sum_of(struct catalog *catalog, enum record_type type, const char *event,
                           const struct subject *subject) {
    if (subject->level == LEVEL_FILE)
        return groups_find(catalog_groups(catalog, type, event, BY_FILE),
                           (struct place){.file = subject->name});
    if (subject->level == LEVEL_IMAGE)
        return groups_find(catalog_groups(catalog, type, event, BY_IMAGE),
                           (struct place){((const struct image_subject *)subject)->record->image});
    const struct ranking *copies = &((const struct function_subject *)subject)->copies;
    if (copies->count)
        return sum_of_copies(catalog, type, event, copies);
    const struct function_record *function = ((const struct function_subject *)subject)->record;
    return groups_find(catalog_groups(catalog, type, event, BY_FUNCTION),
                       (struct place){function->image, .function = function});
}

const void *catalog_sum_of_line(struct catalog *catalog, enum record_type type, const char *event,
                                const struct file_subject *file, uint64_t line) {
    return groups_find(catalog_groups(catalog, type, event, BY_LINE),
                       (struct place){.file = file->is.name, .line = line});
}

void catalog_free(struct catalog *catalog) {
    vec_each (image, &catalog->images) {
        for (size_t i = 0; i < image->records.count; i++) {
            vec_free(&image->functions[i].marks);
            vec_free(&image->functions[i].points);
            vec_free(&image->functions[i].windows);
        }
        free(image->functions);
        vec_free(&image->spans);
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&catalog->files_by_path, entry));) {
        vec_free(&((struct file_subject *)entry->pointer)->line_starts);
        vec_free(&((struct file_subject *)entry->pointer)->outcomes);
    }
    vec_each (joined, &catalog->joined) {
        vec_free(&(*joined)->function.copies);
        free(*joined);
    }
    vec_free(&catalog->joined);
    vec_each (sum, &catalog->joined_sums)
        free(*sum);
    vec_free(&catalog->joined_sums);
    table_free_pointers(&catalog->files_by_path);
    for (struct table_entry *entry = NULL; (entry = table_next(&catalog->groups, entry));)
        groups_free(entry->pointer);
    table_free_pointers(&catalog->groups);
    table_free(&catalog->images_by_identity);
    table_free(&catalog->frames_by_id);
    vec_free(&catalog->images);
    vec_free(&catalog->ranked_images);
    vec_free(&catalog->ranked_files);
    vec_free(&catalog->ranked_functions);
    vec_free(&catalog->function_rows);
}
