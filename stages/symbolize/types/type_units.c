#include "stages/symbolize/types/type_units.h"

#include "stages/symbolize/dwarf/fast/fast.h"

void type_units_open(struct type_units *types, struct dwarf_file *file, const struct image *image) {
    file->signatures = &types->signatures;
    for (size_t i = 0; i < COUNT_OF(types->files); i++) {
        struct dwarf_file *own = &types->files[i];
        memcpy(own->sections, file->sections, sizeof own->sections);
        own->signatures = &types->signatures;
        own->choice = i ? UNITS_OF_OLD_TYPES : UNITS_OF_TYPES;
        if (own->choice == UNITS_OF_OLD_TYPES) {
            own->stored[DEBUG_INFO] = debug_section_find(image, ".debug_types");
            own->sections[DEBUG_INFO] = debug_section_load(&own->stored[DEBUG_INFO]);
        }
        struct reading ignored = {0};
        dwarf_file_list_units(own, &ignored);
        fast_open(own, 1);
        vec_each (unit, &own->units) {
            struct die root;
            if (!fast_engine.read_die((struct die_place){unit, unit->root}, &root, &ignored))
                continue;
            unit->str_offsets_base = die_number(&root, AT_STR_OFFSETS_BASE);
            table_at(&types->signatures, unit->signature, 0)->pointer = unit;
        }
    }
}

void type_units_close(struct type_units *types) {
    for (size_t i = 0; i < COUNT_OF(types->files); i++) {
        fast_close(&types->files[i]);
        dwarf_file_free(&types->files[i]);
    }
    table_free(&types->signatures);
}
