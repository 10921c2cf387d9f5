#include "stages/decode/samples/stacks.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/decode/samples/branches.h"
#include "stages/decode/samples/fields.h"
#include "stages/decode/samples/losses.h"
#include "stages/decode/samples/off_cpu.h"

#include <inttypes.h>
#include <xxhash.h>

enum { REMEMBERED_BITS = 16 };

struct source {
    struct sampler_record sampler;
    struct measure_record measure;
    struct fields fields;
    struct branches branches;
    uint64_t lacking_callers;
};

/* Most samples repeat an earlier one in all that decides its path. */
struct remembered {
    uint64_t hash;
    uint32_t sums, thread_sums;
    uint32_t tid; /* that `thread_sums` is of */
    bool lacks_caller;
};

struct stack_decoder {
    struct decode_context *context;
    struct paths paths;
    struct table sources;               /* by event */
    const struct source *switch_source; /* the one that off-CPU time is taken from */
    struct off_cpu off_cpu;
    struct threads threads;
    uint64_t ordinal;
    bool has_timed_waits; /* from `perf record --off-cpu` */

    struct thread thread; /* of the latest sample */
    bool is_chosen;
    struct chains chains;
    struct remembered remembered[1 << REMEMBERED_BITS];
};

struct stack_decoder *stack_decoder_new(struct decode_context *context) {
    struct stack_decoder *decoder = memory_zeroed(1, sizeof *decoder);
    decoder->context = context;
    chains_init(&decoder->chains, context, &decoder->paths);
    return decoder;
}

void stack_decoder_free(struct stack_decoder *decoder) {
    for (struct table_entry *entry = NULL; (entry = table_next(&decoder->sources, entry));) {
        struct source *source = entry->pointer;
        fields_free(&source->fields);
        branches_free(&source->branches);
    }
    table_free_pointers(&decoder->sources);
    paths_free(&decoder->paths);
    chains_free(&decoder->chains);
    threads_free(&decoder->threads);
    vec_free(&decoder->off_cpu.turns);
    free(decoder);
}

static void enter_thread(struct stack_decoder *decoder, const struct sample_record *sample) {
    struct chains *chains = &decoder->chains;
    struct thread *thread = &decoder->thread;
    if (chains->view && thread->tid == sample->tid && thread->pid == sample->pid &&
        chains->place == sample->place)
        return;
    const struct tasks *tasks = &decoder->context->tasks;
    /* A thread that is exiting has lost its ID. */
    *thread = tasks_thread_at(tasks, (uint32_t)(sample->tid == NO_ID ? sample->pid : sample->tid),
                              sample->place);
    thread->pid = (uint32_t)sample->pid;
    thread->tid = (uint32_t)sample->tid;
    if (!*thread->comm)
        thread->comm = intern_format(":%" PRId32, (int32_t)thread->tid);
    decoder->is_chosen = decode_context_chooses(decoder->context, thread);
    chains->space = tasks_space_of(tasks, thread->pid);
    chains->place = sample->place;
    uint64_t view[] = {thread->pid,
                       chains->space ? space_last_change(chains->space, sample->place) : 0,
                       tasks->kernel ? space_last_change(tasks->kernel, sample->place) : 0};
    chains->view = XXH3_64bits(view, sizeof view) | 1;
}

static bool is_chosen(struct stack_decoder *decoder, const struct sample_record *sample) {
    const struct options *options = decoder->context->options;
    uint64_t ordinal = decoder->ordinal++;
    if (options->shard.count && ordinal % options->shard.count + 1 != options->shard.number)
        return false;
    enter_thread(decoder, sample);
    return decoder->is_chosen && id_ranges_choose(&options->cpus, sample->cpu) &&
           id_ranges_choose(&options->times, sample->time);
}

/* For the current thread, at the end of a path. */
static uint32_t thread_sums_of(struct stack_decoder *decoder, uint32_t path) {
    const struct paths *paths = &decoder->paths;
    const struct path_sums *sums = &paths->sums.items[path];
    return threads_sums_of(&decoder->threads, sums->event, &decoder->thread,
                           paths->nodes.items[sums->node - 1].step);
}

