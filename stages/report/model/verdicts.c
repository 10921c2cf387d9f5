#include "stages/report/model/verdicts.h"

#include "pipeline/base/memory.h"

static const struct reason {
    const char *name, *meaning;
} reasons[] = {
    [SURE] = {"", ""},
    [UNSURE_NO_CODE] = {"no-code", "the compiler left it no code of its own"},
    [UNSURE_SELECT] = {"select", "the compiler made the choice without a branch"},
    [UNSURE_MERGED] = {"merged", "it shares its code with other statements"},
    [UNSURE_FOLDED] = {"folded", "its function shares its code with an identical one"},
};

static struct reason reason_of(uint64_t reason) {
    return reason < COUNT_OF(reasons) ? reasons[reason]
                                      : (struct reason){"other", "the trace cannot tell"};
}

const char *verdict_reason_name(uint64_t reason) {
    return reason_of(reason).name;
}

const char *verdict_reason_meaning(uint64_t reason) {
    return reason_of(reason).meaning;
}

enum line_state verdict_of_line(const struct line_record *line) {
    return line->is_counted      ? (line->count ? LINE_RAN : LINE_MISSED)
           : line->unsure        ? LINE_UNSURE
           : line->is_not_traced ? LINE_NOT_TRACED
                                 : LINE_NO_STATEMENT;
}
