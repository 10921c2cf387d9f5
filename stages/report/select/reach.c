#include "stages/report/select/reach.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/a64.h"
#include "stages/report/select/anchors.h"

/* A name that may lead to the change. */
struct lead {
    const char *word;                 /* as texts have it */
    const char *callee;               /* the function that it stands for; they differ for a macro */
    bool is_changed;                  /* and no mere caller */
    const struct known_text *only_in; /* or NULL */
};

/* A place that names a lead. */
struct call {
    struct site site;
    struct lead lead;
    uint64_t first_line, last_line;
};

/* The search from one change. */
struct search {
    struct reach *reach;
    const struct known_text *changed;
    VEC(struct lead) leads;
    VEC(struct call) calls;
    struct table seen;       /* leads, by word and callee; and routines */
    VEC(struct host *) open; /* hosts that hold the change somewhere in what they inline */
    VEC(const struct known_text *) hiding; /* these define a lead that an unseen macro may call */
};

static struct address_set *code_of(const struct search *search, const struct image_subject *image) {
    return &search->reach->code[image - search->reach->texts->catalog->images.items];
}

static void add_host(const struct search *search, const struct host *host) {
    address_set_add(code_of(search, host->image), host->record->address, host->end);
}

static void add_image(const struct search *search, const struct image_subject *image) {
    address_set_add(code_of(search, image), 0, UINT64_MAX);
}

/* An image names a header only if it kept some of its code. */
static bool may_hold_change(const struct search *search, const struct image_subject *image) {
    const char *path = search->changed->spelling.file->is.name;
    return search->changed->is_included || profile_find(search->reach->texts->catalog->profile,
                                                        image_text, 2, image->record->image, path);
}

static void add_presence(struct search *search, const struct presence *presence, struct site site) {
    struct host *host = presence->host;
    if (anchors_locate(search->reach->texts->catalog->profile, presence, site,
                       code_of(search, host->image)))
        return;
    if (host->own == site.routine || !host->own || !presence->copies || host->record->is_folded)
        add_host(search, host);
    else if (!table_at(&search->seen, table_key(host), 0)->number++)
        vec_push(&search->open, host);
}

static void add_lead(struct search *search, struct lead lead) {
    if (*lead.word && !table_at(&search->seen, table_key(lead.word),
                                table_hash(table_key(lead.callee), table_key(lead.only_in)))
                           ->number++)
        vec_push(&search->leads, lead);
}

static bool is_ever_named(const struct known_texts *texts, const struct routine *routine) {
    const char *name = routine_outline(routine)->name;
    struct mentions mentions = known_mentions(texts, name);
    vec_each (mention, &mentions) {
        const struct routine *user = known_routine_at(mention->text, mention->token->line);
        if (mention->macro || (user ? user != routine : mention->token[1].kind != '('))
            return true;
    }
    return !mentions.count || string_equals(name, "main");
}

static void add_hiding(struct search *search, const struct known_text *text) {
    if (!table_at(&search->seen, table_key(text), 1)->number++)
        vec_push(&search->hiding, text);
}

static void add_names(struct search *search, const struct routine *routine, bool is_changed) {
    if (table_at(&search->seen, table_key(routine), 0)->number++)
        return;
    if (!is_ever_named(search->reach->texts, routine))
        add_hiding(search, routine->text);
    vec_each (function, &routine->text->outline.functions)
        if (function->line >= routine->first_line && function->line <= routine->last_line)
            add_lead(search, (struct lead){function->name, function->name, is_changed});
}

/* Outside functions, C++ may call it to work out a value while compiling. */
static bool is_in_initializer(const struct mention *mention) {
    uint8_t before = mention->token[-1].kind;
    return !string_ends_with(mention->text->spelling.file->is.name, ".c") &&
           mention->token[1].kind == '(' && (before == '=' || before == '(');
}

static void follow_outside(struct search *search, const struct mention *mention, struct lead lead) {
    if (lead.is_changed && is_in_initializer(mention))
        vec_each (image, &search->reach->texts->catalog->images)
            if (may_hold_change(search, image))
                add_image(search, image);
    if (lead.is_changed && mention->text->outline.functions_left_out)
        vec_each (presence, &mention->text->rest.presences)
            add_host(search, presence->host);
}

static void follow_mention(struct search *search, const struct mention *mention, struct lead lead) {
    if (mention->macro) {
        lead.word = mention->macro;
        add_lead(search, lead);
        return;
    }
    if (lead.only_in && lead.only_in != mention->text)
        return;
    struct site site = site_of_token(mention->text, mention->token);
    if (!site.routine) {
        follow_outside(search, mention, lead);
        return;
    }
    const struct outline *outline = &mention->text->outline;
    uint32_t index = outline_node_at(outline, token_position(mention->token));
    const struct outline_node *node = index == NO_NODE ? NULL : &outline->nodes.items[index];
    uint8_t next = mention->token[1].kind;
    bool is_call = next == '(' || (next == '<' && mention->text->spelling.tokens.is_cxx) ||
                   lead.word != lead.callee;
    if (!(is_call || lead.is_changed) ||
        (node && node->kind == NODE_ENTRY &&
         mention->token->line == outline->functions.items[node->function].line &&
         mention->token[-1].kind != '='))
        return;
    vec_push(&search->calls, (struct call){site, lead,
                                           node ? outline->nodes.items[node->statement].start.line
                                                : mention->token->line,
                                           node ? node->end.line : mention->token->line});
    add_names(search, site.routine, false);
}

