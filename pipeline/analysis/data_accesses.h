/* What a merged profile says that a sampled instruction loads or stores. */
#ifndef TRACEMILL_ANALYSIS_DATA_ACCESSES_H
#define TRACEMILL_ANALYSIS_DATA_ACCESSES_H

#include "pipeline/stream/profile.h"

/* Such a record tells what the helper touches when it is called from there. */
static inline bool data_access_is_call(const struct data_access_record *access) {
    return access->helper && access->reason != UNNAMED_ATOMIC;
}

/* NULL if symbolize has said nothing of it. */
const struct data_access_record *data_access_at(const struct profile *profile, const char *image,
                                                uint64_t address);
/* "order.price", or the type alone where there is no field; NULL without a type. It is interned. */
const char *data_field_name(const char *type, const char *field);
/* Whether it is one of the C++ library's, whose layout a program cannot change. */
bool data_type_is_of_library(const char *type);

struct unnamed_words {
    const char *key; /* for programs */
    const char *meaning;
};

/* Of any number, even one that this version does not know. */
const struct unnamed_words *data_unnamed_words(uint64_t reason);

/* `access` may be NULL. */
static inline const char *data_access_name(const struct data_access_record *access) {
    return access ? data_field_name(access->type, access->field) : NULL;
}

#endif
