#include "stages/symbolize/refit.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/names.h"
#include "stages/symbolize/line_records.h"

struct refit {
    const struct tiling *tiling;
    struct writer *out;
    struct cursor bare_functions;
    struct debug_info debug; /* only the inlined copies */
    struct table functions;  /* origin, file → the last inlined_function */
    struct demangler demangler;
};

static struct inlined_function *function_of(struct refit *refit,
                                            const struct inlined_record *copy) {
    struct table_entry *known =
        table_at(&refit->functions, table_key(copy->origin), table_key(copy->file));
    struct inlined_function *function = known->pointer;
    if (function && function->declared.line == copy->line && function->shown_name == copy->name)
        return function;
    /* An origin of the form NAME:LINE still has the name that the record lacks or has demangled. */
    const char *colon = name_is_mangled(copy->origin) ? strrchr(copy->origin, ':') : NULL;
    const char *name =
        colon ? intern_format("%.*s", (int)(colon - copy->origin), copy->origin) : copy->name;
    function = known->pointer = memory_zeroed(1, sizeof *function);
    function->declared = (struct declaration){name, copy->origin, copy->file, copy->line};
    function->shown_name = copy->name;
    if (*copy->name)
        demangler_tell(&refit->demangler, name_symbol_of(name, copy->origin), copy->name);
    vec_push(&refit->debug.inlined_functions, function);
    return function;
}

static void take_record(void *context, const struct record *record) {
    struct refit *refit = context;
    if (record->type == RECORD_FUNCTION) {
        functions_write_again(refit->tiling, record->as.function, &refit->bare_functions,
                              refit->out);
        return;
    }
    const struct inlined_record *copy = &record->as.inlined;
    vec_push(&refit->debug.inlined,
             (struct inlined_stretch){.address = copy->address,
                                      .size = (uint32_t)copy->size,
                                      .entry = copy->entry,
                                      .function = function_of(refit, copy),
                                      .call_file = copy->call_file,
                                      .call_line = (uint32_t)copy->call_line,
                                      .call_column = (uint32_t)copy->call_column,
                                      .depth = (uint32_t)copy->depth});
}

void refit_write(struct description_entry *entry, const struct tiling *tiling,
                 const struct sources *sources, struct writer *out) {
    struct refit refit = {tiling, out, cursor_over(text_bytes(&entry->bare_functions))};
    description_replay_except(entry, take_record, &refit, out);
    address_set_join(tiling->touched_functions);
    line_records_write_inlined(&(struct line_records){tiling->identity, &refit.debug, sources,
                                                      &refit.demangler, tiling->touched_functions,
                                                      true},
                               out);
    table_free(&refit.functions);
    demangler_free(&refit.demangler);
    debug_info_free(&refit.debug);
}
