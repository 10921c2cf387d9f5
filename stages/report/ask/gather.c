#include "stages/report/ask/gather.h"

#include "pipeline/analysis/by_recording.h"
#include "pipeline/analysis/runs.h"
#include "pipeline/base/intern.h"
#include "stages/report/ask/sources.h"

static bool choose_event(struct answer *answer, struct error *error) {
    const char *wanted = answer->question->event;
    struct measure_list measures = measures_ranked(answer->profile);
    vec_each (measure, &measures)
        if (!answer->sampled.measure && (*measure)->kind != MEASURE_TRACE)
            answer->sampled.measure = *measure;
    vec_free(&measures);
    if (!wanted)
        return true;
    if (!answer->sampled.measure)
        return fail(error, "--event %.200s: the input holds no sampled event; leave the option out",
                    wanted);
    answer->sampled = measures_choose(answer->profile, wanted);
    return answer->sampled.measure ||
           fail(error, "the input has no samples of '%.200s'; give --event one of: %.600s", wanted,
                measures_names(answer->profile));
}

static void add_facts(struct answer *answer, const struct profile *facts) {
    sources_add_places(answer, facts);
    sources_add_calls(answer, facts);
}

static void add_runs(struct answer *answer) {
    struct runs runs = runs_of(answer->profile);
    vec_each (run, &runs) {
        answer->run = intern(run->name);
        answer->weight = 1 / (double)run->repeats;
        struct profile facts = {0};
        if (runs.count > 1)
            run_unpack(answer->profile, run, EVERY_TYPE, &facts);
        add_facts(answer, runs.count > 1 ? &facts : answer->profile);
        profile_free(&facts);
    }
    if (runs.count == 1)
        sources_add_coverage(answer);
    runs_free(&runs);
}

bool gather_answer(struct answer *answer, struct question *question, const struct profile *profile,
                   struct error *error) {
    *answer = (struct answer){question, profile, .weight = 1};
    if (!choose_event(answer, error))
        return false;
    if (question->needed & KEY(RUN)) {
        add_runs(answer);
    } else {
        add_facts(answer, profile);
        sources_add_coverage(answer);
    }
    return true;
}

bool gather_skips(unsigned keys, enum record_type type) {
    switch (type) {
    case RECORD_ROW:
        return !(keys & (KEY(FILE) | KEY(LINE)));
    case RECORD_LINE:
    case RECORD_LINE_BRANCH:
    case RECORD_OUTCOME:
        return !(keys & KEY(LINE));
    case RECORD_EDGE:
        return !(keys & CALL_KEYS);
    case RECORD_RECORDING_ROWS:
        return !(keys & KEY(RUN));
    case RECORD_SPE_THREAD_INSTRUCTION:
    case RECORD_THREAD_SAMPLE:
        return !(keys & THREAD_KEYS);
    case RECORD_SPE_USE:
        return !(keys & KEY(VARIABLE));
    case RECORD_DATA_USE:
        return !(keys & TYPE_KEYS);
    case RECORD_RECORDING:
    case RECORD_PROBLEM:
    case RECORD_COUNTER:
    case RECORD_SHARD:
    case RECORD_IMAGE:
    case RECORD_FUNCTION:
    case RECORD_RANGE:
    case RECORD_COVERAGE:
    case RECORD_VARIABLE:
    case RECORD_SPE_INSTRUCTION:
    case RECORD_SPE_THREAD:
    case RECORD_MEASURE:
    case RECORD_MEASURE_PART:
    case RECORD_FRAME:
    case RECORD_PATH:
    case RECORD_REPEAT:
    case RECORD_TIMING:
        return false;
    default:
        return record_layout(type)->class != CLASS_PASSING;
    }
}
