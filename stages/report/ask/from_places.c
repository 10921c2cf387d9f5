/* The figures that lie at instructions: group_by() adds them up, apart for each thread or datum. */
#include "pipeline/analysis/lookup.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/spe_figures.h"
#include "stages/report/ask/sources.h"

#include <inttypes.h>

struct source {
    enum record_type type;
    unsigned keys; /* besides those of the place; the question must need one of them */
    void (*label)(const struct source *source, const struct answer *answer, const void *row,
                  struct labels *labels);
    void (*add)(const struct source *source, struct answer *answer, size_t row, const void *sum);
    size_t thread, figures; /* where its `pid` and its SPE figures lie */
    enum sum sum;           /* what add_traced() adds to */
};

/* As it lies in each record that has one. */
struct __attribute__((may_alias)) thread {
    uint64_t pid, tid;
    const char *comm;
};

static void label_thread(const struct source *source, const struct answer *answer, const void *row,
                         struct labels *labels) {
    (void)answer;
    const struct thread *thread = (const void *)((const char *)row + source->thread);
    labels->text[KEY_COMM] = thread->comm;
    if (thread->pid != NO_ID)
        labels->text[KEY_PID] = intern_format("%" PRIu64, thread->pid);
    if (thread->tid != NO_ID)
        labels->text[KEY_THREAD] = intern_format("%" PRIu64 ":%s", thread->tid, thread->comm);
}

static void label_variable(const struct source *source, const struct answer *answer,
                           const void *row, struct labels *labels) {
    (void)source;
    const struct spe_use_record *use = row;
    const struct variable_record *variable =
        lookup_variable(answer->profile, use->data_image, use->data_address);
    labels->text[KEY_VARIABLE] = variable ? variable->name : NULL;
}

static void label_type(const struct source *source, const struct answer *answer, const void *row,
                       struct labels *labels) {
    (void)source, (void)answer;
    const struct data_use_record *use = row;
    labels->text[KEY_TYPE] = use->type;
    labels->text[KEY_FIELD] = use->field;
}

static void add_range(const struct source *source, struct answer *answer, size_t row,
                      const void *sum) {
    (void)source;
    sources_add(answer, row, SUM_INSTRUCTIONS, (double)((const struct range_record *)sum)->count);
}

static void add_timing(const struct source *source, struct answer *answer, size_t row,
                       const void *sum) {
    (void)source;
    const struct timing_record *timing = sum;
    sources_add(answer, row, SUM_CYCLES, (double)timing->millicycles / CYCLE_PARTS);
    sources_add(answer, row, SUM_TIMED, (double)timing->timed);
}

static void add_samples(const struct source *source, struct answer *answer, size_t row,
                        const void *sum) {
    (void)source;
    const struct thread_sample_record *samples = sum;
    sources_add(answer, row, SUM_SAMPLES, (double)samples->samples);
    sources_add(answer, row, SUM_PERIOD, (double)samples->period);
}

static void add_traced(const struct source *source, struct answer *answer, size_t row,
                       const void *sum) {
    sources_add(answer, row, source->sum,
                (double)((const struct thread_sample_record *)sum)->period);
}

static void add_spe(const struct source *source, struct answer *answer, size_t row,
                    const void *sum) {
    const struct spe_figures *spe = (const void *)((const char *)sum + source->figures);
    const uint64_t values[SUM_COUNT] = {
        [SUM_SPE_SAMPLES] = spe->samples,
        [SUM_FILTERED] = spe->filtered,
        [SUM_LATENCY] = spe->total_latency,
        [SUM_ISSUE_LATENCY] = spe->issue_latency,
        [SUM_LOAD_LATENCY] = spe->load_latency,
        [SUM_LOADS] = spe->loads,
        [SUM_STORES] = spe->stores,
        [SUM_L1D_MISS] = spe->l1d_miss,
        [SUM_L1D_ACCESS] = spe->l1d_access,
        [SUM_LLC_MISS] = spe->llc_miss,
        [SUM_TLB_MISS] = spe->tlb_miss,
        [SUM_BRANCH_MISS] = spe->branch_miss,
        [SUM_REMOTE_ACCESS] = spe->remote_access,
    };
    for (enum sum each = SUM_SPE_SAMPLES; each < SUM_COUNT; each++)
        sources_add(answer, row, each, (double)values[each]);
}

#define SPE_IN(type) .figures = offsetof(struct type##_record, samples)
#define THREAD_IN(type) offsetof(struct type##_record, pid)

