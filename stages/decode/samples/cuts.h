/* The reasons why a sample's chain may lack frames. */
#ifndef TRACEMILL_DECODE_SAMPLES_CUTS_H
#define TRACEMILL_DECODE_SAMPLES_CUTS_H

#include "stages/decode/samples/paths.h"

extern const struct cut cut_by_limit, cut_by_copy, cut_by_damage, cut_by_frame_pointer,
    cut_by_foreign_frame_pointer, cut_by_missing_binary, cut_by_missing_table, cut_by_architecture,
    cut_by_exec, cut_by_deferral, cut_no_address, cut_no_wait_stack, cut_guest;

#endif
