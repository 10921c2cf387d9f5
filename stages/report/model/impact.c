#include "stages/report/model/impact.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/model/facts.h"

/* Less moves no ranking. Lost trace is never slight: it can hide the one run of a line. */
static const double SLIGHT_SHARE = 0.02;

static const struct {
    const char *name, *title, *effect, *beside;
} aspects[ASPECT_COUNT] = {
    [ASPECT_TRACE] = {"trace", "trace counts", "Trace counts are lower bounds",
                      ", and code that was not seen may have run"},
    [ASPECT_NAMES] = {"names", "names", "Function names are missing",
                      ", but those samples are counted"},
    [ASPECT_SPE] = {"spe", "SPE counts", "SPE counts are lower bounds",
                    ", and rates are of the samples that were kept"},
    [ASPECT_SAMPLES] = {"samples", "sample counts", "Sample counts are lower bounds",
                        ", and shares are of the samples that were kept"},
    [ASPECT_STACKS] = {"stacks", "call stacks", "Call stacks lack their outer callers",
                       ", so those callers' totals are too low"},
    [ASPECT_LINES] = {"lines", "source lines",
                      "Some source lines and inlined functions are missing", ""},
};

/* How much of each kind the profile has. */
struct holdings {
    bool has_trace;
    uint64_t spe, samples;
};

static bool spoils(const struct problem_record *problem, enum event_source source) {
    return problem_affects(problem, AFFECTS_SAMPLES) && !problem_spares(problem, source);
}

static unsigned aspects_of(const struct problem_record *problem, struct holdings holdings) {
    switch (cause_row_of(problem)->cause) {
    case CAUSE_SPE_TRUNCATED:
    case CAUSE_SPE_COLLISION:
    case CAUSE_SPE_BAD_RECORD:
    case CAUSE_SPE_CUT_RECORD:
        return 1 << ASPECT_SPE;
    case CAUSE_DAMAGED_SAMPLE:
        return 1 << ASPECT_SAMPLES;
    case CAUSE_NO_SAMPLE_ADDRESS:
    case CAUSE_SAMPLE_REMAPPED:
        return 1 << ASPECT_NAMES;
    case CAUSE_CHAIN_LIMIT:
    case CAUSE_CHAIN_DEFERRED:
    case CAUSE_STACK_COPY_LIMIT:
    case CAUSE_UNWIND_NO_FILE:
    case CAUSE_UNWIND_NO_TABLE:
    case CAUSE_UNWIND_BAD_FRAME:
    case CAUSE_BAD_FRAME_POINTER:
    case CAUSE_UNWIND_ARCHITECTURE:
        return 1 << ASPECT_STACKS;
    case CAUSE_TRACE_NO_FILE:
    case CAUSE_TRACE_NO_MAP:
    case CAUSE_TRACE_ANONYMOUS:
    case CAUSE_TRACE_KERNEL_UNPLACED:
    case CAUSE_TRACE_OUTSIDE_FILE:
    case CAUSE_TRACE_WRONG_FILE:
        return 1 << ASPECT_TRACE;
    case CAUSE_AUX_ABSENT:
    case CAUSE_AUX_UNCLAIMED:
        holdings.samples = 0;
        break;
    default:
        break;
    }
    bool has_samples = holdings.spe || holdings.samples;
    return (unsigned)((holdings.has_trace && problem_affects(problem, AFFECTS_TRACE))
                          << ASPECT_TRACE |
                      (has_samples && problem_affects(problem, AFFECTS_NAMES)) << ASPECT_NAMES |
                      (holdings.spe && spoils(problem, SOURCE_SPE)) << ASPECT_SPE |
                      (holdings.samples && spoils(problem, SOURCE_SAMPLED)) << ASPECT_SAMPLES |
                      problem_affects(problem, AFFECTS_LINES) << ASPECT_LINES);
}

/* The losses of one aspect, by the units of their counts. */
struct extent {
    uint64_t samples, bytes, places;
    bool has_unknown;
};

static void add_loss(struct extent *extent, const struct problem_record *problem) {
    const char *unit = problem->unit;
    if (string_equals(unit, "sample") || string_equals(unit, "record"))
        extent->samples += problem->count;
    else if (string_equals(unit, "byte"))
        extent->bytes += problem->count;
    else if (string_equals(unit, "time") || string_equals(unit, "packet") ||
             string_equals(unit, "frame") || string_equals(unit, "buffer"))
        extent->places += problem->count;
    else
        extent->has_unknown = true;
}

