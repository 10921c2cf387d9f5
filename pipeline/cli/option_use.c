#include "pipeline/cli/option_use.h"

#include "pipeline/base/intern.h"

enum { MOST_NAMED = 8 };

/* Empty if there are too many to be of help. */
static const char *users_of(const struct option_row *row) {
    if (!row->commands || __builtin_popcount(row->commands) > MOST_NAMED)
        return "";
    const char *names = row->commands & COMMAND_REPORT ? "`tracemill report`" : NULL;
    for (enum format_id id = 0; id < FORMAT_COUNT; id++)
        if (row->commands >> id & 1)
            names = intern_format("%s%s`%s`", names ? names : "", names ? ", " : "",
                                  format_command(format_of(id)));
    return intern_format("; it works only with %s", names);
}

bool options_fit_command(const struct options *options, unsigned command, const char *name,
                         unsigned stages, struct error *error) {
    vec_each (given, &options->given) {
        const struct option_row *row = given->row;
        if (row->commands ? row->commands & command : row->stages & stages)
            continue;
        if (!(row->stages & ONLY_HELPS))
            return fail(error, "--%s does not apply to `%s`%s; leave it out", row->name, name,
                        users_of(row));
        options_warn(options, "--%s is not used: `%s` has no need of it", row->name, name);
    }
    return true;
}

void options_warn_of_stored(const struct options *options, unsigned stages_seen) {
    /* The files of --cover are still to be described. */
    if (options->covers.count)
        return;
    vec_each (given, &options->given) {
        unsigned traits = given->row->stages,
                 users = traits & (1 << STAGE_DECODE | 1 << STAGE_SYMBOLIZE);
        if (!(traits & FOR_RECORDINGS) || !(traits & ONLY_HELPS))
            continue;
        /* The first stage that takes it speaks for both. */
        bool is_first = (users & -users) == 1U << options->program;
        bool has_work = users >= 2 * (stages_seen & -stages_seen);
        if (is_first && !has_work)
            options_warn(options,
                         "%s is not used: the input is a stored profile, which is past that step; "
                         "to apply it, give the recording",
                         given->text);
    }
}

void options_warn_of_no_trace(const struct options *options) {
    vec_each (given, &options->given)
        if (given->row->stages & FOR_TRACE)
            options_warn(options, "%s is not used: the input holds no instruction trace",
                         given->text);
}
