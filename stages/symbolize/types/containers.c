#include "stages/symbolize/types/containers.h"

#include "stages/symbolize/elf/effects.h"

enum { FARTHEST = 16, MOST_VARIABLES = 2000 };

struct neighbours {
    struct neighbour {
        uint64_t distance, size;
    } items[2 * FARTHEST + 1];
    size_t count;
};

/* Goes on while the base keeps its value. */
static void add_neighbours(struct neighbours *found, const struct code_part *part, uint64_t address,
                           const struct transfer *own, bool is_forward) {
    for (unsigned i = !is_forward; i <= FARTHEST; i++) {
        uint64_t at =
            is_forward ? address + (uint64_t)i * A64_WIDTH : address - (uint64_t)i * A64_WIDTH;
        if (at < part->start || at >= part->end)
            return;
        uint32_t word = code_word(part, at);
        struct transfer other;
        bool is_transfer = transfer_decode(word, &other);
        bool is_last = is_transfer
                           ? transfer_writes(&other, own->base)
                           : effects_may_write(word, own->base) ||
                                 (a64_may_branch(word) && !a64_classify(word).is_conditional);
        if (is_transfer && (is_forward || !is_last) && !other.is_literal &&
            other.base == own->base && other.index == own->index)
            found->items[found->count++] =
                (struct neighbour){other.offset - own->offset, other.size};
        if (is_last)
            return;
    }
}

enum fit { FIT_NONE, FIT_LOOSE, FIT_EXACT };

/* It is loose if some access takes a part of a field, or several elements of an array. */
static enum fit fit_of(struct value around, const struct neighbours *neighbours) {
    enum fit fit = FIT_EXACT;
    for (const struct neighbour *each = neighbours->items;
         each < neighbours->items + neighbours->count; each++) {
        struct field_place place = fields_find(
            around.type, value_reach(value_moved(around, each->distance)), each->size, false);
        if (place.reason)
            return FIT_NONE;
        fit = place.leaf || place.is_bit_field ? fit : FIT_LOOSE;
    }
    return fit;
}

struct value container_around(const struct locals *locals, uint64_t address, struct value inner) {
    const struct code_part *part = code_part_at(locals->reader->typing->code, address);
    struct neighbours neighbours = {0};
    struct transfer own;
    if (!part || locals->anywhere.count > MOST_VARIABLES ||
        !transfer_decode(code_word(part, address), &own))
        return inner;
    add_neighbours(&neighbours, part, address, &own, true);
    add_neighbours(&neighbours, part, address, &own, false);
    uint64_t inner_size = type_size(inner.type);
    struct value found = inner;
    enum fit best = FIT_NONE;
    bool has_rival = false;
    struct table tried = {0};
    vec_each (variable, &locals->anywhere) {
        struct type *outer = variable->type;
        if (outer == inner.type || !locals_spans_hold(locals, variable->where, address) ||
            table_at(&tried, table_key(outer), 0)->number++ || type_equals(outer, inner.type))
            continue;
        vec_each (member, type_members(outer)) {
            struct value around = value_moved(inner, member->offset);
            around.type = outer;
            if (member->size < inner_size || around.offset >= type_size(outer) ||
                !fields_hold(member->type, 0, inner.type))
                continue;
            enum fit fit = fit_of(around, &neighbours);
            if (fit > best || (fit && fit == best && value_implies(around, found))) {
                has_rival &= fit == best;
                found = around;
                best = fit;
            } else if (fit && fit == best && !value_implies(found, around)) {
                has_rival = true;
            }
        }
    }
    table_free(&tried);
    return has_rival ? inner : found;
}
