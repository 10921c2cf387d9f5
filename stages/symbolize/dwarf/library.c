#include "stages/symbolize/dwarf/library.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/debug_section.h"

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

struct dwarf_access {
    access_interface interface;
    VEC(struct debug_section) sections; /* the first is empty, as in an ELF file */
    bool is_64_bit;
};

static void find_sections(struct dwarf_access *access, const struct image *image) {
    static const char *const names[] = {".debug_info",     ".debug_abbrev", ".debug_line",
                                        ".debug_line_str", ".debug_str",    ".debug_str_offsets",
                                        ".debug_addr",     ".debug_ranges", ".debug_rnglists"};
    vec_push(&access->sections, (struct debug_section){""});
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct debug_section section = debug_section_find(image, names[i]);
        if (section.size)
            vec_push(&access->sections, section);
    }
}

static int describe_section(void *object, section_index index, access_section *out, int *error) {
    (void)error;
    const struct debug_section *section = &((struct dwarf_access *)object)->sections.items[index];
#if NUMBERED_VERSION
    *out = (access_section){.as_name = section->name, .as_type = 1, .as_size = section->size};
#else
    *out = (access_section){.name = section->name, .type = 1, .size = section->size};
#endif
    return DW_DLV_OK;
}

static int load_section(void *object, section_index index, Dwarf_Small **data, int *error) {
    struct dwarf_access *access = object;
    *data = (Dwarf_Small *)debug_section_load(&access->sections.items[index]).data;
    *error = DW_DLE_ZLIB_DATA_ERROR;
    return *data ? DW_DLV_OK : DW_DLV_ERROR;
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
    return ((struct dwarf_access *)object)->is_64_bit ? 8 : 4;
}

static Dwarf_Unsigned section_count(void *object) {
    return ((struct dwarf_access *)object)->sections.count;
}

#if NUMBERED_VERSION
static Dwarf_Unsigned total_size(void *object) {
    Dwarf_Unsigned size = 1;
    vec_each (section, &((struct dwarf_access *)object)->sections)
        size += section->size;
    return size;
}

static const access_methods methods = {describe_section, little_endian, word_size,   word_size,
                                       total_size,       section_count, load_section};
#else
static const access_methods methods = {describe_section, little_endian, word_size,
                                       word_size,        section_count, load_section};
#endif

static void note_damage(Dwarf_Error error, Dwarf_Ptr context) {
    struct dwarf_file *file = context;
    if (!file->damage)
        file->damage = intern(dwarf_errmsg(error));
    if (file->debug)
        dwarf_dealloc_error(file->debug, error);
}

Dwarf_Error dwarf_file_failure;
static struct dwarf_file *open_file;

bool dwarf_file_check(int status) {
    if (status == DW_DLV_ERROR && dwarf_file_failure)
        note_damage(dwarf_file_failure, open_file);
    dwarf_file_failure = NULL;
    return status == DW_DLV_OK;
}

bool dwarf_file_open(struct dwarf_file *file, const struct image *image) {
    struct dwarf_access *access = memory_zeroed(1, sizeof *access);
    *access = (struct dwarf_access){{access, &methods}, .is_64_bit = image->is_64_bit};
    *file = (struct dwarf_file){.access = access};
    open_file = file;
    find_sections(access, image);
    Dwarf_Debug debug = NULL;
    if (dwarf_object_init_b(&access->interface, note_damage, file, DW_GROUPNUMBER_ANY, &debug,
                            NULL) == DW_DLV_OK)
        file->debug = debug;
    else if (!file->damage)
        file->damage = "its sections cannot be read";
    return file->debug;
}

void dwarf_file_close(struct dwarf_file *file) {
    if (file->debug)
#if NUMBERED_VERSION
        dwarf_object_finish(file->debug);
#else
        dwarf_object_finish(file->debug, NULL);
#endif
    vec_each (section, &file->access->sections)
        debug_section_free(section);
    vec_free(&file->access->sections);
    free(file->access);
    open_file = NULL;
}

Dwarf_Die dwarf_file_next_sibling(struct dwarf_file *file, Dwarf_Die die) {
    Dwarf_Die next = NULL;
    return DWARF_TRY(dwarf_siblingof_b, file->debug, die, true, &next) ? next : NULL;
}

Dwarf_Die dwarf_file_next_unit(struct dwarf_file *file) {
    Dwarf_Unsigned length, type_offset, next;
    Dwarf_Half version, address_size, offset_size, extension_size, type;
    Dwarf_Off abbreviations;
    Dwarf_Sig8 signature;
    while (DWARF_TRY(dwarf_next_cu_header_d, file->debug, true, &length, &version, &abbreviations,
                     &address_size, &offset_size, &extension_size, &signature, &type_offset, &next,
                     &type)) {
        Dwarf_Die unit = dwarf_file_next_sibling(file, NULL);
        if (unit)
            return unit;
    }
    return NULL;
}

