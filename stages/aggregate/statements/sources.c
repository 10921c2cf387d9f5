#include "stages/aggregate/statements/sources.h"

#include "pipeline/analysis/lookup.h"

struct named_file {
    struct source_evidence evidence;
    struct bytes text;
    struct address_set compiled; /* the lines that the debug information names */
};

struct naming {
    const struct statement_request *request;
    struct outlined_sources *sources;
    struct named_file *last;
};

static void name_line(struct naming *naming, const char *path, uint64_t line) {
    if (!naming->last || naming->last->evidence.path != path) {
        struct table_entry *entry = table_at(&naming->sources->by_path, table_key(path), 0);
        if (!entry->pointer) {
            const struct statement_request *request = naming->request;
            struct named_file file = {{path},
                                      outline_reads(path) ? request->text_of(request->owner, path)
                                                          : (struct bytes){0}};
            entry->pointer = memory_copy(&file, sizeof file);
            if (file.text.size)
                vec_push(naming->sources, entry->pointer);
        }
        naming->last = entry->pointer;
    }
    if (naming->last->text.size && line && line <= UINT32_MAX)
        address_set_add(&naming->last->compiled, line, line + 1);
}

static void name_lines(struct naming *naming) {
    const struct profile *profile = naming->request->profile;
    const char *image = naming->request->image;
    struct image_code code = lookup_code(profile, image);
    slice_each (row, code.rows)
        name_line(naming, row->file, row->line);
    slice_each (function, code.functions)
        name_line(naming, function->file, function->line);
    slice_each (copy, code.inlined)
        name_line(naming, copy->file, copy->line);
    slice_each (copy, code.inlined)
        name_line(naming, copy->call_file, copy->call_line);
    struct definition_slice definitions = profile_match(profile, definition, 1, image);
    slice_each (definition, definitions)
        name_line(naming, definition->file, definition->line);
    struct removed_line_slice removed = profile_match(profile, removed_line, 1, image);
    slice_each (line, removed)
        name_line(naming, line->file, line->line);
}

static void outline_file(struct named_file *file) {
    struct source_evidence *source = &file->evidence;
    const struct outline *outline = &source->outline;
    address_set_join(&file->compiled);
    outline_parse(&source->outline, file->text, &file->compiled);
    source->nodes = memory_zeroed(outline->nodes.count + 1, sizeof *source->nodes);
    source->edges = memory_zeroed(outline->edges.count + 1, sizeof *source->edges);
    source->functions = memory_zeroed(outline->functions.count + 1, sizeof *source->functions);
    for (size_t i = 0; i < outline->functions.count; i++) {
        const struct outline_function *function = &outline->functions.items[i];
        const struct outline_node *entry = &outline->nodes.items[function->first_node];
        source->functions[i].is_compiled = address_set_meets(
            &file->compiled, entry->start.line, entry[function->node_count - 1].end.line + 1);
    }
    vec_free(&file->compiled);
}

static int compare_paths(const void *left, const void *right) {
    return strcmp((*(struct source_evidence *const *)left)->path,
                  (*(struct source_evidence *const *)right)->path);
}

struct outlined_sources sources_outline(const struct statement_request *request) {
    struct outlined_sources sources = {0};
    if (profile_all(request->profile, source).count)
        name_lines(&(struct naming){request, &sources});
    vec_sort(&sources, compare_paths);
    vec_each (source, &sources)
        outline_file((struct named_file *)*source);
    return sources;
}

void sources_release(struct outlined_sources *sources) {
    vec_each (item, sources) {
        struct source_evidence *source = *item;
        outline_free(&source->outline);
        free(source->nodes);
        free(source->edges);
        free(source->functions);
        vec_free(&source->witnesses);
    }
    vec_free(sources);
    table_free_pointers(&sources->by_path);
}

struct node_ref sources_node_at(const struct outlined_sources *sources, const char *file,
                                uint64_t line, uint64_t column) {
    const struct table_entry *entry = table_find(&sources->by_path, table_key(file), 0);
    struct source_evidence *source = entry ? entry->pointer : NULL;
    uint32_t node =
        source && source->nodes
            ? outline_node_at(&source->outline, (struct position){(uint32_t)line, (uint32_t)column})
            : NO_NODE;
    return node == NO_NODE ? (struct node_ref){0} : (struct node_ref){source, node};
}
