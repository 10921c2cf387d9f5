/* One OpenCSD decode tree for one trace unit. Trees must not be shared between units: OpenCSD
 * 1.3.3 keeps one memory cache for a whole tree, and would give one CPU another's code. */
#ifndef TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_TREE_H
#define TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_TREE_H

#include "pipeline/stream/record.h"

#include <opencsd/c_api/opencsd_c_api.h>

typedef void packet_monitor(const void *context, ocsd_datapath_op_t operation,
                            ocsd_trc_index_t index, const void *packet, uint32_t size,
                            const uint8_t *data);

struct opencsd_callbacks {
    FnTraceElemIn take_element;
    Fn_MemAcc_CB read_memory;
    packet_monitor *see_packet; /* may be NULL */
    void *context;
};

/* NULL if OpenCSD refuses the unit's registers. Both are safe to call from any thread. */
dcd_tree_handle_t opencsd_tree_new(const struct trace_unit_record *unit, bool is_framed,
                                   const struct opencsd_callbacks *callbacks);
void opencsd_tree_free(dcd_tree_handle_t tree);

#endif
