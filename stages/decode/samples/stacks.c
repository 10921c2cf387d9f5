#include "stages/decode/samples/stacks.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/decode/samples/chains.h"
#include "stages/decode/samples/fields.h"
#include "stages/decode/samples/off_cpu.h"

#include <inttypes.h>
#include <xxhash.h>

enum { REMEMBERED_BITS = 16, BRANCH_ENTRY_SIZE = 24, BRANCH_MISPREDICTED = 1 };

struct source {
    struct sampler_record sampler;
    struct measure_record measure;
    struct fields fields;
    struct table branches, mispredicted; /* counts, by a branch's two steps */
};

/* Most samples repeat an earlier one in all that decides its path. */
struct remembered {
    uint64_t hash;
    uint32_t sums, thread_sums;
    uint32_t tid; /* that `thread_sums` is of */
    bool lacks_caller;
};

struct thread_sums {
    const char *event, *comm;
    uint32_t step, pid, tid;
    uint64_t samples, period;
};

struct stack_decoder {
    struct decode_context *context;
    struct paths paths;
    struct table sources;               /* by event */
    const struct source *switch_source; /* the one that off-CPU time is taken from */
    struct off_cpu off_cpu;
    VEC(struct thread_sums) thread_sums;
    struct table thread_sum_numbers, name_numbers; /* from 1; names are an event and a comm */
    uint64_t ordinal, lacking_callers;

    struct thread thread; /* of the latest sample */
    bool is_chosen;
    struct chains chains;
    struct remembered remembered[1 << REMEMBERED_BITS];
};

struct stack_decoder *stack_decoder_new(struct decode_context *context) {
    struct stack_decoder *decoder = memory_zeroed(1, sizeof *decoder);
    const char *architecture = context->recording.architecture;
    decoder->context = decoder->chains.context = context;
    decoder->chains.paths = &decoder->paths;
    decoder->chains.layouts.modules = &context->modules;
    decoder->chains.is_arm64 = !architecture || !*architecture ||
                               string_equals(architecture, "aarch64") ||
                               string_equals(architecture, "arm64");
    return decoder;
}

