#include "stages/report/select/texts.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/report/compare/patch/matching.h"

void spelling_read(struct spelling *spelling, struct file_subject *file) {
    spelling->file = file;
    tokens_read(&spelling->tokens, file->text);
}

struct bytes spelling_of(const struct spelling *spelling, const struct token *token) {
    if (!token->size)
        return (struct bytes){0};
    return (struct bytes){catalog_line_text(spelling->file, token->line).data + token->column - 1,
                          token->size};
}

const struct token *spelling_token_at(const struct spelling *spelling, struct position position) {
    const struct token *low = spelling->tokens.all.items + TOKEN_MARGIN,
                       *high = vec_last(&spelling->tokens.all) + 1 - TOKEN_MARGIN;
    while (low < high) {
        const struct token *middle = low + (high - low) / 2;
        if (middle->line < position.line ||
            (middle->line == position.line && middle->column < position.column))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct known_text *known_text_of(const struct known_texts *texts, const char *path) {
    const struct table_entry *entry = table_find(&texts->by_path, table_key(path), 0);
    return entry ? entry->pointer : NULL;
}

struct routine *known_routine_at(struct known_text *text, uint64_t line) {
    size_t rank = text ? vec_rank(&text->routines, first_line, line) : 0;
    return rank && line <= text->routines.items[rank - 1].last_line
               ? &text->routines.items[rank - 1]
               : NULL;
}

struct mentions known_mentions(const struct known_texts *texts, const char *name) {
    const struct table_entry *entry = table_find(&texts->mentions, table_key(name), 0);
    return entry ? *(struct mentions *)entry->pointer : (struct mentions){0};
}

#define within(type, all, host)                                                                    \
    size_t first =                                                                                 \
               (host)->record->address ? vec_rank(all, address, (host)->record->address - 1) : 0,  \
           end = max_u64(first, vec_rank(all, address, (host)->end - 1));                          \
    return (struct type) {                                                                         \
        first < end ? (all)->items + first : NULL, end - first                                     \
    }

struct row_slice host_rows(const struct host *host) {
    within(row_slice, &host->image->rows, host);
}

struct inlined_slice host_copies(const struct host *host) {
    within(inlined_slice, &host->image->inlined, host);
}

static void note_compiled(const struct known_texts *texts, const char *path, uint64_t line) {
    struct known_text *text = known_text_of(texts, path);
    if (text && line && line <= UINT32_MAX)
        address_set_add(&text->compiled, line, line + 1);
}

static int compare_routines(const void *left_item, const void *right_item) {
    const struct routine *left = left_item, *right = right_item;
    return left->first_line != right->first_line ? compare_u64(left->first_line, right->first_line)
                                                 : compare_u64(left->function, right->function);
}

static void find_routines(struct known_text *text) {
    address_set_join(&text->compiled);
    outline_parse(&text->outline, text->spelling.file->text, &text->compiled);
    text->rest.text = text;
    for (uint32_t i = 0; i < text->outline.functions.count; i++) {
        const struct outline_function *function = &text->outline.functions.items[i];
        const struct outline_node *entry = &text->outline.nodes.items[function->first_node];
        vec_push(&text->routines, (struct routine){text, i, entry->start.line,
                                                   entry[function->node_count - 1].end.line});
    }
    vec_sort(&text->routines, compare_routines);
    size_t kept = 0;
    vec_each (routine, &text->routines) {
        struct routine *last = kept ? &text->routines.items[kept - 1] : NULL;
        if (last && routine->first_line <= last->last_line)
            last->last_line = max_u64(last->last_line, routine->last_line);
        else
            text->routines.items[kept++] = *routine;
    }
    text->routines.count = kept;
}

static void note_include(struct table *included, const struct spelling *spelling,
                         const struct token *directive) {
    const struct token *first = directive + 2, *last = directive + directive->span - 1;
    if (first > last || first->line != last->line || last->column + last->size < first->column + 2)
        return;
    struct bytes quoted = {spelling_of(spelling, first).data,
                           last->column + last->size - first->column};
    table_at(
        included,
        table_key(intern(path_basename(intern_bytes(bytes_slice(quoted, 1, quoted.size - 2))))), 0);
}

static struct mentions *mentions_of(struct known_texts *texts, const char *name) {
    struct table_entry *entry = table_at(&texts->mentions, table_key(name), 0);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct mentions));
    return entry->pointer;
}

