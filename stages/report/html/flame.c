#include "stages/report/html/flame.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { DEFAULT_MOST_NODES = 2500, MOST_LEVELS = 400, SHADES = 4 };

/* A smaller change in a node's share of the whole is shown as none. */
static const double LEAST_CHANGE = 0.001;

static int compare_descending(const void *left, const void *right) {
    return compare_leading_u64(right, left);
}

/* No callee is wider than its caller, so what is at least this wide is still a tree. Of the nodes
 * that are just this wide, only the first `ties` are drawn. */
static uint64_t least_value(const struct flame *flame, size_t *ties) {
    size_t most = flame->most_nodes ? flame->most_nodes : DEFAULT_MOST_NODES;
    VEC(uint64_t) values = {0};
    vec_each (node, &flame->nodes)
        if (node->depth < MOST_LEVELS)
            vec_push(&values, node->value);
    uint64_t least = 1;
    *ties = SIZE_MAX;
    if (values.count > most) {
        vec_sort(&values, compare_descending);
        least = values.items[most - 1];
        for (*ties = 0; *ties < most && values.items[most - 1 - *ties] == least;)
            ++*ties;
        *ties = least ? *ties : SIZE_MAX;
    }
    vec_free(&values);
    return max_u64(least, 1);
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
    view_text(box, "name", node->name);
    view_text(box, "where", node->where);
    view_number(box, "level", node->depth + 1);
    view_number(box, "value", node->value);
    view_format(box, "start", "%.6g", 100 * (double)start / (double)total);
    view_format(box, "width", "%.4g", 100 * (double)node->value / (double)total);
    if (node->calls)
        view_number(box, "calls", node->calls);
}

cJSON *flame_describe(const struct flame *flame, cJSON *parent, const char *key) {
    size_t ties;
    uint64_t total = 0, least = least_value(flame, &ties);
    vec_each (node, &flame->nodes)
        total += node->depth ? 0 : node->value;
    if (!total)
        return NULL;
    double greatest = LEAST_CHANGE;
    if (flame->baseline_total)
        vec_each (node, &flame->nodes)
            greatest = fmax(greatest, fabs(change_of(flame, node, total)));

    cJSON *graph = view_object(parent, key), *boxes = view_array(graph, "boxes");
    uint64_t starts[MOST_LEVELS + 1] = {0}, levels = 0, left_out = 0;
    vec_each (node, &flame->nodes) {
        if (node->depth >= MOST_LEVELS || node->value < least || (node->value == least && !ties)) {
            left_out += node->value > 0;
            continue;
        }
        ties -= node->value == least;
        uint64_t start = starts[node->depth + 1] = starts[node->depth];
        starts[node->depth] += node->value;
        levels = max_u64(levels, node->depth + 1);
        cJSON *box = view_object(boxes, NULL);
        add_box(node, start, total, box);
        if (flame->baseline_total) {
            view_format(box, "before", "%.4g",
                        100 * (double)node->baseline / (double)flame->baseline_total);
            add_change(change_of(flame, node, total), greatest, box);
        } else {
            add_style(node, box);
        }
    }
    view_number(graph, "total", total);
    view_number(graph, "levels", levels + 1);
    view_number(graph, "left_out", left_out);
    view_text(graph, "unit", flame->unit);
    view_flag(graph, "is_differential", flame->baseline_total);
    return graph;
}