static void add_phrase(struct text *list, const char *separator, const char *phrase) {
    text_format(list, "%s%s", list->size ? separator : "", phrase);
}

/* `samples` and `bytes` are the wholes that the extent is a part of; 0 if there is none. */
static const char *extent_text(struct extent extent, uint64_t samples, uint64_t bytes) {
    struct text list = {0};
    if (extent.samples && samples) {
        text_add_grouped(&list, extent.samples);
        text_format(&list, " of %s, or %s", wording_count(samples, "sample"),
                    wording_percent((double)extent.samples / (double)samples));
    }
    if (extent.bytes)
        add_phrase(&list, "; ",
                   bytes
                       ? intern_format("%s unread, beside %s", wording_count(extent.bytes, "byte"),
                                       wording_count(bytes, "byte"))
                       : intern_format("%s unread", wording_count(extent.bytes, "byte")));
    if (extent.places)
        add_phrase(&list, "; ",
                   intern_format("a loss at %s", wording_count(extent.places, "place")));
    if (extent.has_unknown && list.size)
        add_phrase(&list, "; ", "more, of unknown size");
    const char *text = list.size ? intern_format(" (%s)", text_string(&list)) : "";
    text_free(&list);
    return text;
}

static void describe(const struct profile *profile, enum aspect aspect, struct extent extent,
                     struct holdings holdings, struct impact *impact) {
    /* What was lost is in no counter. */
    uint64_t samples = aspect == ASPECT_NAMES     ? holdings.samples + holdings.spe
                       : aspect == ASPECT_STACKS  ? holdings.samples
                       : aspect == ASPECT_SAMPLES ? holdings.samples + extent.samples
                       : aspect == ASPECT_SPE     ? holdings.spe + extent.samples
                                                  : 0;
    uint64_t bytes = aspect == ASPECT_TRACE ? profile_counter(profile, "trace.bytes")
                     : aspect == ASPECT_SPE ? profile_counter(profile, "spe.bytes")
                                            : 0;
    /* A sample can be in the counts of several problems. */
    extent.samples = min_u64(extent.samples, samples);
    /* A file that could not be used has a second problem, which counts its samples. */
    extent.has_unknown &= aspect != ASPECT_NAMES || !extent.samples;
    impact->name = aspects[aspect].name;

    impact->message = intern_format("%s%s%s.", aspects[aspect].effect,
                                    extent_text(extent, samples, bytes), aspects[aspect].beside);
    if (extent.samples && !extent.bytes && !extent.places && !extent.has_unknown)
        impact->share = (double)extent.samples / (double)samples;
    impact->is_slight = impact->share > 0 && impact->share < SLIGHT_SHARE;
}

static const char *spared_text(const struct impacts *impacts, struct holdings holdings) {
    const bool is_held[ASPECT_COUNT] = {[ASPECT_TRACE] = holdings.has_trace,
                                        [ASPECT_SPE] = holdings.spe,
                                        [ASPECT_SAMPLES] = holdings.samples};
    struct text list = {0};
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (is_held[aspect] && !impacts->of[aspect].largest)
            add_phrase(&list, ", ", aspects[aspect].title);
    const char *text = intern(text_string(&list));
    text_free(&list);
    return text;
}

struct impacts impacts_of(const struct profile *profile) {
    struct holdings holdings = {facts_have_trace(profile), profile_counter(profile, "spe.samples"),
                                profile_counter(profile, "samples")};
    struct impacts impacts = {.is_understood = true};
    struct extent extents[ASPECT_COUNT] = {0};
    struct problem_slice losses = profile_match(profile, problem, 1, SEVERITY_LOSS);
    slice_each (loss, losses) {
        unsigned affected = aspects_of(loss, holdings);
        impacts.is_understood &= affected != 0;
        for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
            const struct problem_record **largest = &impacts.of[aspect].largest;
            if (!(affected >> aspect & 1))
                continue;
            add_loss(&extents[aspect], loss);
            if (!*largest || loss->count > (*largest)->count)
                *largest = loss;
        }
    }
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (impacts.of[aspect].largest)
            describe(profile, aspect, extents[aspect], holdings, &impacts.of[aspect]);
    impacts.spared = impacts.is_understood ? spared_text(&impacts, holdings) : "";
    return impacts;
}
