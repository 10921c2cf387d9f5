#include "stages/symbolize/types/die_index.h"

#include "pipeline/base/intern.h"
#include "stages/symbolize/types/locations.h"

#include <xxhash.h>

/* Of .debug_info. Past it, a look at every unit would take longer than the rest of the report. */
enum { MOST_BYTES_TO_SEARCH = 64 << 20 };

enum key { VARIABLE_BY_ADDRESS, VARIABLE_BY_NAME, FUNCTION_BY_ADDRESS, DEFINITION_BY_NAME };

/* A namespace or a class. Scopes are numbered from 1, and 0 is the unit. */
struct name_scope {
    uint64_t start, end;
    size_t parent; /* the one that its DIE is in */
    size_t outer;  /* the one that it was declared in */
    const char *name;
    uint64_t hash; /* of the whole name */
};

struct indexed {
    struct die_place place;
    uint64_t size;
};

struct die_index {
    struct table numbers; /* enum key, an address or a hash → an entry, from 1 */
    VEC(struct indexed) entries;
    VEC(struct name_scope) scopes; /* of the last unit */
};

static uint64_t hash_name(const char *name, uint64_t outer) {
    return name ? XXH3_64bits_withSeed(name, strlen(name), outer) : outer;
}

static size_t scope_around(const struct die_index *index, uint64_t offset) {
    size_t number = vec_rank(&index->scopes, start, offset - 1);
    while (number && index->scopes.items[number - 1].end <= offset)
        number = index->scopes.items[number - 1].parent;
    return number;
}

static uint64_t hash_of(const struct die_index *index, size_t scope) {
    return scope ? index->scopes.items[scope - 1].hash : 0;
}

static void add(struct die_index *index, enum key key, uint64_t value, const struct die *die) {
    struct table_entry *entry = table_at(&index->numbers, key, value);
    uint64_t size = die_number(die, AT_BYTE_SIZE);
    if (!entry->number) {
        vec_push(&index->entries, (struct indexed){{die->unit, die->offset}, size});
        entry->number = index->entries.count;
    } else if (index->entries.items[entry->number - 1].size != size) {
        index->entries.items[entry->number - 1].place.unit = NULL;
    }
}

static void add_variable(struct die_index *index, const struct die *die, struct reading *reading) {
    struct location location = location_of(die, AT_LOCATION);
    enum attribute name = die_has(die, AT_LINKAGE_NAME) ? AT_LINKAGE_NAME : AT_NAME;
    if (location.base == BASE_IMAGE && !location.is_value && !location.piece)
        add(index, VARIABLE_BY_ADDRESS, location.offset, die);
    else if (die_has(die, AT_DECLARATION) && die_has(die, AT_EXTERNAL))
        add(index, VARIABLE_BY_NAME, hash_name(die_string(die, name, reading), 0), die);
}

static void add_scope(struct die_index *index, const struct die *die, size_t parent,
                      struct type_reader *reader) {
    /* In C, a structure that is defined inside another belongs to the file all the same. */
    struct name_scope scope = {die->offset, UINT64_MAX, parent,
                               unit_is_c(die->unit, false) ? 0 : parent};
    struct die declaration;
    const struct die *named = die;
    if (reader_read_die(reader, die_reference(die, AT_SPECIFICATION, &reader->reading),
                        &declaration)) {
        named = &declaration;
        scope.outer = named->unit == die->unit ? scope_around(index, named->offset) : parent;
    }
    scope.name = die_string(named, AT_NAME, &reader->reading);
    scope.hash = hash_name(scope.name, hash_of(index, scope.outer));
    vec_push(&index->scopes, scope);
    if (scope.name && die_has(die, AT_BYTE_SIZE) && !die_has(die, AT_DECLARATION))
        add(index, DEFINITION_BY_NAME, scope.hash, die);
}

