#include "stages/decode/stacks/stacks.h"

struct stack_decoder *stack_decoder_new(struct scene *scene) {
    (void)scene;
    return NULL;
}
void stack_decoder_free(struct stack_decoder *decoder) {
    (void)decoder;
}
void stacks_take(struct stack_decoder *decoder, const struct record *record) {
    (void)decoder, (void)record;
}
void stacks_finish(struct stack_decoder *decoder, struct profile *out) {
    (void)decoder, (void)out;
}