static const struct source sources[] = {
    {RECORD_RANGE, 0, NULL, add_range},
    {RECORD_TIMING, 0, NULL, add_timing},
    {RECORD_THREAD_SAMPLE, THREAD_KEYS, label_thread, add_samples, THREAD_IN(thread_sample)},
    {RECORD_SPE_INSTRUCTION, 0, NULL, add_spe, SPE_IN(spe_instruction)},
    {RECORD_SPE_THREAD_INSTRUCTION, THREAD_KEYS, label_thread, add_spe,
     THREAD_IN(spe_thread_instruction), SPE_IN(spe_thread_instruction)},
    {RECORD_SPE_USE, KEY(VARIABLE), label_variable, add_spe, SPE_IN(spe_use)},
    {RECORD_DATA_USE, TYPE_KEYS, label_type, add_spe, SPE_IN(data_use)},
};

/* It has no place, but older profiles have it too. */
static const struct source spe_threads = {RECORD_SPE_THREAD,     THREAD_KEYS,
                                          label_thread,          add_spe,
                                          THREAD_IN(spe_thread), SPE_IN(spe_thread)};

static unsigned group_keys(const struct question *question) {
    unsigned needed = question->needed | (question->filters_paths ? KEY(IMAGE) | KEY(FILE) : 0);
    return (needed & KEY(IMAGE) ? BY_IMAGE : 0U) | (needed & KEY(FILE) ? BY_FILE : 0U) |
           (needed & KEY(FUNCTION) ? BY_FUNCTION : 0U) | (needed & KEY(LINE) ? BY_LINE : 0U) |
           (needed & KEY(INSTRUCTION) ? BY_INSTRUCTION : 0U);
}

static void add_groups(struct answer *answer, const struct source *source, struct facts facts) {
    struct labels shared = {0};
    if (source->label)
        source->label(source, answer, facts.rows, &shared);
    struct groups groups = group_by(answer->profile, facts, group_keys(answer->question));
    vec_each (group, &groups) {
        struct labels labels = shared;
        sources_label_place(answer, group->place, &labels);
        source->add(source, answer, sources_row(answer, &labels), group->sum);
    }
    groups_free(&groups);
}

static void add_apart(struct answer *answer, const struct source *source, struct facts facts) {
    VEC(struct text) parts = {0};
    struct table numbers = {0};
    size_t size = facts.layout->size;
    for (const char *row = facts.rows; facts.count--; row += size) {
        struct labels labels = {0};
        source->label(source, answer, row, &labels);
        uint64_t hash = 0;
        for (enum key key = 0; key < KEY_COUNT; key++)
            hash = table_hash(hash, table_key(labels.text[key]));
        struct table_entry *entry = table_at(&numbers, hash, 0);
        if (!entry->number) {
            vec_push(&parts, (struct text){0});
            entry->number = parts.count;
        }
        text_add_bytes(&parts.items[entry->number - 1], row, size);
    }
    vec_each (part, &parts) {
        add_groups(answer, source, (struct facts){facts.layout, part->data, part->size / size});
        text_free(part);
    }
    vec_free(&parts);
    table_free(&numbers);
}

static void add_spe_threads(struct answer *answer, const struct profile *facts) {
    profile_each (thread, facts, spe_thread) {
        struct labels labels = {0};
        label_thread(&spe_threads, answer, thread, &labels);
        add_spe(&spe_threads, answer, sources_row(answer, &labels), thread);
    }
}

/* Only --calls sums trace by thread, and then a row stands for its whole function. */
static void add_traced_threads(struct answer *answer, const struct profile *facts,
                               const char *event, enum sum sum) {
    const struct source source = {RECORD_THREAD_SAMPLE,     THREAD_KEYS, label_thread, add_traced,
                                  THREAD_IN(thread_sample), .sum = sum};
    if (sources_suffice(answer, KEY(IMAGE) | KEY(FUNCTION) | THREAD_KEYS) &&
        !answer->question->filters_paths)
        add_apart(answer, &source, group_facts(facts, source.type, intern(event)));
}

static bool is_asked(const struct answer *answer, const struct source *source) {
    return sources_suffice(answer, source->keys | PLACE_KEYS) &&
           (!source->keys || answer->question->needed & source->keys);
}

void sources_add_places(struct answer *answer, const struct profile *facts) {
    /* Paths give the samples, but they know a thread only by its name. A thread's samples do not
     * say which kind of core took them. */
    bool needs_ids = answer->question->needed & (KEY(THREAD) | KEY(PID));
    const char *event = needs_ids && answer->sampled.measure && !answer->sampled.part
                            ? answer->sampled.measure->event
                            : intern("");
    for (const struct source *source = sources; source < sources + COUNT_OF(sources); source++) {
        struct facts rows = group_facts(facts, source->type, event);
        if (!is_asked(answer, source))
            continue;
        if (rows.count)
            (source->label ? add_apart : add_groups)(answer, source, rows);
        else if (source->type == RECORD_SPE_THREAD_INSTRUCTION && !group_keys(answer->question))
            add_spe_threads(answer, facts);
    }
    if (needs_ids) {
        add_traced_threads(answer, facts, TRACE_EVENT, SUM_INSTRUCTIONS);
        add_traced_threads(answer, facts, TRACE_CYCLES_EVENT, SUM_CYCLES);
    }
}
