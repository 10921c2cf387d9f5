/* The files that a recording maps, and the code in them. Each is looked for when first needed. */
#ifndef TRACEMILL_DECODE_CONTEXT_MODULES_H
#define TRACEMILL_DECODE_CONTEXT_MODULES_H

#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"
#include "stages/decode/context/kernel.h"

#include <pthread.h>

struct mapping {
    uint64_t place, time, start, end, offset;
    struct module *module;
    bool executable;
    size_t number; /* orders those of one place */
};

struct modules {
    const struct options *options;
    struct finder *finder;
    struct table by_name;
    pthread_mutex_t lock;
    struct module *unmapped; /* stands for the addresses that no map covers */
    struct module *remapped; /* and for those that two maps may have covered */
    struct table jit_maps;   /* by pid */
    bool has_trace, has_kernel_map;
    uint16_t machine; /* EM_*, if the recording says */
    struct kernel kernel;
};

/* An address inside a module; the run-time address where the module's file does not hold it. */
struct location {
    struct module *module;
    uint64_t address;
    bool is_in_file;
};

void modules_init(struct modules *modules, const struct options *options, const char *origin);
void modules_free(struct modules *modules);
void modules_note_recording(struct modules *modules, const struct recording_record *recording);
/* These two add modules, so not while workers run. */
struct module *modules_named(struct modules *modules, const char *path, const char *build_id);
struct module *modules_add(struct modules *modules, const struct map_record *map);

/* These are safe to call from any thread. */
void modules_load(struct modules *modules, struct module *module);
/* Where the code at a run-time address is. `mapping` may be NULL. */
struct location modules_locate(struct modules *modules, const struct mapping *mapping,
                               uint64_t address);
/* The code from `address` to the end of its span. The module is loaded. */
struct bytes module_code_at(const struct module *module, uint64_t address);

/* Whether the module has code at `to` that lay as far from `from` in memory as in the image. */
bool module_is_near(const struct module *module, uint64_t from, uint64_t to);

/* Returns how many bytes there were, up to `size`. */
uint32_t location_copy_code(struct location location, uint8_t *buffer, uint32_t size);

/* Adds the module's image record, once. */
void modules_describe(struct modules *modules, struct module *module, bool with_location,
                      struct profile *out);
/* Call for each sampled location that a record names. Has the later stages give it a function and
 * a line, or for data a variable, and returns the identity of its image. */
const char *modules_publish(struct modules *modules, struct location location, bool is_data,
                            struct profile *out);
/* Whether there is a file or a table of symbols to name the location by. */
bool location_is_known(struct location location);
/* Reports that the file at hand is of another build. */
void module_report_refusal(const struct module *module, struct profile *out);
/* Call once, after the last search. Reports the files that were at hand or given, and not used. */
void modules_report_unused(struct modules *modules, struct profile *out);
enum absent_for { ABSENT_FOR_TRACE, ABSENT_FOR_SAMPLES };
/* Reports how often trace or samples fell in the module where no code or name could be read. */
void module_report_absence(const struct modules *modules, const struct module *module,
                           enum absent_for need, uint64_t count, struct profile *out);

#endif