/* As the source has it: `parse` for `parse.part.0`, `parse@plt` and `json::parse(int)`. */
static const char *plain_name(const struct known_texts *texts, const char *name, const char *file,
                              uint64_t line) {
    const struct routine *routine = known_routine_at(known_text_of(texts, file), line);
    if (routine)
        return routine_outline(routine)->name;
    const char *end = name + strcspn(name, "(<.@["), *start = end;
    while (start > name && start[-1] != ':' && start[-1] != ' ')
        start--;
    return intern_bytes((struct bytes){(const uint8_t *)start, (size_t)(end - start)});
}

static uint64_t *calls_at(struct reach *reach, const struct host *host, const char *file,
                          uint64_t line, const char *name, bool is_inlined) {
    return &table_at(&reach->calls, table_hash(table_key(host), table_key(file)),
                     table_hash(table_key(name), line << 1 | is_inlined))
                ->number;
}

static void list_calls(struct reach *reach, struct host *host) {
    if (host->has_calls_listed)
        return;
    host->has_calls_listed = true;
    struct row_slice rows = host_rows(host);
    for (uint64_t offset = 0; offset < host->record->code.size; offset += A64_WIDTH) {
        uint64_t address = host->record->address + offset, target = host_callee(host, address);
        const struct function_record *callee =
            target ? lookup_function_in(host->image->records, target) : NULL;
        const struct row_record *row = callee ? lookup_row_in(rows, address) : NULL;
        if (row)
            ++*calls_at(reach, host, row->file, row->line,
                        plain_name(reach->texts, callee->name, callee->file, callee->line), false);
    }
    struct inlined_slice copies = host_copies(host);
    slice_each (copy, copies)
        *calls_at(reach, host, copy->call_file, copy->call_line,
                  plain_name(reach->texts, copy->name, copy->file, copy->line), true) +=
            copy->entry != 0;
}

static uint64_t count_calls(struct reach *reach, struct host *host, const struct call *call,
                            bool is_inlined) {
    list_calls(reach, host);
    uint64_t count = 0;
    for (uint64_t line = call->first_line; line <= call->last_line; line++)
        count += *calls_at(reach, host, routine_path(call->site.routine), line, call->lead.callee,
                           is_inlined);
    return count;
}

/* How often the statement of `call` names its callee. Those of one text are listed in order. */
static size_t count_mentions(const struct search *search, const struct call *call) {
    size_t count = 0;
    for (int step = -1; step <= 1; step += 2)
        for (const struct call *other = step < 0 ? call : call + 1;
             other >= search->calls.items && other <= vec_last(&search->calls) &&
             other->site.routine == call->site.routine && other->lead.word == call->lead.word &&
             other->first_line <= call->last_line && other->last_line >= call->first_line;
             other += step)
            count++;
    return count;
}

/* The compiler may have worked a call out, or dropped it, and left nothing of it. */
static void add_vanished(struct search *search) {
    vec_each (call, &search->calls)
        vec_each (presence, &call->site.routine->presences) {
            struct host *host = presence->host;
            if (!may_hold_change(search, host->image))
                continue;
            uint64_t expected = max_u64(presence->copies, 1) * count_mentions(search, call);
            if (count_calls(search->reach, host, call, false) +
                    count_calls(search->reach, host, call, true) <
                expected)
                add_presence(search, presence, call->site);
        }
}

static bool is_named_there(const struct search *search, const struct inlined_record *copy,
                           const char *name) {
    vec_each (call, &search->calls)
        if (call->lead.callee == name && routine_path(call->site.routine) == copy->call_file &&
            call->first_line <= copy->call_line && copy->call_line <= call->last_line)
            return true;
    return false;
}

/* Whether a lead is inlined where no text names it: by a macro, a pointer or an operator. */
static bool has_hidden_call(const struct search *search, const struct host *host,
                            const struct routine *only) {
    const struct known_texts *texts = search->reach->texts;
    struct inlined_slice copies = host_copies(host);
    slice_each (copy, copies) {
        const struct routine *callee =
            known_routine_at(known_text_of(texts, copy->file), copy->line);
        if (callee &&
            (only ? callee == only : table_find(&search->seen, table_key(callee), 0) != NULL) &&
            callee != known_routine_at(known_text_of(texts, copy->call_file), copy->call_line) &&
            !is_named_there(search, copy, routine_outline(callee)->name))
            return true;
    }
    return false;
}

