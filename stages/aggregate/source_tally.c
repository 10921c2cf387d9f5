#include "stages/aggregate/source_tally.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

struct line_tally *source_tally_line(struct source_tally *tally, const char *file, uint64_t line) {
    struct table_entry *entry = table_at(&tally->lines, table_key(file), line);
    if (!entry->pointer)
        entry->pointer = memory_copy(
            &(struct line_tally){{file, line},
                                 scoping_counts(&tally->derivation->scoping, tally->image, file)},
            sizeof(struct line_tally));
    return entry->pointer;
}

/* `parse.cold` and `parse(int) [clone .cold]` are copies of `parse`. */
static const char *source_name(const char *name, const char *origin) {
    const char *clone = strstr(name, " [clone ");
    if (clone)
        return intern_format("%.*s", (int)(clone - name), name);
    return string_starts_with(name, origin) && name[strlen(origin)] == '.' ? origin : name;
}

void source_tally_copy(struct source_tally *tally, struct source_function_record copy) {
    struct table_entry *entry =
        table_at(&tally->functions, table_key(copy.file), table_key(copy.origin));
    struct source_function_record *function = entry->pointer;
    if (!function) {
        copy.name = source_name(copy.name, copy.origin);
        copy.in_scope = scoping_counts(&tally->derivation->scoping, tally->image, copy.file);
        entry->pointer = memory_copy(&copy, sizeof copy);
        return;
    }
    /* A symbol has the fuller name of a local C++ function. */
    if (copy.out_of_line_copies && !function->out_of_line_copies) {
        function->name = source_name(copy.name, copy.origin);
        function->line = copy.line;
    }
    function->ran |= copy.ran;
    function->entries += copy.entries;
    function->executed += copy.executed;
    function->out_of_line_copies += copy.out_of_line_copies;
}

void source_tally_finish(struct source_tally *tally, struct coverage_record *by_scope) {
    struct profile *profiles = tally->derivation->by_scope;
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->lines, entry));) {
        const struct line_tally *line = entry->pointer;
        profile_put(&profiles[line->in_scope], RECORD_LINE, &line->line);
        by_scope[line->in_scope].lines_hit += line->line.count > 0;
        by_scope[line->in_scope].lines_total += line->line.is_counted;
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->functions, entry));) {
        struct source_function_record *function = entry->pointer;
        function->entries = max_u64(function->entries, function->ran);
        profile_put(&profiles[function->in_scope], RECORD_SOURCE_FUNCTION, function);
        by_scope[function->in_scope].functions_hit += function->ran;
        by_scope[function->in_scope].functions_total++;
    }
    table_free_pointers(&tally->lines);
    table_free_pointers(&tally->functions);
}
