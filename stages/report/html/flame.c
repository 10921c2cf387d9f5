#include "stages/report/html/flame.h"

#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "stages/report/render/short_name.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { DEFAULT_MOST_NODES = 2500, MOST_LEVELS = 400, SHADES = 4 };
/* A frame that is only searched takes a tenth of the bytes of one that is drawn. */
enum { SEARCHED_PER_DRAWN = 5 };

/* A graph must fit on one page, so with long names it has fewer frames. */
enum { BYTES_PER_NODE = 240, FEWEST_NODES = 100 };
/* Where a server forbids inline styles, the widest frames are drawn as SVG. */
enum { PLAIN_LEVELS = 40, PLAIN_ROW_PIXELS = 19, PLAIN_NARROWEST = 50 /* one part in so many */ };

/* A smaller change in a node's share of the whole is shown as none. */
static const double LEAST_CHANGE = 0.001;

static int compare_descending(const void *left, const void *right) {
    return compare_leading_u64(right, left);
}

/* No callee is wider than its caller, so what is at least `least` wide is still a tree. Of the
 * nodes that are just that wide, only the first `ties` pass. */
struct sieve {
    uint64_t least;
    size_t ties, levels;
};

/* Those of the nodes above some level, the widest first. */
struct widths {
    uint64_t *items;
    size_t count, capacity, levels;
};

static struct widths find_widths(const struct flame *flame, size_t levels) {
    struct widths widths = {.levels = levels};
    vec_each (node, &flame->nodes)
        if (node->depth < levels && node->value)
            vec_push(&widths, node->value);
    vec_sort(&widths, compare_descending);
    return widths;
}

static struct sieve find_sieve(const struct widths *widths, size_t most) {
    if (widths->count <= most)
        return (struct sieve){1, SIZE_MAX, widths->levels};
    struct sieve sieve = {widths->items[most - 1], 0, widths->levels};
    while (sieve.ties < most && widths->items[most - 1 - sieve.ties] == sieve.least)
        sieve.ties++;
    return sieve;
}

static bool passes(struct sieve *sieve, const struct flame_node *node) {
    if (node->depth >= sieve->levels || node->value < sieve->least ||
        (node->value == sieve->least && !sieve->ties))
        return false;
    sieve->ties -= node->value == sieve->least;
    return true;
}

static void add_name(const struct flame_node *node, cJSON *item) {
    struct text room = {0};
    view_text(item, "name", short_name(node->name, &room));
    text_free(&room);
}

/* Lists a function once, however many frames it has. */
static uint64_t function_number(struct table *numbers, const struct flame_node *node,
                                cJSON *functions) {
    struct table_entry *entry =
        table_at(numbers, table_key(node->name),
                 table_key(node->callers_link ? node->callers_link : node->code_link));
    if (!entry->number) {
        entry->number = numbers->count;
        cJSON *item = view_object(functions, NULL);
        view_number(item, "number", entry->number);
        add_name(node, item);
        view_text(item, "callers_link", node->callers_link);
        view_text(item, "code_link", node->code_link);
    }
    return entry->number;
}

static double change_of(const struct flame *flame, const struct flame_node *node, uint64_t total) {
    return (double)node->value / (double)total -
           (double)node->baseline / (double)flame->baseline_total;
}

static void add_change(double change, double greatest, cJSON *box) {
    if (fabs(change) < LEAST_CHANGE) {
        view_verbatim(box, "class", "same");
        return;
    }
    view_verbatim(box, "class", change > 0 ? "grew" : "shrank");
    view_format(box, "strength", "%.0f", 25 + 75 * fabs(change) / greatest);
}

static void add_style(const struct flame_node *node, cJSON *box) {
    static const char *const styles[] = {"user", "kernel", "inlined", "thread", "unnamed", "mark"};
    view_format(box, "class", "%s s%u", styles[node->style],
                (unsigned)(XXH3_64bits(node->name, strlen(node->name)) % SHADES));
}

