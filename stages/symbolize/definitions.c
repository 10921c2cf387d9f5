#include "stages/symbolize/definitions.h"

#include "pipeline/image/names.h"

/* What is left in the image of the function that starts at a line. */
enum { HAS_COPY = 1, IS_INLINED = 2, IS_LISTED = 4, HAS_REMOVED_LINES = 8 };

static uint64_t *traits_at(struct table *starts, const char *file, uint64_t line) {
    return &table_at(starts, table_key(file), line)->number;
}

static void find_starts(struct table *starts, const struct debug_info *debug) {
    vec_each (subprogram, &debug->subprograms)
        *traits_at(starts, subprogram->declared.file, subprogram->declared.line) |= HAS_COPY;
    vec_each (function, &debug->inlined_functions)
        *traits_at(starts, (*function)->declared.file, (*function)->declared.line) |= IS_INLINED;
    vec_each (definition, &debug->definitions)
        *traits_at(starts, definition->declared.file, definition->declared.line) |=
            definition->address ? HAS_COPY : 0;
}

static int compare_lines(const void *left, const void *right) {
    const struct source_line *a = left, *b = right;
    return a->file != b->file ? strcmp(a->file->path, b->file->path)
                              : compare_u64(a->line, b->line);
}

/* The linker also discards the spare copies of an inline function, and the copy of one that was
 * inlined everywhere. A line is taken to be of the last function that starts before it. */
static void keep_lines_of_removed_functions(struct debug_info *debug, struct table *starts) {
    enum { LONGEST_FUNCTION = 10000 };
    vec_sort(&debug->removed_lines, compare_lines);
    struct source_line last = {0};
    bool has_code = false;
    size_t kept = 0;
    vec_each (removed, &debug->removed_lines) {
        if (removed == debug->removed_lines.items || removed->file != last.file) {
            last = (struct source_line){removed->file};
            has_code = false;
        }
        if (removed->line == last.line)
            continue;
        struct table_entry *start = NULL;
        for (uint64_t line = removed->line;
             !start && line > last.line && removed->line - line < LONGEST_FUNCTION; line--)
            start = table_find(starts, table_key(removed->file->path), line);
        if (start) {
            has_code = start->number & (HAS_COPY | IS_INLINED);
            start->number |= has_code ? 0 : HAS_REMOVED_LINES;
        }
        last = *removed;
        if (!has_code)
            debug->removed_lines.items[kept++] = last;
    }
    debug->removed_lines.count = kept;
}

static void keep_definitions_without_code(struct debug_info *debug, struct table *starts,
                                          struct sources *sources) {
    vec_each (definition, &debug->definitions)
        if (definition->fate != FATE_NO_CODE)
            *traits_at(starts, definition->declared.file, definition->declared.line) |= IS_LISTED;
    size_t kept = 0;
    vec_each (definition, &debug->definitions) {
        const struct declaration *declared = &definition->declared;
        uint64_t excluding = definition->fate == FATE_FOLDED    ? 0
                             : definition->fate == FATE_REMOVED ? HAS_COPY
                                                                : HAS_COPY | IS_LISTED;
        uint64_t *traits = traits_at(starts, declared->file, declared->line);
        if (*traits & excluding || !sources_need(sources, declared->file, declared->line))
            continue;
        *traits |= IS_LISTED;
        if (definition->fate == FATE_NO_CODE && *traits & HAS_REMOVED_LINES)
            definition->fate = FATE_REMOVED; /* with the functions that it was inlined into */
        debug->definitions.items[kept++] = *definition;
    }
    debug->definitions.count = kept;
}

void definitions_settle(struct debug_info *debug, struct sources *sources) {
    struct table starts = {0};
    find_starts(&starts, debug);
    keep_lines_of_removed_functions(debug, &starts);
    keep_definitions_without_code(debug, &starts, sources);
    table_free(&starts);
    vec_each (removed, &debug->removed_lines)
        sources_need(sources, removed->file->path, removed->line);
    vec_each (subprogram, &debug->subprograms)
        sources_need(sources, subprogram->declared.file, subprogram->declared.line);
    vec_each (function, &debug->inlined_functions)
        sources_need(sources, (*function)->declared.file, (*function)->declared.line);
    vec_each (copy, &debug->inlined)
        sources_need(sources, copy->call_file, copy->call_line);
}

void definitions_write(const char *identity, const struct debug_info *debug,
                       const struct sources *sources, struct writer *out) {
    vec_each (definition, &debug->definitions) {
        const struct declaration *declared = &definition->declared;
        if (definition->fate != FATE_NO_CODE || !definition->is_inline ||
            sources_at(sources, declared->file)->has_text)
            writer_emit(out, definition, identity, declared->file, declared->line, declared->origin,
                        name_demangle(name_symbol_of(declared->name, declared->origin)),
                        definition->fate, definition->address);
    }
    vec_each (removed, &debug->removed_lines)
        writer_emit(out, removed_line, identity, removed->file->path, removed->line);
}
