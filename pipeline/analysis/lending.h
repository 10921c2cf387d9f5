/* Samples that name a field show where its object starts, and so lend their type to other samples
 * in that object, and to an instruction whose samples all agree. Objects that overlap, unless one
 * is a member of the other, lend nothing. */
#ifndef TRACEMILL_ANALYSIS_LENDING_H
#define TRACEMILL_ANALYSIS_LENDING_H

#include "pipeline/analysis/data_accesses.h"
#include "pipeline/base/table.h"

struct known_object {
    const char *recording;
    uint64_t pid, start, end;
    const struct data_type_record *type; /* NULL if it is in dispute */
};

struct known_objects {
    struct known_object *items;
    size_t count, capacity;
};

struct lending {
    const struct profile *profile;
    struct known_objects by_address; /* apart */
    struct known_objects by_type;
    struct table accesses; /* by image and address: quicker than the profile */
    struct table callers;  /* a helper for atomics, a thread → what all its calls name, or NULL */
    struct table polls;    /* an access → what the known objects say of it; owned */
};

/* The members are those of the DATA_USE record. */
struct data_place {
    const char *type, *field;
    uint64_t layout, offset, size, reason;
    bool is_lent;
    bool is_exact; /* `offset` is the sample's own */
};

/* From the SPE_TOUCH records of a merged profile, which it borrows. One that has only its profile
 * set lends nothing. */
struct lending lending_open(const struct profile *profile);
void lending_close(struct lending *lending);

/* That of an instruction, with any type that was lent to it, or NULL. In a helper for atomics it is
 * that of the thread's sampled calls to the helper, if they agree. A `tid` of NO_ID stands for all
 * threads. */
const struct data_access_record *lending_access(const struct lending *lending, const char *image,
                                                uint64_t address, uint64_t tid);
/* What the instruction alone tells. `access` may be NULL. */
struct data_place lending_own_place(const struct data_access_record *access);
/* The same for one of its samples. */
struct data_place lending_place(const struct lending *lending,
                                const struct data_access_record *access, const char *recording,
                                uint64_t pid, uint64_t address);

struct data_place lending_place_of_touch(const struct lending *lending,
                                         const struct spe_touch_record *touch);

#endif
