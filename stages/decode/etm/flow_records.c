#include "stages/decode/etm/replay.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/t32.h"

struct flow_writer {
    struct writer *out;
    const char *nothing;
    struct table
        surplus; /* with --last, by thread: the instructions that are still to be skipped */
};

static bool count_event(void *context, const struct dated_event *dated,
                        const struct replay_source *source) {
    struct flow_writer *writer = context;
    if (dated->event.kind == EVENT_RANGE)
        table_at(&writer->surplus, dated->tid, replay_own_cpu(dated->tid, source->cpu))->number +=
            block_instructions(dated->event.block);
    return true;
}

/* False if all of the event comes before its thread's last instructions. */
static bool cut_to_last(struct flow_writer *writer, const struct block *block,
                        struct flow_record *flow) {
    struct table_entry *surplus = table_find(
        &writer->surplus, flow->tid, replay_own_cpu((uint32_t)flow->tid, (uint32_t)flow->cpu));
    if (!surplus || !surplus->number)
        return true;
    if (flow->kind != FLOW_RANGE)
        return false;
    for (; surplus->number && flow->start != flow->end; surplus->number--) {
        struct bytes code = module_code_at(block->module, flow->address);
        uint64_t width = block->set == SET_T32 && code.size >= T32_HALFWORD
                             ? t32_width(load_u16(code.data))
                             : A64_WIDTH;
        width = min_u64(width, flow->end - flow->start);
        flow->start += width;
        flow->address += width;
    }
    return flow->start != flow->end;
}

static bool write_event(void *context, const struct dated_event *dated,
                        const struct replay_source *source) {
    struct flow_writer *writer = context;
    const struct flow_event *event = &dated->event;
    const struct block *block = event->block;
    struct flow_record flow = {.cpu = source->cpu,
                               .pid = dated->pid,
                               .tid = dated->tid,
                               .comm = dated->comm,
                               .time = source->time,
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
        return true;
    }
    if (cut_to_last(writer, block, &flow))
        writer_put_interned(writer->out, RECORD_FLOW, &flow);
    return true;
}

void replay_write(const struct replay *replay, struct writer *out) {
    struct flow_writer writer = {out, intern("")};
    uint64_t last = replay->context->options->last;
    if (last)
        replay_run(replay, count_event, &writer);
    for (struct table_entry *entry = NULL; (entry = table_next(&writer.surplus, entry));)
        entry->number -= min_u64(entry->number, last);
    replay_run(replay, write_event, &writer);
    table_free(&writer.surplus);
}
