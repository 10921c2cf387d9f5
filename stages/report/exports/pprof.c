/* Samples, SPE and trace, as the sample types of one profile for pprof. */
#include "pipeline/analysis/cycles.h"
#include "pipeline/analysis/group_by.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/spe_figures.h"
#include "stages/report/exports/exports.h"
#include "stages/report/exports/pprof_writer.h"
#include "stages/report/model/measures.h"

#define SPE_EVENT "spe"

#define SPE_TYPE(field, unit)                                                                      \
    { SPE_EVENT "_" #field, unit, offsetof(struct spe_figures, field) }
static const struct spe_type {
    const char *name, *unit;
    size_t offset;
} spe_types[] = {
    SPE_TYPE(samples, "count"),        SPE_TYPE(total_latency, "cycles"),
    SPE_TYPE(issue_latency, "cycles"), SPE_TYPE(translation_latency, "cycles"),
    SPE_TYPE(l1d_miss, "count"),       SPE_TYPE(llc_miss, "count"),
    SPE_TYPE(tlb_miss, "count"),       SPE_TYPE(branch_miss, "count"),
    SPE_TYPE(remote_access, "count"),  SPE_TYPE(loads, "count"),
    SPE_TYPE(stores, "count"),
};

/* A frame record, and its locations once they are made. */
struct link {
    const struct frame_record *frame;
    struct link *parent;
    uint64_t sampled, traced;
};

/* What is written, and the index of each one's first sample type. */
struct chosen_measure {
    struct measure_choice is;
    size_t type;
};

struct contents {
    VEC(struct chosen_measure) measures;
    bool has_instructions, has_cycles, has_spe;
    size_t instructions_type, cycles_type, spe_type;
};

/* A frame's parent comes before it, so that not even a damaged stream makes a loop. */
static struct link *link_frames(struct frame_slice frames, struct table *by_id) {
    struct link *links = memory_zeroed(frames.count + 1, sizeof *links), *link = links;
    slice_each (frame, frames) {
        const struct table_entry *parent =
            frame->depth ? table_find(by_id, frame->parent, 0) : NULL;
        *link = (struct link){frame, parent ? parent->pointer : NULL};
        table_at(by_id, frame->id, 0)->pointer = link++;
    }
    return links;
}

static void push_path(struct pprof *pprof, struct link *link, bool is_traced) {
    for (; link; link = link->parent) {
        if (link->frame->kind == FRAME_THREAD) {
            pprof_push_label(pprof, intern("comm"), link->frame->name);
            continue;
        }
        uint64_t *id = is_traced ? &link->traced : &link->sampled;
        *id = *id ? *id : pprof_location(pprof, link->frame, is_traced);
        pprof_push_location(pprof, *id);
    }
}

static bool counts_calls(const struct measure_record *measure) {
    return string_equals(measure->event, TRACE_EVENT);
}

static void add_measure_types(struct pprof *pprof, struct chosen_measure *chosen) {
    const struct measure_record *measure = chosen->is.measure;
    const char *name = chosen->is.part ? chosen->is.part->part : measure->event;
    chosen->type = pprof_add_sample_type(
        pprof, name, intern(measure_is_time(measure) ? "nanoseconds" : "count"));
    if (measure->kind != MEASURE_TRACE || counts_calls(measure))
        pprof_add_sample_type(
            pprof,
            intern_format("%s_%ss", name,
                          counts_calls(measure) ? "call" : measure_sample_unit(measure)),
            intern("count"));
}

static void add_paths(struct pprof *pprof, const struct table *links,
                      const struct chosen_measure *chosen) {
    const struct measure_record *measure = chosen->is.measure;
    bool is_traced = measure->kind == MEASURE_TRACE;
    struct path_slice paths = profile_match(pprof->profile, path, 1, measure->event);
    slice_each (path, paths) {
        const struct table_entry *entry = table_find(links, path->frame, 0);
        if (!entry || (chosen->is.part && path->part != chosen->is.part->part))
            continue;
        push_path(pprof, entry->pointer, is_traced);
        const struct measure_part_record *part =
            profile_find(pprof->profile, measure_part, 2, path->event, path->part);
        if (part && *part->core)
            pprof_push_label(pprof, intern("core"), part->core);
        pprof_add_sample(pprof, chosen->type,
                         (uint64_t[]){path->period, is_traced ? path->calls : path->samples},
                         is_traced && !counts_calls(measure) ? 1 : 2);
    }
}

static void push_instruction(struct pprof *pprof, const char *image, uint64_t address) {
    struct frame_record frame = {.kind = FRAME_CODE, image, address};
    pprof_push_location(pprof, pprof_location(pprof, &frame, false));
}

/* A traced call path does not know its lines, and the counts of instructions do not know their
 * callers. */
static void add_instructions(struct pprof *pprof, size_t type) {
    struct groups groups =
        group_by(pprof->profile, group_facts(pprof->profile, RECORD_RANGE, NULL), BY_INSTRUCTION);
    vec_each (group, &groups) {
        push_instruction(pprof, group->place.image, group->place.address);
        pprof_add_sample(pprof, type, &((struct range_record *)group->sum)->count, 1);
    }
    groups_free(&groups);
}

/* Each instruction takes over what rounding left of the one before, so that the sum is right. */
static void add_cycles(struct pprof *pprof, size_t type) {
    struct groups groups =
        group_by(pprof->profile, group_facts(pprof->profile, RECORD_TIMING, NULL), BY_INSTRUCTION);
    uint64_t millicycles = 0;
    vec_each (group, &groups) {
        uint64_t before = whole_cycles(millicycles);
        millicycles += ((struct timing_record *)group->sum)->millicycles;
        push_instruction(pprof, group->place.image, group->place.address);
        pprof_add_sample(pprof, type, &(uint64_t){whole_cycles(millicycles) - before}, 1);
    }
    groups_free(&groups);
}

static void add_spe_sample(struct pprof *pprof, size_t type, const char *image, uint64_t address,
                           const struct spe_figures *figures) {
    uint64_t values[COUNT_OF(spe_types)];
    for (size_t i = 0; i < COUNT_OF(spe_types); i++)
        memcpy(&values[i], (const char *)figures + spe_types[i].offset, sizeof *values);
    push_instruction(pprof, image, address);
    pprof_add_sample(pprof, type, values, COUNT_OF(values));
}

static void add_spe(struct pprof *pprof, size_t type) {
    uint64_t without_thread = 0;
    profile_each (sum, pprof->profile, spe_instruction)
        without_thread += sum->samples;
    profile_each (sum, pprof->profile, spe_thread_instruction)
        without_thread -= sum->samples;
    /* An older profile does not know the threads. */
    if (without_thread) {
        profile_each (sum, pprof->profile, spe_instruction)
            add_spe_sample(pprof, type, sum->image, sum->address, spe_figures_of(sum));
        return;
    }
    profile_each (sum, pprof->profile, spe_thread_instruction) {
        if (*sum->comm)
            pprof_push_label(pprof, intern("comm"), sum->comm);
        if (sum->tid != NO_ID)
            pprof_push_label(pprof, intern("tid"), intern_format("%u", (unsigned)sum->tid));
        add_spe_sample(pprof, type, sum->image, sum->address, spe_figures_of(sum));
    }
}

static bool refuse(const struct profile *profile, const char *wanted, struct error *error) {
    struct text names = {0};
    text_add(&names, measures_names(profile));
    const char *flat[] = {profile_all(profile, range).count ? TRACE_EVENT : NULL,
                          profile_all(profile, timing).count ? TRACE_CYCLES_EVENT : NULL,
                          profile_all(profile, spe_instruction).count ? SPE_EVENT : NULL};
    for (size_t i = 0; i < COUNT_OF(flat); i++)
        if (flat[i] && !profile_find(profile, measure, 1, intern(flat[i])))
            text_format(&names, "%s%s", names.size ? ", " : "", flat[i]);
    if (wanted && names.size)
        error_format(error, "the input has no samples of '%.200s'; give --event one of: %.600s",
                     wanted, text_string(&names));
    else
        error_format(error, "the input holds no samples, and no trace that could be followed; "
                            "`tracemill info` lists the files that it needs");
    text_free(&names);
    return false;
}

static bool is_wanted(const char *wanted, const char *event) {
    return !wanted || string_equals(wanted, event);
}

/* False if there is nothing to write. */
static bool choose(const struct profile *profile, const char *wanted, struct contents *contents) {
    contents->has_instructions =
        profile_all(profile, range).count && is_wanted(wanted, TRACE_EVENT);
    contents->has_cycles =
        profile_all(profile, timing).count && is_wanted(wanted, TRACE_CYCLES_EVENT);
    contents->has_spe = profile_all(profile, spe_instruction).count && is_wanted(wanted, SPE_EVENT);
    if (wanted) {
        struct measure_choice choice = measures_choose(profile, wanted);
        if (choice.measure)
            vec_push(&contents->measures, (struct chosen_measure){choice});
    } else {
        struct measure_list measures = measures_ranked(profile);
        vec_each (measure, &measures)
            vec_push(&contents->measures, (struct chosen_measure){{*measure}});
        vec_free(&measures);
    }
    return contents->measures.count || contents->has_instructions || contents->has_cycles ||
           contents->has_spe;
}

static void add_types(struct pprof *pprof, struct contents *contents) {
    vec_each (chosen, &contents->measures)
        add_measure_types(pprof, chosen);
    if (contents->has_instructions)
        contents->instructions_type =
            pprof_add_sample_type(pprof, intern(TRACE_EVENT "_by_line"), intern("count"));
    if (contents->has_cycles)
        contents->cycles_type =
            pprof_add_sample_type(pprof, intern(TRACE_CYCLES_EVENT "_by_line"), intern("count"));
    contents->spe_type = pprof->sample_types;
    for (size_t i = 0; contents->has_spe && i < COUNT_OF(spe_types); i++)
        pprof_add_sample_type(pprof, intern(spe_types[i].name), intern(spe_types[i].unit));
}

static bool write_pprof(struct exporting *exporting, struct error *error) {
    const struct profile *profile = exporting->profile;
    struct contents contents = {0};
    if (!choose(profile, exporting->options->event, &contents))
        return refuse(profile, exporting->options->event, error);
    struct pprof pprof = {profile, exporting->options->no_inline};
    add_types(&pprof, &contents);
    /* The file travels without the warnings that came with it. */
    profile_each (problem, profile, problem)
        if (problem->severity != SEVERITY_NOTE)
            pprof_add_comment(&pprof, problem->message);
    struct table by_id = {0};
    struct link *links = link_frames(profile_all(profile, frame), &by_id);
    vec_each (chosen, &contents.measures)
        add_paths(&pprof, &by_id, chosen);
    if (contents.has_instructions)
        add_instructions(&pprof, contents.instructions_type);
    if (contents.has_cycles)
        add_cycles(&pprof, contents.cycles_type);
    if (contents.has_spe)
        add_spe(&pprof, contents.spe_type);
    pprof_finish(&pprof, &exporting->out->text);
    free(links);
    table_free(&by_id);
    vec_free(&contents.measures);
    return true;
}

const struct exporter pprof_exporter = {.finish = write_pprof};
