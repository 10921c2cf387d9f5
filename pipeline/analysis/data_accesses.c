#include "pipeline/analysis/data_accesses.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

const struct data_access_record *data_access_at(const struct profile *profile, const char *image,
                                                uint64_t address) {
    /* Of two profiles, one may have lacked the debug file. Its record sorts first. */
    struct data_access_slice all = profile_match(profile, data_access, 2, image, address);
    return all.count && !data_access_is_call(vec_last(&all)) ? vec_last(&all) : NULL;
}

const char *data_field_name(const char *type, const char *field) {
    return !*type ? NULL : *field ? intern_format("%s.%s", type, field) : type;
}

bool data_type_is_of_library(const char *type) {
    return string_starts_with(type, "std::") || string_starts_with(type, "__gnu_cxx::");
}

const struct unnamed_words *data_unnamed_words(uint64_t reason) {
    static const struct unnamed_words words[UNNAMED_REASONS] = {
        [UNNAMED_NOT] = {"unknown", "The profile does not say why"},
        [UNNAMED_NO_DWARF] = {"no-dwarf", "The code has no debug information at hand"},
        [UNNAMED_NO_VARIABLE] = {"no-variable", "No variable with a type leads to the address"},
        [UNNAMED_UNTYPED] = {"untyped", "The address comes from a void pointer or an integer"},
        [UNNAMED_PATHS_DIFFER] = {"paths-differ", "Pointers to different types reach the code"},
        [UNNAMED_OUTSIDE] = {"outside-type", "The offset is in no field of the pointer's type"},
        [UNNAMED_INDEX] = {"unknown-index", "A variable offset fits no array of the type"},
        [UNNAMED_INCOMPLETE] = {"incomplete-type", "The type is only declared"},
        [UNNAMED_STACK] = {"stack", "Saved registers, and local numbers and pointers"},
        [UNNAMED_CONSTANT] = {"constant", "Constants, the GOT, and other data with no variable"},
        [UNNAMED_INSTRUCTION] = {"instruction", "A gather, or another form that is not followed"},
        [UNNAMED_ATOMIC] = {"atomic", "A helper for atomics, whose sampled callers do not agree"},
    };
    return &words[reason < UNNAMED_REASONS ? reason : UNNAMED_NOT];
}
