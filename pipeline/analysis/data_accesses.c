#include "pipeline/analysis/data_accesses.h"

#include "pipeline/base/intern.h"

const struct data_access_record *data_access_at(const struct profile *profile, const char *image,
                                                uint64_t address) {
    /* Of two profiles, one may have lacked the debug file. Its record sorts first. */
    struct data_access_slice all = profile_match(profile, data_access, 2, image, address);
    return all.count ? vec_last(&all) : NULL;
}

const char *data_field_name(const char *type, const char *field) {
    return !*type ? NULL : *field ? intern_format("%s.%s", type, field) : type;
}
