/* Decodes Arm SPE fragments into sums by address, or into single samples. */
#ifndef TRACEMILL_DECODE_SPE_SPE_H
#define TRACEMILL_DECODE_SPE_SPE_H

#include "stages/decode/context/decode_context.h"
#include "stages/decode/context/piece.h"

struct spe_decoder;

/* The context is complete. */
struct spe_decoder *spe_decoder_new(struct decode_context *context);
void spe_decoder_free(struct spe_decoder *decoder);
/* A stretch is some pieces in a row, of about this many bytes in all. Its accesses get their heat
 * together, so neither --jobs nor --shard may change it. */
size_t spe_stretch_size(uint64_t input_size);
/* The piece after `piece`, of about `size` bytes. It ends where a record does. */
struct piece spe_next_piece(struct piece piece, size_t size);
/* Takes one stretch. `worker` is below --jobs, and no two calls that run at once have the same. */
void spe_decode(struct spe_decoder *decoder, size_t worker, const struct piece *pieces,
                size_t count);
/* Turns the workers' sums into records. */
void spe_finish(struct spe_decoder *decoder, struct profile *out);
/* Decodes the fragments again, after spe_finish(), and writes each sample. */
void spe_write_samples(struct spe_decoder *decoder, struct piece *const *pieces, size_t count,
                       struct writer *out);

#endif
