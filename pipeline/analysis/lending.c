#include "pipeline/analysis/lending.h"

#include "pipeline/base/divisor.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

/* That many objects are on a grid twice as coarse as their true one once in 2,000 times. */
enum { NEIGHBOURS = 12, MALLOC_ALIGNMENT = 16 };
enum { LEAST_VOTERS = 4 };

static int compare_spaces(const struct known_object *a, const struct known_object *b) {
    int order = compare_u64(table_key(a->recording), table_key(b->recording));
    return order ? order : compare_u64(a->pid, b->pid);
}

static int compare_starts(const void *left, const void *right) {
    const struct known_object *a = left, *b = right;
    int order = compare_spaces(a, b);
    return order ? order : compare_u64(a->start, b->start);
}

static int compare_outer_first(const void *left, const void *right) {
    const struct known_object *a = left, *b = right;
    int order = compare_starts(a, b);
    order = order ? order : compare_u64(b->end, a->end);
    return order ? order : compare_u64(table_key(a->type), table_key(b->type));
}

static int compare_types(const void *left, const void *right) {
    const struct known_object *a = left, *b = right;
    int order = compare_u64(table_key(a->type), table_key(b->type));
    return order ? order : compare_starts(a, b);
}

/* How many sort before `key`, or with it. */
static size_t rank_of(const struct known_objects *objects, const struct known_object *key,
                      int (*compare)(const void *, const void *)) {
    size_t low = 0, high = objects->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(&objects->items[middle], key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_of(const struct data_member_record *member, const char *type) {
    return string_starts_with(member->type, type) &&
           member->type[strlen(type)] == (member->is_array ? '[' : '\0');
}

static bool holds(const struct profile *profile, const struct known_object *outer,
                  const struct known_object *inner) {
    uint64_t offset = inner->start - outer->start;
    if (!outer->type || !inner->type || inner->end > outer->end)
        return false;
    if (!offset && outer->type->name == inner->type->name)
        return true;
    struct data_member_slice members = profile_match(profile, data_member, 1, outer->type->layout);
    slice_each (member, members)
        if (offset - member->offset < (member->is_array ? member->size : 1) &&
            is_of(member, inner->type->name))
            return true;
    return false;
}

static uint64_t helper_key(const struct data_access_record *access) {
    return table_hash(table_key(access->image), access->helper);
}

static void add_caller(struct lending *lending, struct data_access_record *call, uint64_t tid) {
    bool is_first = !table_find(&lending->callers, helper_key(call), tid);
    struct table_entry *entry = table_at(&lending->callers, helper_key(call), tid);
    const struct data_access_record *other = is_first ? call : entry->pointer;
    bool agrees = other && *call->type && other->type == call->type &&
                  other->field == call->field && other->offset == call->offset &&
                  other->is_in_frame == call->is_in_frame;
    entry->pointer = agrees ? call : NULL;
}

static void add_access(struct lending *lending, struct data_access_record *access) {
    if (!data_access_is_call(access)) {
        table_at(&lending->accesses, table_key(access->image), access->address)->pointer = access;
        return;
    }
    struct spe_thread_instruction_slice calls =
        profile_match(lending->profile, spe_thread_instruction, 2, access->image, access->address);
    slice_each (call, calls) {
        add_caller(lending, access, call->tid);
        add_caller(lending, access, NO_ID);
    }
}

const struct data_access_record *lending_access(const struct lending *lending, const char *image,
                                                uint64_t address, uint64_t tid) {
    if (!lending->accesses.count)
        return data_access_at(lending->profile, image, address);
    const struct table_entry *entry = table_find(&lending->accesses, table_key(image), address);
    const struct data_access_record *access = entry ? entry->pointer : NULL;
    entry =
        access && access->helper ? table_find(&lending->callers, helper_key(access), tid) : NULL;
    return entry && entry->pointer ? entry->pointer : access;
}

static const struct data_access_record *access_of(const struct lending *lending,
                                                  const struct spe_touch_record *touch) {
    return lending_access(lending, touch->image, touch->address, touch->tid);
}

/* A vector or a string says less than the structure that it is a member of. */
static bool is_library_member(const struct data_access_record *access) {
    return access && access->layout && access->choices == 1 &&
           data_type_is_of_library(access->type);
}

/* In the source, such an instruction has one type, which DWARF has lost. Others, as those that take
 * a `void *`, serve many. */
static bool has_lost_its_type(const struct data_access_record *access) {
    return access && !access->helper &&
           (access->reason == UNNAMED_NO_VARIABLE || access->reason == UNNAMED_OUTSIDE ||
            access->reason == UNNAMED_INDEX || is_library_member(access));
}

struct loose_touches {
    struct loose_touch {
        const struct spe_touch_record *touch;
        const struct data_access_record *access;
    } * items;
    size_t count, capacity;
};

/* A frame is the memory of one function after another, so it disputes any type. */
static struct known_objects objects_of(const struct lending *lending, struct loose_touches *loose) {
    const struct profile *profile = lending->profile;
    struct known_objects objects = {0};
    profile_each (touch, profile, spe_touch) {
        const struct data_access_record *access = access_of(lending, touch);
        struct known_object object = {touch->recording, touch->pid, touch->start, touch->start + 1};
        if (access && !access->is_in_frame && access->choices == 1 &&
            !data_type_is_of_library(access->type))
            object.type = profile_find(profile, data_type, 1, access->layout);
        if (object.type) {
            object.start -= access->offset;
            object.end = span_end(object.start, object.type->size);
        }
        if (object.type || (access && access->is_in_frame))
            vec_push(&objects, object);
        else if (has_lost_its_type(access))
            vec_push(loose, (struct loose_touch){touch, access});
    }
    vec_sort(&objects, compare_outer_first);
    return objects;
}

struct data_place lending_own_place(const struct data_access_record *access) {
    const char *none = intern("");
    if (!access || !*access->type)
        return (struct data_place){none, none,
                                   .reason = access ? access->reason : UNNAMED_NO_DWARF};
    uint64_t others = access->choices ? (access->choices - 1) * access->stride : 0;
    return (struct data_place){access->type,
                               access->field,
                               access->layout,
                               access->offset,
                               others + access->size,
                               .is_lent = access->helper || access->reason,
                               .is_exact = access->choices == 1};
}

/* `wanted` is the type that the member must have, or NULL. Returns NULL for padding. */
static const char *field_at(const struct profile *profile, uint64_t layout, uint64_t offset,
                            const char *wanted) {
    enum { MOST_ALTERNATIVES = 3 };
    struct data_member_slice members = profile_match(profile, data_member, 1, layout);
    const char *field = NULL;
    unsigned count = 0;
    slice_each (member, members) {
        bool has_own = member < vec_last(&members) && member[1].depth > member->depth;
        if (offset - member->offset >= member->size || has_own || !*member->path ||
            (wanted && !is_of(member, wanted)) || ++count > MOST_ALTERNATIVES + 1)
            continue;
        const char *path = count > MOST_ALTERNATIVES ? "…"
                           : member->is_array        ? intern_format("%s[]", member->path)
                                                     : member->path;
        field = field ? intern_format("%s|%s", field, path) : path;
    }
    return field;
}

/* The known objects of a type around an address may all start on one grid: an array's, or an
 * allocator's. Returns its step, or 0, and sets a point of it. */
static uint64_t grid_around(const struct lending *lending, const struct known_object *key,
                            uint64_t *point) {
    const struct known_objects *all = &lending->by_type;
    size_t rank = rank_of(all, key, compare_types), count = 0;
    uint64_t step = 0, last = 0;
    for (size_t i = rank - min_u64(rank, NEIGHBOURS); i < min_u64(rank + NEIGHBOURS, all->count);
         i++) {
        const struct known_object *object = &all->items[i];
        if (object->type != key->type || compare_spaces(object, key))
            continue;
        *point = count++ ? *point : object->start;
        step = common_divisor(object->start - *point, step);
        last = object->start;
    }
    if (count < NEIGHBOURS)
        return 0;
    return key->start < *point || key->start >= last + key->type->size
               ? common_divisor(step, MALLOC_ALIGNMENT)
               : step;
}

/* Which of an instruction's choices a sample took. False unless just one fits. */
static bool choose(const struct lending *lending, const struct data_access_record *access,
                   struct known_object key, const struct known_object *around, uint64_t *offset) {
    enum { MOST_CHOICES = 1024 };
    key.type = profile_find(lending->profile, data_type, 1, access->layout);
    if (!key.type || !access->stride)
        return false;
    if (around && around->type == key.type) {
        *offset = key.start - around->start;
        return *offset >= access->offset && (*offset - access->offset) % access->stride == 0 &&
               (!access->choices || (*offset - access->offset) / access->stride < access->choices);
    }
    uint64_t point = 0, step = grid_around(lending, &key, &point), fits = 0;
    for (uint64_t i = 0; step && access->choices <= MOST_CHOICES && i < access->choices; i++) {
        uint64_t choice = access->offset + i * access->stride;
        if ((key.start - choice) % step == point % step && !fits++)
            *offset = choice;
    }
    return fits == 1;
}

/* The object that holds `key->start`, even one in dispute, or NULL. */
static const struct known_object *object_around(const struct lending *lending,
                                                const struct known_object *key) {
    size_t rank = rank_of(&lending->by_address, key, compare_starts);
    const struct known_object *around = rank ? &lending->by_address.items[rank - 1] : NULL;
    return around && !compare_spaces(around, key) && key->start < around->end ? around : NULL;
}

struct data_place lending_place(const struct lending *lending,
                                const struct data_access_record *access, const char *recording,
                                uint64_t pid, uint64_t address) {
    struct data_place place = lending_own_place(access);
    bool is_member = is_library_member(access);
    if ((place.layout && place.is_exact && !is_member) || (access && access->is_in_frame))
        return place;
    struct known_object key = {recording, address >> 63 ? NO_ID : pid, address};
    const struct known_object *around = object_around(lending, &key);
    if (around && !around->type)
        around = NULL;
    uint64_t offset = around ? address - around->start : 0;
    if (is_member) {
        key.type = profile_find(lending->profile, data_type, 1, place.layout);
        key.start -= place.offset;
        around = around && holds(lending->profile, around, &key) ? around : NULL;
    } else if (access && place.layout) {
        if (!choose(lending, access, key, around, &offset))
            return place;
        const char *field = strchr(place.field, '|')
                                ? field_at(lending->profile, place.layout, offset, NULL)
                                : NULL;
        return (struct data_place){
            place.type,   field ? field : place.field,       place.layout,    offset,
            access->size, .is_lent = field || place.is_lent, .is_exact = true};
    }
    const char *field = around ? field_at(lending->profile, around->type->layout, offset,
                                          *place.type && !is_member ? place.type : NULL)
                               : NULL;
    return field ? (struct data_place){around->type->name,
                                       field,
                                       around->type->layout,
                                       offset,
                                       access && access->size ? access->size : 1,
                                       .is_lent = true,
                                       .is_exact = true}
                 : place;
}

struct data_place lending_place_of_touch(const struct lending *lending,
                                         const struct spe_touch_record *touch) {
    return lending_place(lending, access_of(lending, touch), touch->recording, touch->pid,
                         touch->start);
}

/* What the known objects that one instruction touched say of it. */
struct poll {
    struct data_access_record access; /* with the place that the first one gave */
    const struct known_object *voters[LEAST_VOTERS];
    size_t count;
    bool is_disputed;
};

static void vote(struct lending *lending, const struct data_access_record *access,
                 const struct spe_touch_record *touch) {
    struct known_object key = {touch->recording, touch->pid, touch->start};
    const struct known_object *around = object_around(lending, &key);
    if (!around)
        return;
    struct table_entry *entry = table_at(&lending->polls, table_key(access), 0);
    struct poll *poll = entry->pointer;
    if (!poll) {
        struct data_place place = lending_place_of_touch(lending, touch);
        entry->pointer = poll = memory_zeroed(1, sizeof *poll);
        poll->access = (struct data_access_record){
            access->image, access->address,      place.type,
            place.layout,  place.field,          place.offset,
            .choices = 1,  .size = access->size, .reason = UNNAMED_NO_VARIABLE};
        poll->is_disputed = !place.is_lent;
    }
    poll->is_disputed |= !around->type || around->type->layout != poll->access.layout ||
                         touch->start - around->start != poll->access.offset;
    bool is_new = poll->count < LEAST_VOTERS;
    for (size_t i = 0; i < poll->count; i++)
        is_new &= poll->voters[i] != around;
    if (is_new)
        poll->voters[poll->count++] = around;
}

static bool is_carried(const struct poll *poll) {
    return poll->count == LEAST_VOTERS && !poll->is_disputed;
}

/* A sample outside the known objects disagrees if no object of the type could start there. */
static void check_grid(const struct lending *lending, struct poll *poll,
                       const struct spe_touch_record *touch) {
    struct known_object key = {touch->recording, touch->pid, touch->start - poll->access.offset,
                               .type = poll->voters[0]->type};
    uint64_t point = 0, step = grid_around(lending, &key, &point);
    poll->is_disputed = step && key.start % step != point % step;
}

static void lend_to_instructions(struct lending *lending, const struct loose_touches *loose) {
    vec_each (each, loose)
        vote(lending, each->access, each->touch);
    vec_each (each, loose) {
        const struct table_entry *entry = table_find(&lending->polls, table_key(each->access), 0);
        if (entry && is_carried(entry->pointer))
            check_grid(lending, entry->pointer, each->touch);
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&lending->polls, entry));) {
        struct poll *poll = entry->pointer;
        if (is_carried(poll))
            add_access(lending, &poll->access);
    }
}

struct lending lending_open(const struct profile *profile) {
    struct lending lending = {profile};
    profile_each (access, profile, data_access)
        add_access(&lending, access);
    struct loose_touches loose = {0};
    struct known_objects all = objects_of(&lending, &loose);
    vec_each (object, &all) {
        struct known_object *last = lending.by_address.count ? vec_last(&lending.by_address) : NULL;
        if (object > all.items && !compare_outer_first(object, object - 1))
            continue;
        if (object->type)
            vec_push(&lending.by_type, *object);
        if (!last || compare_spaces(last, object) || object->start >= last->end) {
            vec_push(&lending.by_address, *object);
        } else if (!holds(profile, last, object)) {
            last->type = holds(profile, object, last) ? object->type : NULL;
            last->end = max_u64(last->end, object->end);
        }
    }
    vec_sort(&lending.by_type, compare_types);
    vec_free(&all);
    lend_to_instructions(&lending, &loose);
    vec_free(&loose);
    return lending;
}

void lending_close(struct lending *lending) {
    vec_free(&lending->by_address);
    vec_free(&lending->by_type);
    table_free(&lending->accesses);
    table_free(&lending->callers);
    table_free_pointers(&lending->polls);
}
