/* From a text to its outline, pass by pass. */
#include "pipeline/outline/outline.h"

#include "pipeline/outline/body.h"
#include "pipeline/outline/brackets.h"
#include "pipeline/outline/constants.h"
#include "pipeline/outline/groups.h"
#include "pipeline/outline/language.h"
#include "pipeline/outline/places.h"

/* Keeps every index and position within 32 bits. */
enum { TEXT_SIZE_MAX = 1 << 28 };

bool outline_reads(const char *path) {
    static const char *const endings[] = {"c",   "h",   "cc",  "cpp", "cxx", "c++",  "cp",  "C",
                                          "CPP", "hh",  "hpp", "hxx", "h++", "H",    "inc", "inl",
                                          "ipp", "tcc", "tpp", "txx", "ixx", "cppm", "def"};
    const char *slash = strrchr(path, '/'), *dot = strrchr(slash ? slash : path, '.');
    if (!dot) /* as the standard library's headers are named */
        return strstr(path, "/c++/");
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (!strcmp(dot + 1, endings[i]))
            return true;
    return false;
}

static void add_function(struct graph *graph, struct definition definition) {
    struct outline *outline = graph->outline;
    size_t nodes = outline->nodes.count, lines = outline->lines.count, uses = outline->uses.count;
    graph->edges.count = 0;
    graph->flags = 0;
    graph->depth = 0;
    graph->has_failed = false;
    statements_read_function(graph, definition);
    if (graph->has_failed) {
        outline->nodes.count = nodes;
        outline->lines.count = lines;
        outline->uses.count = uses;
        outline->functions_left_out++;
        return;
    }
    graph_finish(graph, (uint32_t)nodes, lines);
    vec_push(&outline->functions, (struct outline_function){
                                      .name = definition.name,
                                      .line = definition.name_token->line,
                                      .first_node = (uint32_t)nodes,
                                      .node_count = (uint32_t)(outline->nodes.count - nodes),
                                      .is_on_demand = definition.is_on_demand,
                                      .may_be_absent = definition.body->marks & TOKEN_MAY_BE_ABSENT,
                                  });
}

void outline_parse(struct outline *outline, struct bytes text, const struct address_set *compiled) {
    *outline = (struct outline){0};
    if (text.size > TEXT_SIZE_MAX)
        return;
    struct tokens tokens;
    tokens_read(&tokens, text);
    language_guess(&tokens); /* for #ifdef __cplusplus */
    groups_choose(&tokens, compiled);
    language_guess(&tokens);
    language_demote_words(&tokens);
    brackets_pair(&tokens);
    constants_mark(&tokens);
    struct definitions definitions = {.tokens = &tokens};
    definitions_find(&definitions, tokens.all.items + TOKEN_MARGIN,
                     tokens.all.items + tokens.all.count - TOKEN_MARGIN);
    struct graph graph = {.outline = outline, .tokens = &tokens, .definitions = &definitions};
    /* The list grows as functions are found inside others. */
    for (size_t i = 0; i < definitions.all.count; i++)
        add_function(&graph, definitions.all.items[i]);
    outline->functions_left_out += definitions.unclosed;
    places_index(outline);
    vec_free(&graph.edges);
    vec_free(&definitions.all);
    tokens_free(&tokens);
}

void outline_free(struct outline *outline) {
    vec_free(&outline->functions);
    vec_free(&outline->nodes);
    vec_free(&outline->edges);
    vec_free(&outline->lines);
    vec_free(&outline->uses);
    vec_free(&outline->stretches);
}
