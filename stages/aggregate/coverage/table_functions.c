#include "stages/aggregate/coverage/table_functions.h"

#include "pipeline/base/file.h"

static void witness_entry(struct image_tally *tally, const struct function_tally *function,
                          uint64_t address) {
    const struct source_function_record *record = &function->record;
    struct run_tally *runs = &tally->derivation->runs;
    if (runs->figures && source_tally_file(&tally->sources, record->file)->in_scope)
        source_tally_hit_function(&tally->sources, record, run_tally_at(runs, address));
}

/* The compiler may send the flow past a copy's entry, straight to one of its statements. */
static const struct row_record *statement_that_ran(const struct routine *routine,
                                                   const struct inlined_record *copy) {
    for (size_t i = vec_rank(&routine->rows, address, copy->address - 1); i < routine->rows.count;
         i++) {
        const struct row_record *row = &routine->rows.items[i];
        if (row->address - copy->address >= copy->size)
            break;
        if (row->is_statement && row->size && row->file == copy->file && row->line >= copy->line &&
            routine_count_at(routine, row->address))
            return row;
    }
    return NULL;
}

static void count_inlined(struct image_tally *tally, const struct routine *routine,
                          const struct inlined_record *copy) {
    uint64_t end = span_end(copy->address, copy->size);
    uint64_t executed = spans_executed(&tally->ran, copy->address, end);
    uint64_t entries = copy->entry ? spans_count_at(&tally->ran, copy->entry) : 0;
    if (!*copy->file || !*copy->origin ||
        !(executed || entries ||
          address_set_meets(&tally->traced, copy->address, max_u64(end, copy->address + 1))))
        return;
    struct function_tally *function =
        source_tally_function(&tally->sources, copy->file, copy->origin, copy->name, copy->line);
    function->is_compiled = true;
    function->has_entry |= copy->entry != 0;
    function->record.executed += executed;
    if (routine->function->is_folded) {
        if (executed || entries)
            function->record.unsure = UNSURE_FOLDED;
        return;
    }
    function->record.entries += entries;
    bool is_open = !function->record.ran || tally->derivation->runs.figures;
    const struct row_record *row =
        executed && !entries && is_open ? statement_that_ran(routine, copy) : NULL;
    if (entries || row) {
        function->record.ran = true;
        witness_entry(tally, function, row ? row->address : copy->entry);
    }
}

/* A loop may start at the first instruction, and going round it is no new entry. */
static uint64_t count_entries(const struct routine *routine) {
    uint64_t start = routine->function->address, entries = routine_count_at(routine, start);
    slice_each (edge, routine->edges)
        if (edge->kind == EDGE_JUMP && edge->target == start && edge->target_image == edge->image)
            entries -= min_u64(entries, edge->count);
    return entries;
}

static void count_out_of_line(struct image_tally *tally, struct routine *routine,
                              uint64_t entries) {
    const struct function_record *copy = routine->function;
    bool is_whole = copy->role == ROLE_FUNCTION;
    routine->source =
        source_tally_function(&tally->sources, copy->file, copy->origin, copy->name, copy->line);
    struct source_function_record *function = &routine->source->record;
    /* A symbol has the fuller name of a local C++ function. */
    if (is_whole && !function->out_of_line_copies++) {
        function->name = lookup_source_name(copy->name, copy->origin);
        function->line = copy->line;
    }
    routine->source->is_compiled = true;
    function->executed += routine->figures.executed;
    if (!routine->figures.executed)
        return;
    if (copy->is_folded) {
        function->unsure = UNSURE_FOLDED;
        return;
    }
    function->ran = true;
    function->entries += is_whole ? entries : 0;
    witness_entry(tally, routine->source, max_u64(copy->address, routine->ran.items->address));
}

void table_functions_gather(struct image_tally *tally, struct routine *routine) {
    slice_each (copy, routine->inlined)
        count_inlined(tally, routine, copy);
    const struct function_record *function = routine->function;
    struct coverage_record *figures = &routine->figures;
    bool ran = figures->executed > 0, is_whole = function->role == ROLE_FUNCTION;
    uint64_t entries = count_entries(routine);
    figures->entries = max_u64(entries, ran);
    bool is_data = function->filler.size && !function->instructions;
    if (function->role == ROLE_STUB ||
        !(ran || (!is_data && address_set_meets(&tally->traced, function->address, routine->end))))
        return;
    figures->functions_hit = is_whole && ran;
    figures->functions_total = is_whole;
    if (*function->file) {
        count_out_of_line(tally, routine, entries);
        return;
    }
    if (figures->in_scope && figures->functions_hit)
        run_tally_bare_function(&tally->derivation->runs, function->address, routine->end);
    tally->by_scope[figures->in_scope].functions_hit += figures->functions_hit;
    tally->by_scope[figures->in_scope].functions_total += figures->functions_total;
}

/* An inline function may have run without leaving any code. Symbolize describes such functions
 * only where the text is at hand, and nearly all are in headers. */
static bool may_hold_inline_functions(const struct file_tally *file) {
    const char *dot = strrchr(path_basename(file->path), '.');
    return file->text.text.size && (!dot || (dot[1] != 'c' && dot[1] != 'C'));
}

static void add_definition(struct image_tally *tally, const struct definition_record *definition) {
    bool has_code = definition->fate == FATE_FOLDED;
    bool ran = has_code && spans_count_at(&tally->ran, definition->address);
    bool is_traced =
        has_code ? address_set_has(&tally->traced, definition->address) : !tally->is_filtered;
    if (!*definition->file || !(ran || is_traced))
        return;
    const struct namesake *copy = has_code ? NULL
                                           : namesakes_find(&tally->derivation->namesakes,
                                                            definition->file, definition->line);
    struct function_tally *function = source_tally_function(
        &tally->sources, definition->file, copy ? copy->origin : definition->origin,
        copy ? copy->name : definition->name, definition->line);
    function->has_namesake |= copy != NULL;
    function->is_compiled |= copy || definition->fate != FATE_NO_CODE;
    if (ran)
        function->record.unsure = UNSURE_FOLDED;
}

static void settle_function(const struct image_tally *tally, const struct file_tally *file,
                            struct function_tally *tallied) {
    struct source_function_record *function = &tallied->record;
    if (function->ran || function->unsure)
        return;
    /* Instructions alone may have been hoisted out of a copy that was never entered. */
    if (function->executed && (tally->derivation->has_gaps || !tallied->has_entry))
        function->ran = true;
    else if (function->executed)
        function->unsure = UNSURE_MERGED;
    else if (!tallied->is_compiled && tally->ran.count && may_hold_inline_functions(file))
        function->unsure = UNSURE_NO_CODE;
}

void table_functions_settle(struct image_tally *tally) {
    struct definition_slice definitions =
        profile_match(tally->derivation->profile, definition, 1, tally->image->image);
    slice_each (definition, definitions)
        add_definition(tally, definition);
    source_tally_sort_functions(&tally->sources);
    vec_each (file, &tally->sources.files)
        vec_each (item, &(*file)->functions)
            settle_function(tally, *file, item->function);
}
