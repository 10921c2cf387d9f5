#include "stages/decode/spe/spe.h"

struct spe_decoder *spe_decoder_new(struct scene *scene) {
    (void)scene;
    return NULL;
}
void spe_decoder_free(struct spe_decoder *decoder) {
    (void)decoder;
}
void spe_decode(struct spe_decoder *decoder, size_t worker, const struct piece *piece) {
    (void)decoder, (void)worker, (void)piece;
}
void spe_finish(struct spe_decoder *decoder, struct profile *out) {
    (void)decoder, (void)out;
}
void spe_write_samples(struct spe_decoder *decoder, struct piece *const *pieces, size_t count,
                       struct writer *out) {
    (void)decoder, (void)pieces, (void)count, (void)out;
}