static void list_mentions(struct known_texts *texts, struct known_text *text,
                          struct table *included) {
    const struct tokens *tokens = &text->spelling.tokens;
    const char *macro = NULL;
    vec_each (token, &tokens->all) {
        if (token->kind == T_END) {
            macro = NULL;
        } else if (token->kind == T_DIRECTIVE) {
            const struct word *word =
                token_is_word(token + 1) ? token_word(tokens, token + 1) : NULL;
            if (word && word_is(word, "include"))
                note_include(included, &text->spelling, token);
            if (word && word_is(word, "define") && token_is_word(token + 2))
                macro = word_name(token_word(tokens, token + 2));
            if (macro)
                mentions_of(texts, macro)->is_defined = true;
            token += macro ? 2 : token->span;
        } else if (token->kind == T_NAME) {
            struct mentions *mentions = mentions_of(texts, word_name(token_word(tokens, token)));
            vec_push(mentions, (struct mention){text, token, macro});
        }
    }
    vec_each (function, &text->outline.functions)
        mentions_of(texts, function->name)->is_defined = true;
}

/* NULL if the file's text is not known. */
static struct routine *note_presence(const struct known_texts *texts, struct host *host,
                                     const char *path, uint64_t line, bool is_copy) {
    struct known_text *text = known_text_of(texts, path);
    if (!text)
        return NULL;
    struct routine *routine = known_routine_at(text, line);
    routine = routine ? routine : &text->rest;
    if (!routine->presences.count || vec_last(&routine->presences)->host != host)
        vec_push(&routine->presences, (struct presence){host});
    vec_last(&routine->presences)->copies += is_copy;
    return routine;
}

static struct host *host_of(struct known_texts *texts, const struct image_subject *image,
                            const struct function_record *record) {
    struct table_entry *entry = table_at(&texts->hosts, table_key(record), 0);
    if (!entry->pointer)
        entry->pointer =
            memory_copy(&(struct host){image, record, lookup_function_end(image->records, record)},
                        sizeof(struct host));
    return entry->pointer;
}

static void place_code(struct known_texts *texts, const struct image_subject *image) {
    slice_each (record, image->records) {
        struct host *host = host_of(texts, image, record);
        host->own = note_presence(texts, host, record->file, record->line, true);
        struct row_slice rows = host_rows(host);
        slice_each (row, rows)
            note_presence(texts, host, row->file, row->line, false);
        struct inlined_slice copies = host_copies(host);
        slice_each (copy, copies) {
            struct routine *callee =
                note_presence(texts, host, copy->file, copy->line, copy->entry);
            if (callee && copy->call_file != copy->file)
                callee->text->is_seen_elsewhere = true;
            note_presence(texts, host, copy->call_file, copy->call_line, false);
        }
    }
    struct definition_slice definitions =
        profile_match(texts->catalog->profile, definition, 1, image->record->image);
    slice_each (definition, definitions) {
        const struct function_record *record =
            definition->fate == FATE_FOLDED
                ? lookup_function_in(image->records, definition->address)
                : NULL;
        if (record)
            note_presence(texts, host_of(texts, image, record), definition->file, definition->line,
                          false);
    }
}

void known_texts_read(struct known_texts *texts, struct catalog *catalog) {
    *texts = (struct known_texts){catalog};
    const struct profile *profile = catalog->profile;
    profile_each (source, profile, source) {
        if (!outline_reads(source->file) || !source->text.size)
            continue;
        struct known_text *text = memory_zeroed(1, sizeof *text);
        spelling_read(&text->spelling, catalog_file(catalog, source->file));
        table_at(&texts->by_path, table_key(source->file), 0)->pointer = text;
    }
    profile_each (row, profile, row)
        note_compiled(texts, row->file, row->line);
    profile_each (definition, profile, definition)
        note_compiled(texts, definition->file, definition->line);
    struct table included = {0};
    profile_each (source, profile, source) {
        struct known_text *text = known_text_of(texts, source->file);
        if (text) {
            find_routines(text);
            list_mentions(texts, text, &included);
        }
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&texts->by_path, entry));) {
        struct known_text *text = entry->pointer;
        const char *path = table_pointer(entry->first);
        text->is_header = !matching_is_compiled(path);
        text->is_seen_elsewhere = text->is_included =
            text->is_header || table_find(&included, table_key(intern(path_basename(path))), 0);
    }
    table_free(&included);
    vec_each (image, &catalog->images)
        place_code(texts, image);
}

void known_texts_free(struct known_texts *texts) {
    for (struct table_entry *entry = NULL; (entry = table_next(&texts->by_path, entry));) {
        struct known_text *text = entry->pointer;
        vec_each (routine, &text->routines)
            vec_free(&routine->presences);
        vec_free(&text->rest.presences);
        vec_free(&text->routines);
        vec_free(&text->compiled);
        outline_free(&text->outline);
        tokens_free(&text->spelling.tokens);
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&texts->mentions, entry));)
        vec_free((struct mentions *)entry->pointer);
    table_free_pointers(&texts->by_path);
    table_free_pointers(&texts->mentions);
    table_free_pointers(&texts->hosts);
}
