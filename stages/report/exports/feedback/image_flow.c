#include "stages/report/exports/feedback/image_flow.h"

#include "pipeline/analysis/lookup.h"

bool image_flow_classify(const struct profile *profile, const char *image, uint64_t address,
                         struct a64_instruction *instruction) {
    const struct function_record *function = lookup_function(profile, image, address);
    struct bytes code = function && function->instruction_set == SET_A64
                            ? bytes_slice(function->code, address - function->address, A64_WIDTH)
                            : (struct bytes){0};
    *instruction =
        code.size == A64_WIDTH ? a64_classify(load_u32(code.data)) : (struct a64_instruction){0};
    return code.size == A64_WIDTH;
}

void image_flow_free(struct image_flow *flow) {
    vec_free(&flow->runs);
    vec_free(&flow->steps);
    vec_free(&flow->jumps);
}