static void add_unit(struct die_index *index, struct unit *unit, struct type_reader *reader) {
    struct die die;
    if (!reader_read_die(reader, (struct die_place){unit, unit->root}, &die))
        return;
    struct open_scope {
        uint64_t depth;
        size_t number;
    };
    VEC(struct open_scope) open = {0};
    index->scopes.count = 0;
    struct descent descent = fast_descend(&die);
    descent.unread_tags =
        ~(1ULL << DW_TAG_namespace | 1ULL << DW_TAG_structure_type | 1ULL << DW_TAG_class_type |
          1ULL << DW_TAG_union_type | 1ULL << DW_TAG_variable | 1ULL << DW_TAG_subprogram);
    while (fast_next(&descent, &die)) {
        for (; open.count && vec_last(&open)->depth >= descent.depth; open.count--)
            index->scopes.items[vec_last(&open)->number - 1].end = die.offset;
        switch (die.tag) {
        case DW_TAG_namespace:
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
            add_scope(index, &die, open.count ? vec_last(&open)->number : 0, reader);
            vec_push(&open, (struct open_scope){descent.depth, index->scopes.count});
            continue;
        case DW_TAG_variable:
            add_variable(index, &die, &reader->reading);
            break;
        case DW_TAG_subprogram:
            if (die_has(&die, AT_INLINE)) /* for its static variables */
                continue;
            if (die_has(&die, AT_LOW_PC))
                add(index, FUNCTION_BY_ADDRESS, die_address(&die, AT_LOW_PC, &reader->reading),
                    &die);
            break;
        default:
            break;
        }
        fast_pass_children(&descent, &die);
    }
    vec_free(&open);
}

static const struct die_index *own_index(struct type_reader *reader, struct unit *unit) {
    struct table_entry *entry = table_at(&reader->indexes, table_key(unit), 0);
    if (!entry->pointer)
        add_unit(entry->pointer = memory_zeroed(1, sizeof(struct die_index)), unit, reader);
    return entry->pointer;
}

static const struct die_index *whole_index(struct type_reader *reader) {
    struct typing *typing = reader->typing;
    pthread_mutex_lock(&typing->lock);
    if (!typing->whole) {
        typing->whole = memory_zeroed(1, sizeof *typing->whole);
        struct dwarf_file *files[] = {typing->file, typing->file->supplement,
                                      &typing->type_units.files[0], &typing->type_units.files[1]};
        for (size_t i = 0; i < COUNT_OF(files); i++)
            if (files[i] && files[i]->sections[DEBUG_INFO].size <= MOST_BYTES_TO_SEARCH)
                vec_each (unit, &files[i]->units)
                    add_unit(typing->whole, unit, reader);
    }
    pthread_mutex_unlock(&typing->lock);
    return typing->whole;
}

static struct die_place find(const struct die_index *index, enum key key, uint64_t value) {
    const struct table_entry *entry = table_find(&index->numbers, key, value);
    return entry ? index->entries.items[entry->number - 1].place : (struct die_place){0};
}

struct die_place index_find_variable(struct type_reader *reader, struct unit *unit,
                                     const struct data_object *symbol) {
    const struct die_index *own = own_index(reader, unit);
    struct die_place place = find(own, VARIABLE_BY_ADDRESS, symbol->address);
    if (!place.unit)
        place = find(own, VARIABLE_BY_NAME, hash_name(symbol->name, 0));
    return place.unit ? place : find(whole_index(reader), VARIABLE_BY_ADDRESS, symbol->address);
}

struct die_place index_find_function(struct type_reader *reader, struct unit *unit,
                                     uint64_t address) {
    return find(own_index(reader, unit), FUNCTION_BY_ADDRESS, address);
}

struct die_place index_find_definition(struct type_reader *reader, struct die_place near,
                                       const char *name) {
    const struct die_index *own = own_index(reader, near.unit);
    uint64_t hash = hash_name(name, hash_of(own, scope_around(own, near.offset)));
    struct die_place place = find(own, DEFINITION_BY_NAME, hash);
    return place.unit ? place : find(whole_index(reader), DEFINITION_BY_NAME, hash);
}

const char *index_qualify(struct type_reader *reader, struct die_place place, const char *name) {
    if (unit_is_c(place.unit, false))
        return intern(name);
    const struct die_index *index = own_index(reader, place.unit);
    size_t number = scope_around(index, place.offset);
    for (unsigned depth = 0; number && depth < MAX_NESTING; depth++) {
        const struct name_scope *scope = &index->scopes.items[number - 1];
        name = scope->name ? intern_format("%s::%s", scope->name, name) : name;
        number = scope->outer;
    }
    return intern(name);
}

void index_free(struct die_index *index) {
    if (!index)
        return;
    table_free(&index->numbers);
    vec_free(&index->entries);
    vec_free(&index->scopes);
    free(index);
}
