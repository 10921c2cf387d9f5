#include "stages/decode/samples/threads.h"

#include "pipeline/analysis/spe_limits.h"

static uint32_t find_sums(struct strand_table *table, uint32_t strand, uint64_t at) {
    struct table_entry *entry = table_at(&table->numbers, strand, at);
    if (!entry->number) {
        vec_push(&table->sums, (struct strand_sums){at, strand});
        entry->number = table->sums.count;
    }
    return (uint32_t)entry->number - 1;
}

static void free_sums(struct strand_table *table) {
    vec_free(&table->sums);
    table_free(&table->numbers);
}

uint32_t threads_sums_of(struct threads *threads, const char *event, const struct thread *thread,
                         uint32_t step) {
    struct table_entry *names =
        table_at(&threads->name_numbers, table_key(event), table_key(thread->comm));
    if (!names->number)
        names->number = threads->name_numbers.count;
    struct table_entry *entry = table_at(&threads->strand_numbers, names->number,
                                         (uint64_t)thread->pid << 32 | thread->tid);
    if (!entry->number) {
        vec_push(&threads->strands, (struct strand){event, thread->comm, thread->pid, thread->tid});
        entry->number = threads->strands.count;
    }
    return find_sums(&threads->by_step, (uint32_t)entry->number - 1, step);
}

uint32_t threads_sums_like(struct threads *threads, const char *event, uint32_t sums) {
    const struct strand_sums *like = &threads->by_step.sums.items[sums];
    const struct strand *strand = &threads->strands.items[like->strand];
    struct thread thread = {.pid = strand->pid, .tid = strand->tid, .comm = strand->comm};
    return threads_sums_of(threads, event, &thread, (uint32_t)like->at);
}

void threads_add(struct threads *threads, uint32_t sums, uint64_t period) {
    threads->by_step.sums.items[sums].samples++;
    threads->by_step.sums.items[sums].period += period;
}

static void coarsen(struct threads *threads, unsigned shift) {
    struct strand_table coarse = {0};
    vec_each (fine, &threads->by_time.sums) {
        uint32_t index =
            find_sums(&coarse, fine->strand, fine->at >> (shift - threads->time_shift));
        coarse.sums.items[index].samples += fine->samples;
        coarse.sums.items[index].period += fine->period;
        threads->strands.items[fine->strand].latest = 0;
    }
    free_sums(&threads->by_time);
    threads->by_time = coarse;
    threads->time_shift = shift;
}

void threads_span(struct threads *threads, uint64_t time) {
    threads->first_time = threads->first_time ? min_u64(threads->first_time, time) : time;
    threads->last_time = max_u64(threads->last_time, time);
    unsigned shift = threads->time_shift ? threads->time_shift : LEAST_TIME_SHIFT;
    while ((threads->last_time >> shift) - (threads->first_time >> shift) >= MOST_MOMENTS)
        shift++;
    if (shift != threads->time_shift)
        coarsen(threads, shift);
}

void threads_add_moment(struct threads *threads, uint32_t sums, uint64_t time, uint64_t period) {
    uint32_t strand = threads->by_step.sums.items[sums].strand,
             *latest = &threads->strands.items[strand].latest;
    uint64_t at = time >> threads->time_shift;
    if (!*latest || threads->by_time.sums.items[*latest - 1].at != at)
        *latest = find_sums(&threads->by_time, strand, at) + 1;
    threads->by_time.sums.items[*latest - 1].samples++;
    threads->by_time.sums.items[*latest - 1].period += period;
}

void threads_publish(const struct threads *threads, const struct paths *paths,
                     struct modules *modules, const char *recording, struct profile *out) {
    vec_each (sums, &threads->by_step.sums) {
        const struct strand *strand = &threads->strands.items[sums->strand];
        struct frame_record at = paths_describe(paths, (uint32_t)sums->at, modules, out);
        bool is_code = at.kind == FRAME_CODE || at.kind == FRAME_UNNAMED;
        profile_add(out, thread_sample, strand->event, is_code ? at.name : NULL, at.address,
                    strand->pid, strand->tid, strand->comm, sums->samples, sums->period);
    }
    vec_each (sums, &threads->by_time.sums) {
        const struct strand *strand = &threads->strands.items[sums->strand];
        profile_add(out, sample_moment, strand->event, recording, sums->at << threads->time_shift,
                    strand->pid, strand->tid, strand->comm, threads->time_shift, sums->samples,
                    sums->period);
    }
}

void threads_free(struct threads *threads) {
    vec_free(&threads->strands);
    table_free(&threads->name_numbers);
    table_free(&threads->strand_numbers);
    free_sums(&threads->by_step);
    free_sums(&threads->by_time);
}
