/* Records held in memory, one array for each type, merged by the rules in schema.h.
 * A zeroed profile is empty. Its strings are interned, so they compare by address. */
#ifndef TRACEMILL_STREAM_PROFILE_H
#define TRACEMILL_STREAM_PROFILE_H

#include "pipeline/stream/record.h"
#include "pipeline/stream/writer.h"

struct record_array {
    void *items;
    size_t count, capacity;
    size_t merged; /* the first this many are sorted and distinct */
    size_t sought; /* where among those the next search starts */
};

struct profile {
    struct record_array arrays[RECORD_TYPE_LIMIT];
};

/* Copies the record with its bytes. Earlier records of that type may move. */
void profile_put(struct profile *profile, enum record_type type, const void *fields);
#define profile_add(profile, name, ...)                                                            \
    profile_put(profile, RECORD_TYPE_OF(name), &(struct name##_record){__VA_ARGS__})
/* The same, and quicker, for a record whose strings are all interned, as a reader's are.
 * It may be merged at once. */
void profile_put_interned(struct profile *profile, enum record_type type, const void *fields);
/* Adds to a named counter. Zero adds nothing, so that an unused counter stays absent. */
void profile_count(struct profile *profile, const char *name, uint64_t value);
/* Moves every record of `from` into `profile`. */
void profile_absorb(struct profile *profile, struct profile *from);
/* Sorts each type by its keys, and makes one record of those with equal keys. */
void profile_merge(struct profile *profile);
/* Call after changing a key in place. The type must be merged again before it is searched. */
void profile_touch(struct profile *profile, enum record_type type);
typedef bool record_test(const void *record, void *context);
/* Drops the records that pass the test, which may look at other types. The rest keep their order.
 */
void profile_drop(struct profile *profile, enum record_type type, record_test *test, void *context);
void profile_clear_type(struct profile *profile, enum record_type type);
void profile_write(const struct profile *profile, struct writer *writer);
/* The same, but clears each type once it is written, while the next stage is filling up. */
void profile_drain(struct profile *profile, struct writer *writer);
/* The facts of builds are written first. Another thread may write them from `borrower`, which is
 * not freed, for as long as they stay as they are. */
void profile_lend_builds(const struct profile *profile, struct profile *borrower);
void profile_clear_builds(struct profile *profile);
void profile_free(struct profile *profile);

/* `struct map_slice` and so on: a run of a profile's records. */
#define DECLARE_SLICE(name, NAME, number, class)                                                   \
    struct name##_slice {                                                                          \
        struct name##_record *items;                                                               \
        size_t count;                                                                              \
    };                                                                                             \
    static inline struct name##_slice name##_slice_of(struct record_array array) {                 \
        return (struct name##_slice){array.items, array.count};                                    \
    }
RECORD_TYPES(DECLARE_SLICE)

#define profile_all(profile, name) name##_slice_of((profile)->arrays[RECORD_TYPE_OF(name)])
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declared name */
#define slice_each(item, slice)                                                                    \
    for (__typeof__(&*(slice).items) item = (slice).items,                                         \
                                     item##_end = item ? item + (slice).count : NULL;              \
         item != item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define profile_each(item, profile, name) slice_each (item, profile_all(profile, name))

/* In a merged profile, the records whose first `keys` fields equal those given. */
struct record_array profile_search(const struct profile *profile, enum record_type type,
                                   size_t keys, const void *fields);
#define profile_match(profile, name, keys, ...)                                                    \
    name##_slice_of(                                                                               \
        profile_search(profile, RECORD_TYPE_OF(name), keys, &(struct name##_record){__VA_ARGS__}))
/* The first such record, or NULL. */
#define profile_find(profile, name, keys, ...) profile_match(profile, name, keys, __VA_ARGS__).items

uint64_t profile_counter(const struct profile *profile, const char *name);

#endif