void stack_decoder_free(struct stack_decoder *decoder) {
    for (struct table_entry *entry = NULL; (entry = table_next(&decoder->sources, entry));) {
        struct source *source = entry->pointer;
        fields_free(&source->fields);
        table_free(&source->branches);
        table_free(&source->mispredicted);
    }
    table_free_pointers(&decoder->sources);
    paths_free(&decoder->paths);
    layouts_free(&decoder->chains.layouts);
    vec_free(&decoder->thread_sums);
    table_free(&decoder->name_numbers);
    table_free(&decoder->thread_sum_numbers);
    vec_free(&decoder->chains.steps);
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
    struct paths *paths = &decoder->paths;
    const struct thread *thread = &decoder->thread;
    const struct path_sums *sums = &paths->sums.items[path];
    uint32_t step = paths->nodes.items[sums->node - 1].step;
    struct table_entry *names =
        table_at(&decoder->name_numbers, table_key(sums->event), table_key(thread->comm));
    if (!names->number)
        names->number = decoder->name_numbers.count;
    struct table_entry *entry = table_at(&decoder->thread_sum_numbers, names->number << 32 | step,
                                         (uint64_t)thread->pid << 32 | thread->tid);
    if (!entry->number) {
        vec_push(&decoder->thread_sums,
                 (struct thread_sums){sums->event, thread->comm, step, thread->pid, thread->tid});
        entry->number = decoder->thread_sums.count;
    }
    return (uint32_t)entry->number - 1;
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
    uint32_t sums = paths_sums_of(paths, source->sampler.name, node);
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

/* Offsets in struct perf_branch_entry, which starts with `from`. */
enum { BRANCH_TO = 8, BRANCH_FLAGS = 16 };

static void count_branches(struct stack_decoder *decoder, struct source *source,
                           struct bytes branches) {
    for (size_t at = 0; at + BRANCH_ENTRY_SIZE <= branches.size; at += BRANCH_ENTRY_SIZE) {
        uint64_t from = load_u64(branches.data + at), to = load_u64(branches.data + at + BRANCH_TO);
        if (!from || !to)
            continue; /* an unused entry, or the edge of a gap in trace */
        from = chains_exact_step(&decoder->chains, from);
        to = chains_exact_step(&decoder->chains, to);
        table_at(&source->branches, from, to)->number++;
        if (load_u64(branches.data + at + BRANCH_FLAGS) & BRANCH_MISPREDICTED)
            table_at(&source->mispredicted, from, to)->number++;
    }
}

/* Returns the node of its path. */
static uint32_t count_sample(struct stack_decoder *decoder, struct source *source,
                             const struct sample_record *sample) {
    struct remembered path = recall(decoder, source, sample);
    struct path_sums *sums = &decoder->paths.sums.items[path.sums];
    sums->samples++;
    sums->period += sample->period;
    decoder->thread_sums.items[path.thread_sums].samples++;
    decoder->thread_sums.items[path.thread_sums].period += sample->period;
    decoder->lacking_callers += path.lacks_caller;
    fields_count(&source->fields, sample->raw);
    if (!(source->sampler.flags & SAMPLER_BRANCHES_ARE_CALLS))
        count_branches(decoder, source, sample->branches);
    return sums->node;
}

/* A tracepoint's thread IDs are not those of a container, so they are never mixed with others. */
static void note_switch(struct stack_decoder *decoder, const struct source *source,
                        const struct sample_record *sample, uint32_t node) {
    const struct trace_field_record *out = fields_find(&source->fields, "prev_pid"),
                                    *in = fields_find(&source->fields, "next_pid");
    uint64_t leaving = sample->tid, entering;
    if (!decoder->context->switches.by_cpu.count && out && in &&
        field_read_number(out, sample->raw, &leaving) &&
        field_read_number(in, sample->raw, &entering) && entering)
        vec_push(&decoder->off_cpu.turns, (struct turn){sample->time, (uint32_t)entering});
    if (leaving)
        vec_push(&decoder->off_cpu.turns,
                 (struct turn){sample->time, (uint32_t)leaving, node, true});
}

static void take_sample(struct stack_decoder *decoder, struct source *source,
                        const struct sample_record *sample) {
    uint32_t node = 0;
    if (is_chosen(decoder, sample)) {
        source->measure.samples++;
        source->measure.period += sample->period;
        if (!decoder->context->options->survey)
            node = count_sample(decoder, source, sample);
    }
    if (source == decoder->switch_source && sample->period == 1)
        note_switch(decoder, source, sample, node);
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
}

void stacks_take(struct stack_decoder *decoder, const struct record *record) {
    if (record->type == RECORD_SAMPLER) {
        add_source(decoder, &record->as.sampler);
    } else if (record->type == RECORD_SAMPLE) {
        const struct table_entry *entry = table_find(&decoder->sources, record->as.sample.event, 0);
        if (entry)
            take_sample(decoder, entry->pointer, &record->as.sample);
    } else if (record->type == RECORD_TRACE_FIELD) {
        const struct table_entry *entry =
            table_find(&decoder->sources, record->as.trace_field.event, 0);
        if (entry)
            vec_push(&((struct source *)entry->pointer)->fields.all, record->as.trace_field);
    }
}

static void publish_branches(struct stack_decoder *decoder, const struct source *source,
                             struct profile *out) {
    struct modules *modules = &decoder->context->modules;
    for (const struct table_entry *entry = NULL; (entry = table_next(&source->branches, entry));) {
        struct frame_record from = paths_describe(&decoder->paths, (uint32_t)entry->first, modules,
                                                  out),
                            to = paths_describe(&decoder->paths, (uint32_t)entry->second, modules,
                                                out);
        const struct table_entry *misses =
            table_find(&source->mispredicted, entry->first, entry->second);
        profile_add(out, sampled_branch, source->sampler.name, from.name, from.address, to.name,
                    to.address, entry->number, misses ? misses->number : 0);
    }
}

static void publish_threads(struct stack_decoder *decoder, struct profile *out) {
    vec_each (sums, &decoder->thread_sums) {
        struct frame_record at =
            paths_describe(&decoder->paths, sums->step, &decoder->context->modules, out);
        bool is_code = at.kind == FRAME_CODE || at.kind == FRAME_UNNAMED;
        profile_add(out, thread_sample, sums->event, is_code ? at.name : NULL, at.address,
                    sums->pid, sums->tid, sums->comm, sums->samples, sums->period);
    }
}

void stacks_finish(struct stack_decoder *decoder, struct profile *out) {
    for (const struct table_entry *entry = NULL; (entry = table_next(&decoder->sources, entry));) {
        const struct source *source = entry->pointer;
        profile_put(out, RECORD_MEASURE, &source->measure);
        profile_count(out, "samples", source->measure.samples);
        fields_publish(&source->fields, source->sampler.name, out);
        publish_branches(decoder, source, out);
    }
    /* simpleperf unwinds as it records, and leaves chains that are whole. */
    const char *recorder = decoder->context->recording.recorder;
    if (decoder->lacking_callers && !(recorder && strstr(recorder, "simpleperf")))
        problem_add(out, CAUSE_NO_LINK_REGISTER, .count = decoder->lacking_callers,
                    .message = "Samples were taken in functions that had no frame, and the link "
                               "register was not recorded, so the nearest caller is missing.",
                    .remedy = "Record with perf 5.17 or later, or add --user-regs=lr.");
    publish_threads(decoder, out);
    paths_report_losses(&decoder->paths, &decoder->context->modules, out);
    off_cpu_finish(&decoder->off_cpu, decoder->context, &decoder->paths, out);
    paths_publish(&decoder->paths, &decoder->context->modules, out);
}
