/* From clean-up, every path hands the exception on. A catch handler, like all other code, has a
 * path that returns or throws. */
#include "stages/aggregate/coverage/cleanup.h"

#include "pipeline/base/text.h"

enum exit { UNWINDS = 1, ESCAPES = 2 };

/* These are the Itanium C++ ABI's, and a PLT entry adds to the name. */
static const struct {
    const char *prefix;
    enum exit exit;
} runtime[] = {
    {"_Unwind_Resume", UNWINDS}, {"__cxa_begin_catch", UNWINDS}, {"__cxa_throw", ESCAPES},
    {"__cxa_rethrow", ESCAPES},  {"__assert_fail", ESCAPES},     {"__stack_chk_fail", ESCAPES},
};

static uint8_t exit_at(const struct cleanup *cleanup, uint64_t address) {
    const struct table_entry *entry = table_find(&cleanup->exits, address, 0);
    return entry ? (uint8_t)entry->number : 0;
}

static bool calls_unwinder(const struct cleanup *cleanup, const struct routine *routine) {
    for (uint64_t at = routine->function->address; routine_has_word(routine, at); at += A64_WIDTH) {
        struct a64_instruction word = routine_instruction(routine, at);
        if (word.is_call && word.flow == A64_DIRECT &&
            exit_at(cleanup, at + (uint64_t)word.displacement) == UNWINDS)
            return true;
    }
    return false;
}

struct cleanup cleanup_start(const struct image_tally *tally) {
    struct cleanup cleanup = {0};
    bool unwinds = false;
    slice_each (function, tally->code.functions)
        for (size_t i = 0; function->name[0] == '_' && i < COUNT_OF(runtime); i++)
            if (string_starts_with(function->name, runtime[i].prefix)) {
                table_at(&cleanup.exits, function->address, 0)->number = runtime[i].exit;
                unwinds |= runtime[i].exit == UNWINDS;
            }
    if (!unwinds) {
        cleanup_free(&cleanup);
        return (struct cleanup){0};
    }
    vec_each (routine, &tally->routines)
        if (routine->function->role == ROLE_PIECE && calls_unwinder(&cleanup, routine))
            table_at(&cleanup.exits, routine->function->address, 1)->number = UNWINDS;
    return cleanup;
}

/* Where a word's paths end, and the words at which they go on: SIZE_MAX for none. */
struct node {
    size_t next[2];
    uint8_t exits;
};

static struct node node_at(const struct cleanup *cleanup, const struct image_tally *tally,
                           const struct routine *routine, size_t index) {
    uint64_t start = routine->function->address, address = start + index * A64_WIDTH;
    struct a64_instruction word = routine_instruction(routine, address);
    uint64_t target = address + (uint64_t)word.displacement;
    struct node node = {{SIZE_MAX, SIZE_MAX}};
    if (word.flow == A64_DIRECT && word.is_call) {
        node.exits = exit_at(cleanup, target);
    } else if (word.flow == A64_DIRECT && routine_has_word(routine, target)) {
        node.next[1] = (target - start) / A64_WIDTH;
    } else if (word.flow == A64_DIRECT) {
        const struct function_record *piece = lookup_function_in(tally->code.functions, target);
        node.exits = piece && table_find(&cleanup->exits, piece->address, 1) ? UNWINDS : ESCAPES;
    } else if (ends_flow(word)) {
        node.exits = ESCAPES;
    }
    if (!ends_flow(word) && !(word.is_call && node.exits) &&
        routine_has_word(routine, address + A64_WIDTH))
        node.next[0] = index + 1;
    return node;
}

/* True if it changed anything. */
static bool spread_exits(struct node *nodes, size_t count) {
    bool has_changed = false;
    for (size_t i = count; i-- > 0;)
        for (size_t way = 0; way < COUNT_OF(nodes->next); way++) {
            size_t next = nodes[i].next[way];
            if (next < count && nodes[next].exits & ~nodes[i].exits) {
                nodes[i].exits |= nodes[next].exits;
                has_changed = true;
            }
        }
    return has_changed;
}

bool *cleanup_words(const struct cleanup *cleanup, const struct image_tally *tally,
                    const struct routine *routine) {
    if (!cleanup->exits.count)
        return NULL;
    VEC(struct node) nodes = {0};
    bool unwinds = false;
    while (routine_has_word(routine, routine->function->address + nodes.count * A64_WIDTH)) {
        struct node node = node_at(cleanup, tally, routine, nodes.count);
        vec_push(&nodes, node);
        unwinds |= node.exits == UNWINDS;
    }
    bool *words = NULL;
    if (unwinds) {
        while (spread_exits(nodes.items, nodes.count))
            continue;
        /* A function that never returns may seem to run on into its clean-up. */
        bool is_told_apart =
            routine->function->role == ROLE_PIECE || nodes.items[0].exits != UNWINDS;
        words = memory_zeroed(nodes.count, sizeof *words);
        for (size_t i = 0; is_told_apart && i < nodes.count; i++)
            words[i] = nodes.items[i].exits == UNWINDS;
    }
    vec_free(&nodes);
    return words;
}

void cleanup_free(struct cleanup *cleanup) {
    table_free(&cleanup->exits);
}
