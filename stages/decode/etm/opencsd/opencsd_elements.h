/* Gives the flow OpenCSD's generic trace elements: ranges, exceptions and the like. */
#ifndef TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_ELEMENTS_H
#define TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_ELEMENTS_H

#include "stages/decode/etm/opencsd/opencsd_packets.h"

/* Its context is the struct opencsd_packets of the same tree. */
ocsd_datapath_resp_t opencsd_take_element(const void *context, ocsd_trc_index_t index,
                                          uint8_t trace_id, const ocsd_generic_trace_elem *element);

#endif
