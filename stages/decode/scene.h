/* All that one recording's fragments are decoded against. It does not change while workers run. */
#ifndef TRACEMILL_DECODE_SCENE_H
#define TRACEMILL_DECODE_SCENE_H

#include "stages/decode/switches.h"
#include "stages/decode/tasks.h"

struct scene {
    const struct options *options;
    struct modules modules;
    struct tasks tasks;
    struct clock_record clock;
    VEC(struct trace_unit_record) units;
    struct table units_by_cpu, units_by_id;
    VEC(struct spe_unit_record) spe_units;
    struct switches switches;
    struct recording_record recording;
    VEC(struct event_record) events; /* by their index */
};

void scene_init(struct scene *scene, const struct options *options, const char *origin);
void scene_free(struct scene *scene);
/* False for a record that is no part of a scene. */
bool scene_add(struct scene *scene, const struct record *record);
/* Call once, after the last record and before the first look-up. */
void scene_index(struct scene *scene);

/* The unit that wrote a raw fragment, or the frames of one ID in a framed one. NULL if unknown. */
const struct trace_unit_record *
scene_unit_of(const struct scene *scene, const struct fragment_record *fragment, unsigned trace_id);
/* 0 if the recording has no clock. */
uint64_t scene_nanoseconds(const struct scene *scene, uint64_t ticks);

/* What a process, or else the kernel, had mapped at `address` just after `place`; or NULL. */
const struct mapping *scene_mapping_at(const struct scene *scene, const struct space *space,
                                       uint64_t address, uint64_t place);

/* Whether --pid, --tid and --comm choose the thread. */
bool scene_chooses(const struct scene *scene, const struct thread *thread);
/* Notes that the options leave a part of the recording out, if they do. */
void scene_report_selection(const struct scene *scene, struct profile *out);

#endif