static void add_old_ranges(struct dwarf_file *file, Dwarf_Die die, Dwarf_Off offset, uint64_t base,
                           struct address_set *spans) {
    Dwarf_Ranges *ranges;
    Dwarf_Signed count;
    Dwarf_Off real_offset;
    Dwarf_Unsigned size;
    if (!DWARF_TRY(dwarf_get_ranges_b, file->debug, offset, die, &real_offset, &ranges, &count,
                   &size))
        return;
    for (const Dwarf_Ranges *range = ranges; range < ranges + count; range++) {
        if (range->dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = range->dwr_addr2;
        else if (range->dwr_type == DW_RANGES_ENTRY)
            vec_push(spans,
                     (struct address_span){base + range->dwr_addr1, base + range->dwr_addr2});
    }
    dwarf_dealloc_ranges(file->debug, ranges, count);
}

static void add_range_list(Dwarf_Attribute attribute, Dwarf_Half form, Dwarf_Unsigned value,
                           struct address_set *spans) {
    Dwarf_Rnglists_Head head;
    Dwarf_Unsigned count, offset, raw_start, raw_end, start, end;
    if (!DWARF_TRY(dwarf_rnglists_get_rle_head, attribute, form, value, &head, &count, &offset))
        return;
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned size, kind;
        Dwarf_Bool unavailable = false;
        if (DWARF_TRY(dwarf_get_rnglists_entry_fields_a, head, i, &size, &kind, &raw_start,
                      &raw_end, &unavailable, &start, &end) &&
            !unavailable && kind != DW_RLE_end_of_list && kind != DW_RLE_base_address &&
            kind != DW_RLE_base_addressx)
            vec_push(spans, (struct address_span){start, end});
    }
    dwarf_dealloc_rnglists_head(head);
}

void dwarf_file_ranges(struct dwarf_file *file, Dwarf_Die die, uint64_t base,
                       struct address_set *spans) {
    Dwarf_Attribute attribute;
    Dwarf_Half form, version, offset_size;
    Dwarf_Unsigned value;
    Dwarf_Addr low, high;
    enum Dwarf_Form_Class class;
    spans->count = 0;
    if (!DWARF_TRY(dwarf_attr, die, DW_AT_ranges, &attribute)) {
        if (DWARF_TRY(dwarf_lowpc, die, &low) &&
            DWARF_TRY(dwarf_highpc_b, die, &high, &form, &class))
            vec_push(spans, (struct address_span){low, class == DW_FORM_CLASS_CONSTANT ? low + high
                                                                                       : high});
        return;
    }
    if (DWARF_TRY(dwarf_whatform, attribute, &form) &&
        dwarf_get_version_of_die(die, &version, &offset_size) == DW_DLV_OK &&
        (form == DW_FORM_sec_offset ? DWARF_TRY(dwarf_global_formref, attribute, &value)
                                    : DWARF_TRY(dwarf_formudata, attribute, &value))) {
        if (version >= 5)
            add_range_list(attribute, form, value, spans);
        else
            add_old_ranges(file, die, value, base, spans);
    }
    dwarf_dealloc_attribute(attribute);
}

struct bytes dwarf_file_line_table(struct dwarf_file *file, Dwarf_Die unit) {
    Dwarf_Attribute attribute;
    Dwarf_Off offset;
    struct bytes table = {0};
    if (!DWARF_TRY(dwarf_attr, unit, DW_AT_stmt_list, &attribute))
        return table;
    if (DWARF_TRY(dwarf_global_formref, attribute, &offset)) {
        vec_each (section, &file->access->sections)
            if (section->name == intern(".debug_line"))
                table = bytes_slice(debug_section_load(section), offset, UINT64_MAX);
    }
    dwarf_dealloc_attribute(attribute);
    return table;
}

const char *dwarf_line_folder(Dwarf_Line_Context table, uint64_t version, uint64_t index) {
    /* DWARF 5 counts from 0, and earlier versions from 1. */
    Dwarf_Signed count = 0, position = (Dwarf_Signed)index - (version < 5);
    const char *name = NULL;
    if (!DWARF_TRY(dwarf_srclines_include_dir_count, table, &count) || position < 0 ||
        position >= count ||
        !DWARF_TRY(dwarf_srclines_include_dir_data, table, (Dwarf_Signed)index, &name))
        return NULL;
    return name;
}