static void add_box(const struct flame_node *node, uint64_t start, uint64_t total, cJSON *box) {
    add_name(node, box);
    view_text(box, "where", node->where);
    view_number(box, "level", node->depth + 1);
    view_number(box, "value", node->value);
    view_format(box, "start", "%.6g", 100 * (double)start / (double)total);
    view_format(box, "width", "%.4g", 100 * (double)node->value / (double)total);
    if (node->calls)
        view_number(box, "calls", node->calls);
}

static void add_plain_box(const struct flame_node *node, const cJSON *box, cJSON *plain) {
    cJSON *item = view_object(plain, NULL);
    view_alias(item, "box", box);
    view_number(item, "top", node->depth * PLAIN_ROW_PIXELS);
    view_text(item, "link", node->callers_link ? node->callers_link : node->code_link);
    view_flag(item, "is_kernel", node->style == FLAME_KERNEL);
}

static cJSON *describe(const struct flame *flame, uint64_t total, struct sieve drawn,
                       struct sieve searched) {
    double greatest = LEAST_CHANGE;
    if (flame->baseline_total)
        vec_each (node, &flame->nodes)
            greatest = fmax(greatest, fabs(change_of(flame, node, total)));

    cJSON *graph = view_object(NULL, NULL), *boxes = view_array(graph, "boxes"),
          *functions = view_array(graph, "functions"), *plain = view_array(graph, "plain");
    struct table numbers = {0};
    struct text undrawn = {0}; /* for each: the boxes before it, its level, function and value */
    uint64_t starts[MOST_LEVELS + 1] = {0}, levels = 0, count = 0, left_out = 0, unsearched = 0,
                                  plain_levels = 0;
    vec_each (node, &flame->nodes) {
        bool is_searched = passes(&searched, node);
        if (!passes(&drawn, node)) {
            left_out += node->value > 0;
            unsearched += node->value && !is_searched;
            if (is_searched)
                text_format(&undrawn, "%" PRIu64 ",%zu,%" PRIu64 ",%" PRIu64 " ", count,
                            node->depth + 1, function_number(&numbers, node, functions),
                            node->value);
            continue;
        }
        count++;
        uint64_t start = starts[node->depth + 1] = starts[node->depth];
        starts[node->depth] += node->value;
        levels = max_u64(levels, node->depth + 1);
        cJSON *box = view_object(boxes, NULL);
        add_box(node, start, total, box);
        view_number(box, "function", function_number(&numbers, node, functions));
        if (flame->baseline_total) {
            view_format(box, "before", "%.4g",
                        100 * (double)node->baseline / (double)flame->baseline_total);
            add_change(change_of(flame, node, total), greatest, box);
        } else {
            add_style(node, box);
        }
        if (node->depth < PLAIN_LEVELS && node->value >= total / PLAIN_NARROWEST) {
            add_plain_box(node, box, plain);
            plain_levels = max_u64(plain_levels, node->depth + 1);
        }
    }
    view_number(graph, "total", total);
    view_number(graph, "levels", levels + 1);
    view_number(graph, "plain_height", plain_levels * PLAIN_ROW_PIXELS);
    view_number(graph, "left_out", left_out);
    view_number(graph, "unsearched", unsearched);
    view_text(graph, "undrawn", text_string(&undrawn));
    text_free(&undrawn);
    table_free(&numbers);
    view_text(graph, "unit", flame->unit);
    view_flag(graph, "is_differential", flame->baseline_total);
    return graph;
}

cJSON *flame_describe(const struct flame *flame, cJSON *parent, const char *key) {
    uint64_t total = 0;
    vec_each (node, &flame->nodes)
        total += node->depth ? 0 : node->value;
    if (!total)
        return NULL;
    struct widths shallow = find_widths(flame, MOST_LEVELS), all = find_widths(flame, SIZE_MAX);
    size_t most = flame->most_nodes ? flame->most_nodes : DEFAULT_MOST_NODES;
    uint64_t room = most * BYTES_PER_NODE;
    cJSON *graph;
    for (;; most = most * 2 / 3) {
        graph = describe(flame, total, find_sieve(&shallow, most),
                         find_sieve(&all, most * SEARCHED_PER_DRAWN));
        if (most <= FEWEST_NODES || view_printed_size(graph) <= room)
            break;
        view_release(graph);
    }
    vec_free(&shallow);
    vec_free(&all);
    return view_alias(parent, key, graph);
}