static struct remembered follow(struct stack_decoder *decoder, const struct source *source,
                                const struct sample_record *sample) {
    struct chains *chains = &decoder->chains;
    struct paths *paths = &decoder->paths;
    chains_follow(chains, &source->sampler, sample);
    uint32_t node =
        paths_child(paths, 0, paths_named_step(paths, FRAME_THREAD, decoder->thread.comm));
    for (size_t i = chains->steps.count; i-- > 0;)
        node = paths_child(paths, node, chains->steps.items[i]);
    uint32_t sums = paths_sums_of_part(paths, source->sampler.name, source->sampler.part, node);
    return (struct remembered){0, sums, thread_sums_of(decoder, sums), decoder->thread.tid,
                               chains->lacks_caller};
}

static struct remembered recall(struct stack_decoder *decoder, const struct source *source,
                                const struct sample_record *sample) {
    if (sample->stack.size || sample->registers.size > 2 * sizeof(uint64_t) ||
        sample->branches.size)
        return follow(decoder, source, sample);
    uint64_t key[] = {decoder->chains.view,
                      table_key(decoder->thread.comm),
                      sample->event,
                      sample->mode,
                      sample->address,
                      sample->registers.size,
                      0,
                      0};
    if (sample->registers.size)
        memcpy(&key[6], sample->registers.data, sample->registers.size);
    uint64_t hash = XXH3_64bits(key, sizeof key) ^
                    XXH3_64bits_withSeed(sample->chain.data, sample->chain.size, 0);
    struct remembered *slot = &decoder->remembered[hash % COUNT_OF(decoder->remembered)];
    if (slot->hash != hash || !hash) {
        *slot = follow(decoder, source, sample);
        slot->hash = hash;
    } else if (slot->tid != decoder->thread.tid) {
        slot->tid = decoder->thread.tid;
        slot->thread_sums = thread_sums_of(decoder, slot->sums);
    }
    return *slot;
}

static bool is_moment(const struct source *source, const struct sample_record *sample) {
    return sample->time && sample->time != UINT64_MAX && source->sampler.kind != MEASURE_OFF_CPU;
}

static struct remembered count_sample(struct stack_decoder *decoder, struct source *source,
                                      const struct sample_record *sample) {
    struct remembered path = recall(decoder, source, sample);
    struct path_sums *sums = &decoder->paths.sums.items[path.sums];
    sums->samples++;
    sums->period += sample->period;
    threads_add(&decoder->threads, path.thread_sums, sample->period);
    if (is_moment(source, sample))
        threads_add_moment(&decoder->threads, path.thread_sums, sample->time, sample->period);
    source->lacking_callers += path.lacks_caller;
    fields_count(&source->fields, sample->raw);
    if (!(source->sampler.flags & SAMPLER_BRANCHES_ARE_CALLS))
        branches_count(&source->branches, &decoder->chains, &source->sampler, sample);
    return path;
}

/* A tracepoint's thread IDs are not those of a container, so they are never mixed with others. */
static void note_switch(struct stack_decoder *decoder, const struct source *source,
                        const struct sample_record *sample, struct turn turn) {
    const struct trace_field_record *out = fields_named(&source->fields, "prev_pid"),
                                    *in = fields_named(&source->fields, "next_pid");
    uint64_t leaving = sample->tid, entering;
    if (!decoder->context->switches.by_cpu.count && out && in &&
        field_read_number(out, sample->raw, &leaving) &&
        field_read_number(in, sample->raw, &entering) && entering)
        vec_push(&decoder->off_cpu.turns, (struct turn){sample->time, (uint32_t)entering});
    turn.tid = (uint32_t)leaving;
    if (leaving)
        vec_push(&decoder->off_cpu.turns, turn);
}

static void take_sample(struct stack_decoder *decoder, struct source *source,
                        const struct sample_record *sample) {
    struct turn turn = {sample->time, .is_out = true};
    if (is_moment(source, sample) &&
        id_ranges_choose(&decoder->context->options->times, sample->time))
        threads_span(&decoder->threads, sample->time);
    if (is_chosen(decoder, sample)) {
        source->measure.samples++;
        source->measure.period += sample->period;
        if (!decoder->context->options->survey) {
            struct remembered path = count_sample(decoder, source, sample);
            turn.node = decoder->paths.sums.items[path.sums].node;
            turn.thread_sums = path.thread_sums;
        }
    }
    if (source == decoder->switch_source && sample->period == 1)
        note_switch(decoder, source, sample, turn);
}

