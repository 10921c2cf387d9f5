/* What the first DIE of a unit says of all of it, and which engine reads it. */
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/symbolize/dwarf/fast/fast.h"
#include "stages/symbolize/dwarf/library/library.h"
#include "stages/symbolize/dwarf/reader.h"

const struct dwarf_engine *units_engine(const struct unit_reader *reader, const struct unit *unit) {
    return reader->uses_library && unit->file == &reader->image->file ? &library_engine
                                                                      : &fast_engine;
}

static void take_root(struct unit *unit, const struct die *root, struct reading *reading) {
    unit->is_readable = true;
    if (root->tag == DW_TAG_partial_unit)
        unit->type = DW_UT_partial;
    if (die_has(root, AT_GNU_DWO_ID))
        unit->dwo_id = die_number(root, AT_GNU_DWO_ID);
    if (unit->type != DW_UT_split_compile) {
        unit->addr_base = die_number(root, AT_ADDR_BASE);
        unit->str_offsets_base = die_number(root, AT_STR_OFFSETS_BASE);
        unit->rnglists_base = die_number(root, AT_RNGLISTS_BASE);
        unit->loclists_base = die_number(root, AT_LOCLISTS_BASE);
        unit->ranges_base = die_number(root, AT_GNU_RANGES_BASE);
        unit->base = die_address(root, AT_LOW_PC, reading);
        unit->has_lines = die_has(root, AT_STMT_LIST);
        unit->stmt_list = die_number(root, AT_STMT_LIST);
    }
    unit->has_code = die_has(root, AT_RANGES) || die_has(root, AT_HIGH_PC);
    unit->language = die_number(root, AT_LANGUAGE);
    unit->name = intern(die_string(root, AT_NAME, reading));
    unit->build_folder = intern(die_string(root, AT_COMP_DIR, reading));
    unit->producer = intern(die_string(root, AT_PRODUCER, reading));
    unit->dwo_name = intern(die_string(root, AT_DWO_NAME, reading));
    unit->is_of_lto = string_starts_with(unit->producer, "GNU GIMPLE");
}

static bool read_root(struct unit_reader *reader, struct unit *unit, struct die *root) {
    return units_engine(reader, unit)
        ->read_die((struct die_place){unit, unit->root}, root, &reader->reading);
}

void units_open(struct unit_reader *reader, struct dwarf_file *file, size_t jobs) {
    dwarf_file_list_units(file, &reader->reading);
    fast_open(file, jobs);
    bool used_library = reader->uses_library;
    vec_each (unit, &file->units) {
        struct die root;
        reader->uses_library = used_library || !fast_reads(unit);
        if (read_root(reader, unit, &root))
            take_root(unit, &root, &reader->reading);
    }
    reader->uses_library = used_library;
}

struct inheritance {
    struct unit_reader *reader;
    VEC(struct unit *) heirs; /* whose own imports are still to be followed */
    struct table seen;
};

static bool bequeath(void *context, const struct die *die, unsigned depth) {
    (void)depth;
    struct inheritance *inheritance = context;
    struct unit *heir = die->tag == DW_TAG_imported_unit
                            ? die_reference(die, AT_IMPORT, &inheritance->reader->reading).unit
                            : NULL;
    if (!heir || heir->type != DW_UT_partial ||
        table_at(&inheritance->seen, table_key(heir), 0)->number++)
        return false;
    heir->language = heir->language ? heir->language : die->unit->language;
    heir->build_folder = *heir->build_folder ? heir->build_folder : die->unit->build_folder;
    vec_push(&inheritance->heirs, heir);
    return false;
}

void units_inherit(struct unit_reader *reader, struct dwarf_file *file) {
    struct inheritance inheritance = {reader};
    bool has_heirs = file->supplement;
    vec_each (unit, &file->units)
        has_heirs |= unit->type == DW_UT_partial;
    vec_each (unit, &file->units) {
        if (has_heirs && unit->type != DW_UT_partial && !unit->is_of_lto)
            vec_push(&inheritance.heirs, unit);
        while (inheritance.heirs.count) {
            struct unit *next = inheritance.heirs.items[--inheritance.heirs.count];
            units_engine(reader, next)->walk(next, bequeath, &inheritance, &reader->reading);
        }
    }
    vec_free(&inheritance.heirs);
    table_free(&inheritance.seen);
}

void units_unload_dies(struct dwarf_file *file) {
    library_close(file);
    file->skips_locations = true;
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        if (i != DEBUG_INFO && !section_has_locations(i))
            continue;
        debug_section_free(&file->stored[i]);
        file->sections[i] = (struct bytes){0};
    }
}

void units_close(struct dwarf_file *file) {
    fast_close(file);
    library_close(file);
    dwarf_file_free(file);
}

struct unit *units_open_split(struct unit_reader *reader, struct dwarf_file *file,
                              const struct unit *skeleton) {
    struct unit *own = NULL;
    file->sections[DEBUG_ADDR] = skeleton->file->sections[DEBUG_ADDR];
    file->sections[DEBUG_RANGES] = skeleton->file->sections[DEBUG_RANGES];
    dwarf_file_list_units(file, &reader->reading);
    fast_open(file, 1);
    vec_each (unit, &file->units) {
        struct die root;
        unit->type = DW_UT_split_compile;
        unit->base = skeleton->base;
        unit->addr_base = skeleton->addr_base;
        unit->ranges_base = skeleton->ranges_base;
        unit->files = skeleton->files;
        if (unit->version >= 5) { /* each table starts after its header */
            unit->str_offsets_base = unit->offset_size == 8 ? 16 : 8;
            unit->rnglists_base = unit->loclists_base = unit->offset_size == 8 ? 20 : 12;
        }
        if (read_root(reader, unit, &root))
            take_root(unit, &root, &reader->reading);
        if (!own && unit->is_readable && unit->dwo_id == skeleton->dwo_id)
            own = unit;
    }
    return own;
}

void units_read_spans(struct unit_reader *reader, const struct die *die) {
    reader->spans.count = 0;
    engine_read_spans(units_engine(reader, die->unit), die, &reader->spans, &reader->reading);
}

void units_read_own_spans(struct unit_reader *reader, struct unit *unit) {
    struct die root;
    bool used_library = reader->uses_library;
    reader->spans.count = 0;
    reader->uses_library |= !fast_reads(unit);
    if (read_root(reader, unit, &root))
        units_read_spans(reader, &root);
    reader->uses_library = used_library;
}
