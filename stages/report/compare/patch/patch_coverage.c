#include "stages/report/compare/patch/patch_coverage.h"

#include "stages/report/model/facts.h"

static void count_file(struct patch_coverage *patch, struct patch_file *file) {
    vec_each (added, &file->change->lines) {
        table_at(&patch->added_lines, table_key(file->match.file), added->number);
        const struct line_record *line = catalog_line_at(file->match.file, added->number);
        if (!line || !line->is_counted)
            continue;
        file->total++;
        if (!line->count)
            vec_push(&file->missed, line);
    }
    patch->total += file->total;
    patch->hit += file->total - file->missed.count;
}

bool patch_coverage_read(struct patch_coverage *patch, const char *path, struct catalog *catalog,
                         struct error *error) {
    if (!unified_diff_read(&patch->diff, path, error))
        return false;
    if (!facts_have_trace(catalog->profile))
        return true;
    struct file_match *matches = matching_find(catalog, &patch->diff);
    for (size_t i = 0; i < patch->diff.files.count; i++) {
        struct patch_file file = {&patch->diff.files.items[i], matches[i],
                                  matches[i].file && matches[i].file->is.coverage->in_scope};
        if (file.counts)
            count_file(patch, &file);
        vec_push(&patch->files, file);
    }
    free(matches);
    return true;
}

void patch_coverage_free(struct patch_coverage *patch) {
    vec_each (file, &patch->files)
        vec_free(&file->missed);
    vec_free(&patch->files);
    table_free(&patch->added_lines);
    unified_diff_free(&patch->diff);
}
