/* Unwinds samples, and sums them by call path. */
#ifndef TRACEMILL_DECODE_SAMPLES_STACKS_H
#define TRACEMILL_DECODE_SAMPLES_STACKS_H

#include "stages/decode/context/decode_context.h"

struct stack_decoder;

/* Call after decode_context_index(). */
struct stack_decoder *stack_decoder_new(struct decode_context *context);
void stack_decoder_free(struct stack_decoder *decoder);
/* Takes any passing record of schema_stacks.h. */
void stacks_take(struct stack_decoder *decoder, const struct record *record);
void stacks_finish(struct stack_decoder *decoder, struct profile *out);

#endif
