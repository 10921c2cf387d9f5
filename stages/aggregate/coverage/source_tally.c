#include "stages/aggregate/coverage/source_tally.h"

#include "pipeline/analysis/lookup.h"

enum { BLOCK_LINES = 1024 };

struct file_tally *source_tally_file(struct source_tally *tally, const char *path) {
    struct table_entry *entry = table_at(&tally->files_by_path, table_key(path), 0);
    if (!entry->pointer) {
        static const struct file_exclusions none;
        struct derivation *derivation = tally->derivation;
        bool in_scope = scoping_counts(&derivation->scoping, tally->image, path);
        struct file_tally file = {path, in_scope,
                                  own_text_of(derivation->profile, tally->image->image, path),
                                  in_scope ? exclusions_of(&derivation->exclusions, path) : &none};
        entry->pointer = memory_copy(&file, sizeof file);
        vec_push(&tally->files, entry->pointer);
    }
    return entry->pointer;
}

struct line_tally *source_tally_line(struct source_tally *tally, const char *path,
                                     uint64_t number) {
    size_t slot = tally->lines.count % BLOCK_LINES;
    struct table_entry *entry = table_at(&tally->lines, table_key(path), number);
    if (entry->pointer)
        return entry->pointer;
    if (!slot)
        vec_push(&tally->blocks, memory_resize(NULL, BLOCK_LINES, sizeof(struct line_tally)));
    struct line_tally *line = *vec_last(&tally->blocks) + slot;
    struct file_tally *file = source_tally_file(tally, path);
    uint64_t shown = own_text_shown_line(&file->text, number);
    *line = (struct line_tally){{path, number}, file, .in_scope = file->in_scope};
    line->is_excluded = address_set_has(&file->comments->lines, shown);
    line->has_branches_excluded =
        line->is_excluded || address_set_has(&file->comments->branches, shown);
    vec_push(&file->lines, (struct numbered_line){number, line});
    return entry->pointer = line;
}

struct line_tally *source_tally_find_line(const struct source_tally *tally, const char *path,
                                          uint64_t number) {
    const struct table_entry *entry = table_find(&tally->lines, table_key(path), number);
    return entry ? entry->pointer : NULL;
}

struct function_tally *source_tally_function(struct source_tally *tally, const char *path,
                                             const char *origin, const char *name, uint64_t line) {
    struct table_entry *entry = table_at(&tally->functions, table_key(path), table_key(origin));
    if (!entry->pointer) {
        struct function_tally function = {{path, origin, lookup_source_name(name, origin), line}};
        entry->pointer = memory_copy(&function, sizeof function);
        struct file_tally *file = source_tally_file(tally, path);
        vec_push(&file->functions, (struct numbered_function){line, entry->pointer});
    }
    return entry->pointer;
}

bool source_tally_counts(struct source_tally *tally, const char *file, uint64_t line) {
    const struct file_tally *found = source_tally_file(tally, file);
    return found->in_scope &&
           !address_set_has(&found->comments->lines, own_text_shown_line(&found->text, line));
}

void source_tally_witness(struct source_tally *tally, struct line_tally *line, uint64_t address,
                          enum witness_kind kind) {
    struct run_tally *runs = &tally->derivation->runs;
    if (runs->figures && line->in_scope)
        vec_push(&tally->witnesses, (struct witness){line, run_tally_at(runs, address), kind});
}

static void hit(const struct source_tally *tally, const struct file_tally *file,
                struct covered what, struct bytes runs) {
    what.file = file->path;
    what.line = what.line ? own_text_shown_line(&file->text, what.line) : 0;
    if (file->in_scope)
        run_tally_hit(&tally->derivation->runs, what, runs);
}

void source_tally_hit_line(const struct source_tally *tally, const struct line_tally *line,
                           struct bytes runs) {
    hit(tally, line->file, (struct covered){RECORD_LINE_HITS, .line = line->line.line}, runs);
}

void source_tally_hit_outcome(struct source_tally *tally, const struct outcome_record *outcome,
                              struct bytes runs) {
    hit(tally, source_tally_file(tally, outcome->file),
        (struct covered){RECORD_OUTCOME_HITS, .line = outcome->line, outcome->decision,
                         outcome->way},
        runs);
}

void source_tally_hit_function(struct source_tally *tally,
                               const struct source_function_record *function, struct bytes runs) {
    const struct file_tally *file = source_tally_file(tally, function->file);
    hit(tally, file, (struct covered){RECORD_FUNCTION_HITS, .origin = function->origin}, runs);
    hit(tally, file, (struct covered){RECORD_LINE_HITS, .line = function->line}, runs);
}

void source_tally_sort_functions(struct source_tally *tally) {
    vec_each (file, &tally->files) {
        vec_each (item, &(*file)->functions)
            item->line = item->function->record.line;
        vec_sort(&(*file)->functions, compare_leading_u64);
    }
}

struct address_span source_tally_function_lines(const struct file_tally *file, uint64_t number) {
    size_t rank = vec_rank(&file->functions, line, number);
    return (struct address_span){rank ? file->functions.items[rank - 1].line : 0,
                                 rank < file->functions.count ? file->functions.items[rank].line
                                                              : UINT64_MAX};
}

void source_tally_free(struct source_tally *tally) {
    vec_each (file, &tally->files) {
        own_text_free(&(*file)->text);
        vec_free(&(*file)->lines);
        vec_free(&(*file)->functions);
    }
    vec_each (block, &tally->blocks)
        free(*block);
    vec_free(&tally->blocks);
    vec_free(&tally->files);
    vec_free(&tally->witnesses);
    table_free(&tally->lines);
    table_free_pointers(&tally->files_by_path);
    table_free_pointers(&tally->functions);
}
