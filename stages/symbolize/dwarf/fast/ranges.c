/* Range lists: DWARF 4, 2.17.3, and DWARF 5, 2.17.3 and 7.25. */
#include "stages/symbolize/dwarf/fast/parts.h"

static bool read_old_list(const struct unit *unit, uint64_t offset, struct address_set *spans) {
    struct cursor list = section_from(unit->file, DEBUG_RANGES, offset);
    uint64_t base = unit->base, largest = UINT64_MAX >> (64 - 8 * unit->address_size);
    for (;;) {
        uint64_t start = cursor_number(&list, unit->address_size);
        uint64_t end = cursor_number(&list, unit->address_size);
        if (list.overrun || (!start && !end))
            return !list.overrun;
        if (start == largest)
            base = end;
        else
            vec_push(spans, (struct address_span){base + start, base + end});
    }
}

static bool read_list(const struct unit *unit, uint64_t offset, struct address_set *spans,
                      struct reading *reading) {
    struct cursor list = section_from(unit->file, DEBUG_RNGLISTS, offset);
    for (uint64_t base = unit->base, start, end;;) {
        uint8_t kind = cursor_u8(&list);
        switch (kind) {
        case DW_RLE_offset_pair:
            start = base + take_uleb(&list);
            end = base + take_uleb(&list);
            break;
        case DW_RLE_base_address:
            base = cursor_number(&list, unit->address_size);
            continue;
        case DW_RLE_base_addressx:
            base = unit_address(unit, take_uleb(&list), reading);
            continue;
        case DW_RLE_startx_endx:
        case DW_RLE_startx_length:
            start = unit_address(unit, take_uleb(&list), reading);
            end = take_uleb(&list);
            end = kind == DW_RLE_startx_endx ? unit_address(unit, end, reading) : start + end;
            break;
        case DW_RLE_start_end:
        case DW_RLE_start_length:
            start = cursor_number(&list, unit->address_size);
            end = kind == DW_RLE_start_end ? cursor_number(&list, unit->address_size)
                                           : start + take_uleb(&list);
            break;
        default:
            return kind == DW_RLE_end_of_list && !list.overrun;
        }
        if (!list.overrun)
            vec_push(spans, (struct address_span){start, end});
    }
}

void fast_read_ranges(const struct die *die, struct address_set *spans, struct reading *reading) {
    const struct unit *unit = die->unit;
    uint64_t offset = die_number(die, AT_RANGES);
    if (die->forms[AT_RANGES] == DW_FORM_rnglistx)
        offset = unit_table_entry(unit, DEBUG_RNGLISTS, unit->rnglists_base, offset, &offset)
                     ? unit->rnglists_base + offset
                     : UINT64_MAX;
    else if (unit->type == DW_UT_split_compile)
        offset += unit->ranges_base;
    if (!(unit->version >= 5 ? read_list(unit, offset, spans, reading)
                             : read_old_list(unit, offset, spans)))
        reading_fail(reading, "a range list is invalid");
}
