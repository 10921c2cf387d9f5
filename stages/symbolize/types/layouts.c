#include "stages/symbolize/types/layouts.h"

#include "pipeline/base/intern.h"

#include <xxhash.h>

/* A type's own members are all kept. Theirs are, level by level, while the whole fits. */
enum { MOST_MEMBERS = 400 };

struct rows {
    struct data_member_record *items;
    size_t count, capacity;
};

/* Returns whether there are members below `deepest`. */
static bool add_members(struct rows *rows, struct type *type, struct data_member_record outer,
                        const char *prefix, uint64_t deepest) {
    bool has_more = false;
    vec_each (member, type_members(type)) {
        if (deepest && rows->count > MOST_MEMBERS)
            break;
        const char *path = member->name ? intern_format("%s%s", prefix, member->name) : intern("");
        struct data_member_record row = {.number = rows->count,
                                         .depth = outer.depth,
                                         .path = path,
                                         .type = type_name(member->type),
                                         .offset = outer.offset + member->offset,
                                         .size = member->size,
                                         .first_bit = member->first_bit,
                                         .bits = member->bits,
                                         .is_array = member->type->kind == TYPE_ARRAY,
                                         .is_base = member->is_base};
        vec_push(rows, row);
        if (member->type->kind != TYPE_STRUCT)
            continue;
        has_more |= row.depth++ == deepest ||
                    add_members(rows, member->type, row,
                                member->name ? intern_format("%s.", path) : prefix, deepest);
    }
    return has_more;
}

static struct rows rows_of(struct type *type) {
    struct rows kept = {0};
    bool has_more = true;
    for (uint64_t deepest = 0; has_more && deepest < DEEPEST_TYPE; deepest++) {
        struct rows rows = {0};
        has_more = add_members(&rows, type, (struct data_member_record){0}, "", deepest);
        if (deepest && rows.count > MOST_MEMBERS) {
            vec_free(&rows);
            break;
        }
        vec_free(&kept);
        kept = rows;
    }
    return kept;
}

static uint64_t hash_more(uint64_t hash, const char *name, uint64_t offset, uint64_t size) {
    return XXH3_64bits_withSeed(name, strlen(name), table_hash(hash + offset, size));
}

uint64_t layout_keep(struct type *type) {
    if (type->kind != TYPE_STRUCT || type->layout)
        return type->layout;
    struct rows rows = rows_of(type);
    uint64_t hash = hash_more(0, type_name(type), 0, type_size(type));
    vec_each (row, &rows)
        hash = hash_more(hash, row->path, row->offset * 8 + row->first_bit, row->size + row->bits);
    type->layout = hash | 1;
    profile_add(&type->reader->found, data_type, type->layout, type_name(type),
                type->tag == DW_TAG_union_type   ? "union"
                : type->tag == DW_TAG_class_type ? "class"
                                                 : "struct",
                type_size(type));
    vec_each (row, &rows) {
        row->layout = type->layout;
        profile_put_interned(&type->reader->found, RECORD_DATA_MEMBER, row);
    }
    vec_free(&rows);
    return type->layout;
}
