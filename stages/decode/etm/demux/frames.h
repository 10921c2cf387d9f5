/* The 16-byte frames of CoreSight's trace formatter (Arm IHI 0029), which interleave the bytes of
 * several trace IDs. */
#ifndef TRACEMILL_DECODE_ETM_DEMUX_FRAMES_H
#define TRACEMILL_DECODE_ETM_DEMUX_FRAMES_H

#include "pipeline/base/bytes.h"

enum { FRAME_SIZE = 16, FRAME_PAYLOAD = 15, FSYNC_SIZE = 4 };
/* ID 0, the null ID, is padding, and those from the limit up are reserved. */
enum { TRACE_ID_NULL = 0, TRACE_ID_LIMIT = 0x70, TRACE_ID_UNKNOWN = 0x80 };

struct frame_byte {
    uint8_t id, value;
};

/* Copies the bytes of frames for as long as they all belong to `id`, and returns how many frames
 * that were. Adds the bytes to `*size`, and may touch 32 more. */
size_t frames_copy_own(struct bytes frames, unsigned id, uint8_t *out, size_t *size);
/* Any frame: gives each byte with its ID, and updates `*id`. Returns how many there are. */
size_t frame_split(const uint8_t *frame, unsigned *id, struct frame_byte out[FRAME_PAYLOAD]);
/* How many full frame synchronization packets (FSYNC) the bytes start with, up to a frame's worth.
 */
unsigned frame_fsync_count(struct bytes bytes);
/* The ID in force after the frames; `id` if they do not say. */
unsigned frames_last_id(struct bytes frames, unsigned id);

#endif
