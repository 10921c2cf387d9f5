#include "stages/symbolize/types/typing.h"

#include "stages/symbolize/types/atomics.h"
#include "stages/symbolize/types/die_index.h"
#include "stages/symbolize/types/flow.h"
#include "stages/symbolize/types/naming.h"

#include <elf.h>

static void add_relocated(struct typing *typing, const struct section *got,
                          const struct section *relocations) {
    const struct image *image = typing->image;
    for (struct cursor rest = cursor_over(relocations->content); rest.left >= sizeof(Elf64_Rela);) {
        uint64_t place = cursor_u64(&rest), info = cursor_u64(&rest), target = cursor_u64(&rest);
        struct symbol symbol = {0};
        if (place - got->address >= got->size)
            continue;
        if (ELF64_R_TYPE(info) == R_AARCH64_GLOB_DAT && relocations->link < image->sections.count)
            image_symbol_at(image, &image->sections.items[relocations->link], ELF64_R_SYM(info),
                            &symbol);
        bool is_known = ELF64_R_TYPE(info) == R_AARCH64_RELATIVE || symbol.section != SHN_UNDEF;
        table_at(&typing->got, place, 0)->number = is_known ? symbol.address + target : 0;
    }
}

static void read_got(struct typing *typing) {
    const struct section *got = image_section(typing->image, ".got");
    if (!got)
        return;
    for (size_t at = 0; at + sizeof(uint64_t) <= got->content.size; at += sizeof(uint64_t))
        table_at(&typing->got, got->address + at, 0)->number = load_u64(got->content.data + at);
    vec_each (section, &typing->image->sections)
        if (section->type == SHT_RELA && section->flags & SHF_ALLOC)
            add_relocated(typing, got, section);
}

void typing_start(struct typing *typing) {
    pthread_mutex_init(&typing->lock, NULL);
    read_got(typing);
    vec_each (span, typing->accesses)
        vec_push(&typing->wanted, *span);
    atomics_find(typing);
    address_set_join(&typing->wanted);
}

void typing_open(struct typing *typing, struct dwarf_file *file, const struct image *debug) {
    typing->file = file;
    type_units_open(&typing->type_units, file, debug);
}

bool typing_wants(const struct typing *typing, const struct address_set *spans) {
    vec_each (span, spans)
        if (address_set_meets(&typing->wanted, span->start, span->end))
            return true;
    return false;
}

void typing_name_function(struct typing *typing, struct type_reader **reader,
                          struct die_place function) {
    if (!*reader) {
        *reader = memory_zeroed(1, sizeof **reader);
        (*reader)->typing = typing;
    }
    struct die die;
    struct locals locals;
    if (!reader_read_die(*reader, function, &die))
        return;
    locals_read(&locals, *reader, &die);
    flow_follow(&locals, naming_add_access);
    locals_free(&locals);
}

void typing_end_reader(struct type_reader **reader) {
    struct type_reader *ended = *reader;
    if (!ended)
        return;
    pthread_mutex_lock(&ended->typing->lock);
    profile_absorb(&ended->typing->found, &ended->found);
    pthread_mutex_unlock(&ended->typing->lock);
    profile_free(&ended->found);
    types_free(ended);
    for (struct table_entry *entry = NULL; (entry = table_next(&ended->indexes, entry));)
        index_free(entry->pointer);
    table_free(&ended->indexes);
    table_free(&ended->globals);
    free(ended);
    *reader = NULL;
}

/* Several units describe an inline function, and the linker may fold several functions into one. */
static void write_agreed(struct data_access_slice accounts, struct writer *out) {
    const struct data_access_record *last = vec_last(&accounts);
    slice_each (other, accounts) {
        if (*other->type && (other->type != last->type || other->offset != last->offset)) {
            writer_emit(out, data_access, last->image, last->address, .size = last->size,
                        .reason = UNNAMED_PATHS_DIFFER, .helper = last->helper);
            return;
        }
    }
    writer_put_interned(out, RECORD_DATA_ACCESS, last);
}

void typing_finish(struct typing *typing, struct writer *out) {
    struct profile *found = &typing->found;
    profile_merge(found);
    struct data_access_slice all = profile_all(found, data_access);
    for (size_t first = 0; first < all.count;) {
        struct data_access_slice accounts =
            profile_match(found, data_access, 2, typing->identity, all.items[first].address);
        write_agreed(accounts, out);
        first += accounts.count;
    }
    profile_each (type, found, data_type)
        writer_put_interned(out, RECORD_DATA_TYPE, type);
    profile_each (member, found, data_member)
        writer_put_interned(out, RECORD_DATA_MEMBER, member);
    profile_free(found);
    index_free(typing->whole);
    type_units_close(&typing->type_units);
    table_free(&typing->got);
    table_free(&typing->helpers);
    vec_free(&typing->wanted);
    pthread_mutex_destroy(&typing->lock);
}
