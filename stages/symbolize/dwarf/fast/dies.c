#include "stages/symbolize/dwarf/fast/fast.h"
#include "stages/symbolize/dwarf/fast/parts.h"

#define CUT_DIE "a DIE runs past the end of its unit"
#define NO_ABBREVIATION "a DIE has no abbreviation"

static struct cursor unit_from(const struct unit *unit, uint64_t offset) {
    return cursor_over(bytes_slice(unit->file->sections[DEBUG_INFO], offset, unit->end - offset));
}

static inline const struct abbreviation *find(const struct abbreviations *table, uint64_t code) {
    if (code - 1 < table->list.count && table->list.items[code - 1].code == code)
        return &table->list.items[code - 1];
    size_t before = vec_rank(&table->list, code, code);
    return before && table->list.items[before - 1].code == code ? &table->list.items[before - 1]
                                                                : NULL;
}

static inline __attribute__((always_inline)) void take_attributes(struct cursor *rest,
                                                                  const struct abbreviations *table,
                                                                  const struct abbreviation *entry,
                                                                  struct die *die) {
    die->tag = entry->tag;
    die->present = entry->present;
    for (size_t i = entry->first_step, end = i + entry->step_count; i < end; i++) {
        const struct step *step = &table->steps.items[i];
        cursor_take(rest, step->skip);
        die->forms[step->attribute] = step->form;
        die->values[step->attribute] =
            step->encoding ? take_value(rest, step->encoding) : (union form_value){step->constant};
    }
}

bool fast_read_die(struct die_place place, struct die *die, struct reading *reading) {
    const struct abbreviations *table = place.unit->abbreviations;
    if (table->is_declined)
        return reading_decline(reading);
    struct cursor rest = unit_from(place.unit, place.offset);
    const struct abbreviation *entry = find(table, take_uleb(&rest));
    if (!entry)
        return reading_fail(reading, NO_ABBREVIATION);
    die->unit = place.unit;
    die->offset = place.offset;
    take_attributes(&rest, table, entry, die);
    die->has_children = entry->has_children;
    die->end = place.unit->end - rest.left;
    return !rest.overrun || reading_fail(reading, CUT_DIE);
}

/* Passes a DIE that is of no use. Returns its sibling's offset in the unit, if it says; else 0. */
static inline __attribute__((always_inline)) uint64_t pass(struct cursor *rest,
                                                           const struct abbreviations *table,
                                                           const struct abbreviation *entry,
                                                           struct die *scratch) {
    if (entry->size == SIZE_VARIES) {
        take_attributes(rest, table, entry, scratch);
        return die_has(scratch, AT_SIBLING) && scratch->forms[AT_SIBLING] == DW_FORM_ref4
                   ? scratch->values[AT_SIBLING].number
                   : 0;
    }
    struct bytes attributes = cursor_take(rest, entry->size);
    return entry->sibling_at < attributes.size ? load_u32(attributes.data + entry->sibling_at) : 0;
}

void fast_walk(struct unit *unit, die_visitor *visit, void *context, struct reading *reading) {
    const struct abbreviations *table = unit->abbreviations;
    if (table->is_declined) {
        reading_decline(reading);
        return;
    }
    struct cursor rest = unit_from(unit, unit->root);
    struct die die = {unit};
    uint64_t depth = 0, wanted = 0; /* the DIEs deeper than `wanted` are passed */
    do {
        die.offset = unit->end - rest.left;
        uint64_t code = take_uleb(&rest), sibling = 0;
        if (!code) {
            depth -= depth > 0;
            wanted = min_u64(wanted, depth);
            continue;
        }
        const struct abbreviation *entry = find(table, code);
        if (!entry) {
            reading_fail(reading, NO_ABBREVIATION);
            return;
        }
        bool descends = !depth;
        if (entry->may_hold_code && depth && depth <= wanted) {
            take_attributes(&rest, table, entry, &die);
            descends =
                !rest.overrun && visit(context, &die, (unsigned)depth) && depth < MAX_NESTING;
            if (die_has(&die, AT_SIBLING) && die.forms[AT_SIBLING] == DW_FORM_ref4)
                sibling = die.values[AT_SIBLING].number;
        } else {
            sibling = pass(&rest, table, entry, &die);
        }
        if (!entry->has_children)
            continue;
        uint64_t here = unit->end - rest.left - unit->offset;
        if (descends)
            wanted = ++depth;
        else if (sibling > here) /* never back, so that damage cannot make a loop */
            cursor_take(&rest, sibling - here);
        else
            depth++;
    } while (depth && rest.left);
    if (rest.overrun)
        reading_fail(reading, CUT_DIE);
}

/* False if the next DIE has to be read. */
static bool pass_unread(const struct descent *descent, struct die *die) {
    const struct unit *unit = descent->unit;
    struct cursor rest = unit_from(unit, descent->offset);
    const struct abbreviation *entry = find(unit->abbreviations, take_uleb(&rest));
    if (!entry || entry->has_children || entry->tag >= 64 ||
        !(descent->unread_tags >> entry->tag & 1) || entry->size == SIZE_VARIES ||
        entry->size > rest.left)
        return false;
    die->unit = descent->unit;
    die->offset = descent->offset;
    die->end = unit->end - rest.left + entry->size;
    die->tag = entry->tag;
    die->present = die->has_children = 0;
    return true;
}

bool fast_next(struct descent *descent, struct die *die) {
    const struct unit *unit = descent->unit;
    const uint8_t *info = unit->file->sections[DEBUG_INFO].data;
    for (; descent->open && descent->offset < unit->end && !info[descent->offset];
         descent->offset++)
        descent->open--;
    if (!descent->open || descent->offset >= unit->end)
        return false;
    if (!(descent->unread_tags && pass_unread(descent, die)) &&
        !fast_read_die((struct die_place){descent->unit, descent->offset}, die,
                       &(struct reading){0}))
        return false;
    descent->offset = die->end;
    descent->depth = descent->open;
    descent->open += die->has_children;
    return true;
}

void fast_pass_children(struct descent *descent, const struct die *die) {
    const struct unit *unit = descent->unit;
    if (!die->has_children)
        return;
    struct die scratch; /* too large to clear */
    scratch.forms[AT_SIBLING] = 0;
    struct cursor rest = unit_from(unit, descent->offset);
    uint64_t sibling = die_has(die, AT_SIBLING) && die->forms[AT_SIBLING] == DW_FORM_ref4
                           ? die->values[AT_SIBLING].number
                           : 0;
    while (descent->open > descent->depth && rest.left) {
        uint64_t here = unit->end - rest.left - unit->offset;
        bool jumps = sibling > here;
        uint64_t code = jumps ? 0 : take_uleb(&rest);
        const struct abbreviation *entry = code ? find(unit->abbreviations, code) : NULL;
        cursor_take(&rest, jumps ? sibling - here : code && !entry ? rest.left : 0);
        sibling = entry ? pass(&rest, unit->abbreviations, entry, &scratch) : 0;
        if (!entry)
            descent->open--;
        else if (entry->has_children)
            descent->open++;
        else
            sibling = 0;
    }
    descent->offset = unit->end - rest.left;
}