/* Some versions of perf swap the process and the thread in the waits that they write at once. */
static void take_timed_wait(struct stack_decoder *decoder, struct source *source,
                            struct sample_record wait) {
    uint64_t first = wait.pid;
    if (tasks_thread_at(&decoder->context->tasks, (uint32_t)first, wait.place).pid == wait.tid) {
        wait.pid = wait.tid;
        wait.tid = first;
    }
    take_sample(decoder, source, &wait);
}

static void add_source(struct stack_decoder *decoder, const struct sampler_record *sampler) {
    struct table_entry *entry = table_at(&decoder->sources, sampler->event, 0);
    bool has_chains =
        sampler->flags & (SAMPLER_HAS_CHAINS | SAMPLER_HAS_STACKS | SAMPLER_BRANCHES_ARE_CALLS);
    if (!entry->pointer)
        entry->pointer =
            memory_copy(&(struct source){*sampler, {sampler->name, sampler->kind, has_chains}},
                        sizeof(struct source));
    if (sampler->flags & SAMPLER_IS_SWITCH && !decoder->switch_source)
        decoder->switch_source = entry->pointer;
    decoder->has_timed_waits |= sampler->kind == MEASURE_OFF_CPU;
}

void stacks_take(struct stack_decoder *decoder, const struct record *record) {
    if (record->type == RECORD_SAMPLER) {
        add_source(decoder, &record->as.sampler);
    } else if (record->type == RECORD_SAMPLE) {
        const struct table_entry *entry = table_find(&decoder->sources, record->as.sample.event, 0);
        struct source *source = entry ? entry->pointer : NULL;
        if (source && source->sampler.kind == MEASURE_OFF_CPU)
            take_timed_wait(decoder, source, record->as.sample);
        else if (source)
            take_sample(decoder, source, &record->as.sample);
    } else if (record->type == RECORD_TRACE_FIELD) {
        const struct table_entry *entry =
            table_find(&decoder->sources, record->as.trace_field.event, 0);
        if (entry)
            vec_push(&((struct source *)entry->pointer)->fields.all, record->as.trace_field);
    }
}

static void report_lacking_callers(const struct source *source, struct profile *out) {
    bool is_wait = source->sampler.kind == MEASURE_OFF_CPU;
    problem_add(out, CAUSE_NO_LINK_REGISTER, .count = source->lacking_callers,
                .subject = is_wait ? OFF_CPU_EVENT : NULL,
                .message = "Samples were taken in functions that had no frame, and the link "
                           "register was not recorded, so the nearest caller is missing.",
                .remedy = is_wait ? "`perf record --off-cpu` never records it. Use `perf record -e "
                                    "sched:sched_switch --switch-events -g`."
                                  : "Use perf 5.17 or later, or `perf record --user-regs=lr`.");
}

void stacks_finish(struct stack_decoder *decoder, struct profile *out) {
    struct decode_context *context = decoder->context;
    for (const struct table_entry *entry = NULL; (entry = table_next(&decoder->sources, entry));) {
        const struct source *source = entry->pointer;
        const struct measure_record *measure = &source->measure;
        profile_put(out, RECORD_MEASURE, measure);
        if (*source->sampler.part)
            profile_add(out, measure_part, measure->event, source->sampler.part,
                        source->sampler.core, measure->samples, measure->period);
        profile_count(out, "samples", measure->samples);
        fields_publish(&source->fields, measure->event, out);
        branches_publish(&source->branches, &decoder->chains, measure->event, out);
        /* simpleperf unwinds as it records, and leaves chains that are whole. */
        if (source->lacking_callers && !decoder->chains.is_from_simpleperf)
            report_lacking_callers(source, out);
    }
    stack_losses_report(&decoder->paths, &decoder->threads, &context->modules, out);
    /* The switches would tell of the same waits again. */
    if (!decoder->has_timed_waits)
        off_cpu_finish(&decoder->off_cpu, context, &decoder->paths, &decoder->threads, out);
    threads_publish(&decoder->threads, &decoder->paths, &context->modules, context->recording.id,
                    out);
    paths_publish(&decoder->paths, &context->modules, out);
}
