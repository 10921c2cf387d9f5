#include "stages/decode/spe/samples.h"

/* The kernel writes a fragment's AUX record after its last sample, give or take rounding. */
enum { CLOCK_SLACK = 1000000 };

void samples_start(struct samples *samples, const struct setup *setup, const struct piece *piece) {
    const struct fragment_record *fragment = &piece->fragment;
    struct decode_context *context = setup->context;
    *samples =
        (struct samples){setup, fragment, setup_sampler(setup, fragment->cpu),
                         packet_reader_over(bytes_slice(fragment->data, 0, piece->end),
                                            piece->start, fragment->flags & FRAGMENT_SNAPSHOT),
                         .owners = owners_of(context, fragment, (uint32_t)fragment->cpu)};
    if (!id_ranges_choose(&context->options->cpus, fragment->cpu))
        samples->reader.next = samples->reader.end;
}

static uint64_t time_of(const struct samples *samples) {
    const struct setup *setup = samples->setup;
    if (!samples->packets.ticks || !setup->context->clock.multiplier)
        return 0;
    uint64_t time = decode_context_nanoseconds(setup->context, samples->packets.ticks),
             limit = setup->is_on_other_clock ? 0 : samples->fragment->time;
    /* The physical counter is perf's clock on a host, and runs ahead of it in a guest. */
    return setup->uses_physical_counter && limit && time > span_end(limit, CLOCK_SLACK) ? 0 : time;
}

/* The sample's time where it can be compared with the recording's other records, or else 0. */
static uint64_t history_time(const struct samples *samples) {
    return samples->setup->is_on_other_clock ? 0 : samples->time;
}

static uint32_t tid_of(struct samples *samples) {
    const struct packets *packets = &samples->packets;
    uint32_t stated = packets->contexts[CONTEXTIDR_EL2] ? packets->contexts[CONTEXTIDR_EL2]
                                                        : packets->contexts[CONTEXTIDR_EL1];
    if (stated && stated != samples->stated_tid) {
        samples->stated_tid = stated;
        samples->is_accepted = owners_accept(&samples->owners, stated);
    }
    /* The idle task runs no user code: such a 0 is a register that nobody set. */
    if (stated ? samples->is_accepted
               : packets->present & (HAS_CONTEXT_EL1 | HAS_CONTEXT_EL2) && packets_level(packets))
        return stated;
    uint64_t time = history_time(samples);
    uint32_t tid =
        time ? owners_at(&samples->owners, time) : owners_of_undated_sample(&samples->owners);
    /* To a container's switch records, every thread outside it is thread 0. */
    return stated && (!tid || tid == NO_ID) ? stated : tid;
}

/* Returns the place of the space's last change before `time`, and ends `span` at its next. */
static uint64_t place_at(const struct space *space, uint64_t time, struct time_span *span) {
    if (!space)
        return 0;
    size_t mappings = vec_rank(&space->mappings, time, time),
           births = vec_rank(&space->births, time, time);
    if (mappings < space->mappings.count)
        span->end = min_u64(span->end, space->mappings.items[mappings].time);
    if (births < space->births.count)
        span->end = min_u64(span->end, space->births.items[births].time);
    return space_place_at_time(space, time);
}

static uint64_t last_change(const struct space *space, uint64_t place) {
    return space ? space_last_change(space, place) : 0;
}

static __attribute__((noinline)) void find_owner(struct samples *samples, uint32_t tid) {
    const struct tasks *tasks = &samples->setup->context->tasks;
    uint64_t time = history_time(samples), place = samples->fragment->place,
             since = samples->fragment->since;
    struct thread thread = tasks_thread_at(tasks, tid, place);
    samples->owned = time ? (struct time_span){time, UINT64_MAX} : (struct time_span){0, 1};
    if (time) {
        while (thread.time > time) {
            struct thread earlier = tasks_thread_at(tasks, tid, thread.place - 1);
            if (earlier.place >= thread.place)
                break;
            samples->owned.end = thread.time;
            thread = earlier;
        }
        place = min_u64(
            place, max_u64(thread.place, max_u64(place_at(thread.space, time, &samples->owned),
                                                 place_at(tasks->kernel, time, &samples->owned))));
    }
    /* The last change stands for all later places, so that fragments share what was looked up. */
    place = max_u64(last_change(thread.space, place), last_change(tasks->kernel, place));
    samples->map_window =
        (struct map_window){thread.space, time ? place : min_u64(since, place), place};
    samples->thread = thread;
    samples->has_new_owner = true;
    samples->is_chosen = decode_context_chooses(samples->setup->context, &thread);
}

bool samples_next(struct samples *samples) {
    const struct id_ranges *times = &samples->setup->context->options->times;
    while (packets_read(&samples->reader, &samples->packets)) {
        samples->time = time_of(samples);
        uint32_t tid = tid_of(samples);
        if (tid != samples->thread.tid || !time_span_holds(samples->owned, history_time(samples)))
            find_owner(samples, tid);
        if (!samples->is_chosen)
            continue;
        if (!times->count)
            return true;
        samples->undated += !samples->time;
        if (id_ranges_choose(times, samples->time ? samples->time : samples->fragment->time))
            return true;
    }
    return false;
}

struct location samples_locate(const struct samples *samples, enum spe_address index) {
    struct decode_context *context = samples->setup->context;
    const struct map_window *window = &samples->map_window;
    uint64_t address = packets_address(&samples->packets, index);
    bool is_contested = false;
    const struct mapping *mapping =
        space_code_between(window->space, address, window->since, window->place, &is_contested);
    if (is_contested) {
        modules_load(&context->modules, context->modules.remapped);
        return (struct location){context->modules.remapped, address};
    }
    if (!mapping)
        mapping = decode_context_mapping_at(context, window->space, address, window->place);
    return modules_locate(&context->modules, mapping, address);
}
