/* What each kind of core means by the codes of its data source packet. */
#ifndef TRACEMILL_DECODE_SPE_CORES_H
#define TRACEMILL_DECODE_SPE_CORES_H

#include <stdbool.h>
#include <stdint.h>

/* Every code with a known meaning is below this. */
enum { SOURCE_CODES = 32 };

struct data_source {
    const char *name; /* interned; "code 0x1f" if the meaning is not known */
    bool is_peer;     /* the cache of another core */
    bool is_known;
};

struct core {
    uint64_t midr;
    const char *name; /* interned; empty if unknown */
    struct data_source sources[SOURCE_CODES];
};

void core_init(struct core *core, uint64_t midr);
struct data_source core_source(const struct core *core, uint64_t code);
/* Whether a source of that name is in some core's table, and so is no raw code. */
bool core_knows_source(const char *name);

#endif
