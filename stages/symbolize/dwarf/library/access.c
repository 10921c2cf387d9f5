#include "stages/symbolize/dwarf/library/access.h"

#include "pipeline/base/intern.h"

/* Only the versions after 20210528, which are numbered from 0.1.0, define this. */
#ifdef DW_LIBDWARF_VERSION_MAJOR
#define NUMBERED_VERSION 1
typedef Dwarf_Obj_Access_Interface_a access_interface;
typedef Dwarf_Obj_Access_Methods_a access_methods;
typedef Dwarf_Obj_Access_Section_a access_section;
typedef Dwarf_Small byte_order;
#else
#define NUMBERED_VERSION 0
typedef Dwarf_Obj_Access_Interface access_interface;
typedef Dwarf_Obj_Access_Methods access_methods;
typedef Dwarf_Obj_Access_Section access_section;
typedef Dwarf_Endianness byte_order;
#define dwarf_dealloc_ranges dwarf_ranges_dealloc
#endif

/* The section index became wider in 0.8.0. */
#if NUMBERED_VERSION && (DW_LIBDWARF_VERSION_MAJOR > 0 || DW_LIBDWARF_VERSION_MINOR >= 8)
typedef Dwarf_Unsigned section_index;
#else
typedef Dwarf_Half section_index;
#endif

struct named_section {
    const char *name;
    struct bytes content;
};

struct dwarf_library {
    access_interface interface;
    VEC(struct named_section) sections; /* the first is empty, as in an ELF file */
    bool is_64_bit;
    Dwarf_Debug debug;
    struct reading *reading;
};

/* libdwarf 20210528 frees memory twice when it refuses one of these headers (DWARF 5, 7.28). */
static bool has_sound_list_headers(struct bytes section) {
    for (struct cursor rest = cursor_over(section); rest.left;) {
        uint8_t offset_size;
        struct cursor table = cursor_contribution(&rest, &offset_size);
        uint64_t version = cursor_u16(&table), address_size = cursor_u8(&table);
        uint64_t segment_selector_size = cursor_u8(&table);
        cursor_take(&table, (uint64_t)cursor_u32(&table) * offset_size);
        if (table.overrun || version != 5 || (address_size != 4 && address_size != 8) ||
            segment_selector_size)
            return false;
    }
    return true;
}

static void find_sections(struct dwarf_library *library, const struct dwarf_file *file) {
    vec_push(&library->sections, (struct named_section){""});
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        if (i == DEBUG_RNGLISTS && !has_sound_list_headers(file->sections[i]))
            reading_fail(library->reading, "a header in .debug_rnglists is invalid");
        else if (file->sections[i].size && !section_has_locations(i))
            vec_push(&library->sections,
                     (struct named_section){dwarf_section_names[i], file->sections[i]});
    }
}

static int describe_section(void *object, section_index index, access_section *out, int *error) {
    (void)error;
    const struct named_section *section = &((struct dwarf_library *)object)->sections.items[index];
#if NUMBERED_VERSION
    *out =
        (access_section){.as_name = section->name, .as_type = 1, .as_size = section->content.size};
#else
    *out = (access_section){.name = section->name, .type = 1, .size = section->content.size};
#endif
    return DW_DLV_OK;
}

static int load_section(void *object, section_index index, Dwarf_Small **data, int *error) {
    (void)error;
    *data = (Dwarf_Small *)((struct dwarf_library *)object)->sections.items[index].content.data;
    return DW_DLV_OK;
}

static byte_order little_endian(void *object) {
    (void)object;
#if NUMBERED_VERSION
    return DW_END_little;
#else
    return DW_OBJECT_LSB;
#endif
}

static Dwarf_Small word_size(void *object) {
    return ((struct dwarf_library *)object)->is_64_bit ? 8 : 4;
}

static Dwarf_Unsigned section_count(void *object) {
    return ((struct dwarf_library *)object)->sections.count;
}

#if NUMBERED_VERSION
static Dwarf_Unsigned total_size(void *object) {
    Dwarf_Unsigned size = 1;
    vec_each (section, &((struct dwarf_library *)object)->sections)
        size += section->content.size;
    return size;
}

static const access_methods methods = {describe_section, little_endian, word_size,   word_size,
                                       total_size,       section_count, load_section};
#else
static const access_methods methods = {describe_section, little_endian, word_size,
                                       word_size,        section_count, load_section};
#endif

static void note_damage(Dwarf_Error error, Dwarf_Ptr context) {
    struct dwarf_library *library = context;
    if (!library->reading->damage)
        library->reading->damage = intern(dwarf_errmsg(error));
    if (library->debug)
        dwarf_dealloc_error(library->debug, error);
}

Dwarf_Error access_failure;
static struct dwarf_library *current;

bool access_check(int status) {
    if (status == DW_DLV_ERROR && access_failure)
        note_damage(access_failure, current);
    access_failure = NULL;
    return status == DW_DLV_OK;
}

Dwarf_Debug access_enter(struct dwarf_file *file, struct reading *reading) {
    if (!file->library) {
        struct dwarf_library *library = file->library = memory_zeroed(1, sizeof *library);
        *library = (struct dwarf_library){
            {library, &methods}, .is_64_bit = file->is_64_bit, .reading = reading};
        find_sections(library, file);
        Dwarf_Debug debug = NULL;
        if (dwarf_object_init_b(&library->interface, note_damage, library, DW_GROUPNUMBER_ANY,
                                &debug, NULL) == DW_DLV_OK)
            library->debug = debug;
    }
    current = file->library;
    current->reading = reading;
    if (!current->debug)
        reading_fail(reading, "its sections cannot be read");
    return current->debug;
}

void access_close(struct dwarf_file *file) {
    struct dwarf_library *library = file->library;
    struct reading ignored = {0};
    if (!library)
        return;
    library->reading = &ignored;
    if (library->debug)
#if NUMBERED_VERSION
        dwarf_object_finish(library->debug);
#else
        dwarf_object_finish(library->debug, NULL);
#endif
    vec_free(&library->sections);
    free(library);
    current = file->library = NULL;
}

bool access_reads_form(unsigned form) {
    return NUMBERED_VERSION || (form != DW_FORM_strx3 && form != DW_FORM_addrx3);
}

void access_old_ranges(Dwarf_Die die, uint64_t offset, uint64_t base, struct address_set *spans) {
    Dwarf_Ranges *ranges;
    Dwarf_Signed count;
    Dwarf_Off real_offset;
    Dwarf_Unsigned size;
    if (!DWARF_TRY(dwarf_get_ranges_b, current->debug, offset, die, &real_offset, &ranges, &count,
                   &size))
        return;
    for (const Dwarf_Ranges *range = ranges; range < ranges + count; range++) {
        if (range->dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = range->dwr_addr2;
        else if (range->dwr_type == DW_RANGES_ENTRY)
            vec_push(spans,
                     (struct address_span){base + range->dwr_addr1, base + range->dwr_addr2});
    }
    dwarf_dealloc_ranges(current->debug, ranges, count);
}

const char *access_line_folder(Dwarf_Line_Context table, uint64_t version, uint64_t index) {
    /* DWARF 5 counts from 0, and earlier versions from 1. */
    Dwarf_Signed count = 0, position = (Dwarf_Signed)index - (version < 5);
    const char *name = NULL;
    if (!DWARF_TRY(dwarf_srclines_include_dir_count, table, &count) || position < 0 ||
        position >= count ||
        !DWARF_TRY(dwarf_srclines_include_dir_data, table, (Dwarf_Signed)index, &name))
        return NULL;
    return name;
}
