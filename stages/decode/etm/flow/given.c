#include "stages/decode/etm/flow/given.h"

void given_range(struct flow *flow, uint64_t start, struct block model, bool taken) {
    flow_jump(flow, start);
    struct block *block = flow->block;
    bool passes_branch = model.set == SET_A64 && model.exit != EXIT_CUT &&
                         block->exit < EXIT_ONWARD && block->size < model.size;
    flow_count(flow, FIGURE_OPENCSD_FAULTS, passes_branch);
    if (model.set != SET_A64 || model.exit == EXIT_CUT || block->size != model.size ||
        !block_takes_atom(block)) {
        model.module = block->module;
        model.address = block->address;
        block = blocks_like(flow->view.blocks, &model);
    }
    flow_run_block(flow, block, taken && block_takes_atom(block));
}

void given_unreadable(struct flow *flow, uint64_t address) {
    flow_jump(flow, address);
    flow_enter_absent_code(flow);
}
