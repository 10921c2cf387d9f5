#include "stages/decode/etm/replay.h"

#include "pipeline/base/intern.h"

struct flow_writer {
    struct writer *out;
    const char *nothing;
};

static void write_event(void *context, const struct dated_event *dated, uint32_t cpu,
                        uint64_t time) {
    const struct flow_writer *writer = context;
    const struct flow_event *event = &dated->event;
    const struct block *block = event->block;
    struct flow_record flow = {.cpu = cpu,
                               .pid = dated->pid,
                               .tid = dated->tid,
                               .comm = dated->comm,
                               .time = time,
                               .detail = writer->nothing,
                               .image = writer->nothing};
    if (event->kind == EVENT_RANGE || event->kind == EVENT_EXCEPTION) {
        flow.start = flow.end = block->address + event->value;
        flow.image = block->module->finding.identity;
        flow.address = block->address;
    }
    if (event->kind == EVENT_RANGE) {
        flow.end += block->size;
        flow.instruction_set = block->set;
        flow.taken = event->detail && block->exit < EXIT_ONWARD;
    } else if (event->kind == EVENT_EXCEPTION) {
        flow.kind = FLOW_EXCEPTION;
        flow.detail = intern(exception_name(event->detail));
    } else if (event->kind == EVENT_EXCEPTION_RETURN) {
        flow.kind = FLOW_EXCEPTION_RETURN;
    } else if (event->kind == EVENT_GAP) {
        flow.kind = FLOW_GAP;
        flow.detail = intern(gap_name(event->detail));
    } else {
        return;
    }
    writer_put_interned(writer->out, RECORD_FLOW, &flow);
}

void replay_write(const struct replay *replay, struct writer *out) {
    replay_run(replay, write_event, &(struct flow_writer){out, intern("")});
}
