#include "stages/decode/stored.h"

#include "pipeline/cli/option_use.h"

/* One share of one is the whole. */
static bool shapes_profile(const struct options *options, const struct option_row *row) {
    return option_shapes_profile(row) && (row->parse != parse_shard || options->shard.count > 1);
}

void stored_write_options(const struct options *options, struct writer *out) {
    vec_each (given, &options->given)
        if (shapes_profile(options, given->row) && given->row->parse != parse_shard)
            writer_emit(out, decode_option, given->text);
}

bool stored_needs_check(const struct options *options) {
    vec_each (given, &options->given)
        if (shapes_profile(options, given->row))
            return true;
    return false;
}

bool stored_check(const struct options *options, const struct words *made_with,
                  struct error *error) {
    vec_each (given, &options->given) {
        bool holds = !shapes_profile(options, given->row);
        vec_each (text, made_with)
            holds |= *text == given->text;
        if ((error->is_misuse = !holds))
            return fail(error,
                        "%s cannot apply to a stored profile, which is already decoded; give its "
                        "recording instead, or leave out --%s",
                        given->text, given->row->name);
    }
    return true;
}