/* The change lies behind the statements of the host's own function that inline a lead. */
static void add_open_host(struct search *search, struct host *host) {
    bool is_placed = false;
    vec_each (presence, &host->own->presences)
        vec_each (call, &search->calls)
            if (presence->host == host && call->site.routine == host->own &&
                (count_calls(search->reach, host, call, true) ||
                 !count_calls(search->reach, host, call, false))) {
                add_presence(search, presence, call->site);
                is_placed = true;
            }
    if (!is_placed || has_hidden_call(search, host, NULL))
        add_host(search, host);
}

/* A header with no code is not at hand. Whatever is called, and is defined nowhere, may be one of
 * its macros, and may stand for a function of `text` wherever the compiler sees both. */
static void follow_unseen_macros(struct search *search, const struct known_text *text) {
    const struct table *names = &search->reach->texts->mentions;
    for (struct table_entry *entry = NULL; (entry = table_next(names, entry));) {
        const struct mentions *mentions = entry->pointer;
        const char *name = table_pointer(entry->first);
        if (!mentions->is_defined)
            add_lead(search,
                     (struct lead){name, name, .only_in = text->is_seen_elsewhere ? NULL : text});
    }
}

/* Each step may add to both lists. */
static void follow_leads(struct search *search) {
    while (search->leads.count || search->hiding.count) {
        if (!search->leads.count) {
            follow_unseen_macros(search, search->hiding.items[--search->hiding.count]);
            continue;
        }
        struct lead lead = search->leads.items[--search->leads.count];
        struct mentions mentions = known_mentions(search->reach->texts, lead.word);
        vec_each (mention, &mentions)
            follow_mention(search, mention, lead);
    }
}

static void finish(struct search *search) {
    follow_leads(search);
    add_vanished(search);
    for (size_t i = 0; i < search->open.count; i++)
        add_open_host(search, search->open.items[i]);
}

static void search_free(struct search *search) {
    vec_free(&search->leads);
    vec_free(&search->calls);
    vec_free(&search->open);
    vec_free(&search->hiding);
    table_free(&search->seen);
}

void reach_add_site(struct reach *reach, struct site site) {
    struct search search = {reach, site.routine->text};
    vec_each (presence, &site.routine->presences)
        add_presence(&search, presence, site);
    add_names(&search, site.routine, true);
    follow_leads(&search);
    /* Where one call is hidden, another may have vanished. */
    vec_each (presence, &site.routine->presences)
        if (has_hidden_call(&search, presence->host, site.routine)) {
            add_image(&search, presence->host->image);
            add_hiding(&search, site.routine->text);
        }
    finish(&search);
    search_free(&search);
}

void reach_add_text(struct reach *reach, struct known_text *text) {
    struct search search = {reach, text};
    vec_each (presence, &text->rest.presences)
        add_host(&search, presence->host);
    vec_each (routine, &text->routines) {
        vec_each (presence, &routine->presences)
            add_host(&search, presence->host);
        add_names(&search, routine, true);
    }
    finish(&search);
    search_free(&search);
}

/* A constructor, a destructor or an operator runs unnamed, and `constexpr` runs in the compiler. */
static bool may_run_unnamed(const struct routine *routine) {
    const struct spelling *spelling = &routine->text->spelling;
    const struct outline_function *function = routine_outline(routine);
    const struct outline_node *entry = &routine->text->outline.nodes.items[function->first_node];
    const struct token *end = spelling_token_at(spelling, entry->end);
    bool has_type = false;
    for (const struct token *at = spelling_token_at(spelling, entry->start); at < end; at++) {
        if (at->kind == T_CONSTEXPR || at->kind == T_OPERATOR || at->kind == '~')
            return true;
        struct word *word = token_is_word(at) ? token_word(&spelling->tokens, at) : NULL;
        if (word && word_name(word) == function->name)
            return at[1].kind != '(' || !(has_type || word->traits & WORD_LOOKS_LIKE_MACRO);
        has_type |= (at->kind == T_TYPE || at->kind == T_NAME) && at[1].kind != T_SCOPE;
    }
    return true;
}

bool reach_is_unknown(const struct known_texts *texts, const struct routine *routine) {
    enum { MOST_VANISHING_NODES = 12 };
    const struct outline_function *function = routine_outline(routine);
    /* The macros of a header with no code are not at hand, and may call it. */
    bool may_vanish_unseen =
        routine->text->is_header && function->node_count <= MOST_VANISHING_NODES;
    return may_vanish_unseen || may_run_unnamed(routine) ||
           (!routine->presences.count && known_mentions(texts, function->name).count < 2);
}

void reach_start(struct reach *reach, struct known_texts *texts) {
    *reach =
        (struct reach){texts, memory_zeroed(texts->catalog->images.count + 1, sizeof *reach->code)};
}

void reach_free(struct reach *reach) {
    for (size_t i = 0; i < reach->texts->catalog->images.count; i++)
        vec_free(&reach->code[i]);
    free(reach->code);
    table_free(&reach->calls);
}
