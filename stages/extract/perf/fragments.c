#include "stages/extract/perf/fragments.h"

#include "pipeline/analysis/problems.h"
#include "stages/extract/format/format.h"

/* perf pads each buffer to 8 bytes. */
enum { MAX_PADDING = 7 };
enum { SPE_PADDING = 0x00, ETE_IGNORE = 0x70 };

/* The buffers of one CPU, or of one thread, in order of offset. */
struct queue {
    struct aux_buffer *items;
    size_t count;
    uint64_t cut_up_to; /* so that overlapping snapshots give each byte once */
    struct moment last_span;
    size_t latest; /* the number of its last fragment, from 1 */
    unsigned next_flags;
    bool has_spans, is_raw;
};

struct cutter {
    struct table queues;
    struct fragments fragments;
    bool is_snapshot, has_raw_spans;
    uint64_t spe_truncations, spe_collisions;
    uint64_t truncations, collisions, absent_bytes, unclaimed_bytes;
};

static uint64_t owner_key(uint32_t cpu, uint32_t tid) {
    return cpu != NO_ID ? cpu : 1ULL << 32 | tid;
}

static int compare_buffers(const void *left, const void *right) {
    const struct aux_buffer *a = left, *b = right;
    int order = compare_u64(a->source, b->source);
    order = order ? order : compare_u64(owner_key(a->cpu, a->tid), owner_key(b->cpu, b->tid));
    order = order ? order : compare_u64(a->offset, b->offset);
    return order ? order : compare_u64(a->moment.position, b->moment.position);
}

static int compare_leading_moments(const void *left, const void *right) {
    return moment_compare(*(const struct moment *)left, *(const struct moment *)right);
}

static int compare_fragments(const void *left, const void *right) {
    const struct fragment *a = left, *b = right;
    int order = moment_compare(a->until, b->until);
    return order ? order : compare_u64((uintptr_t)a->data.data, (uintptr_t)b->data.data);
}

static uint64_t end_of(const struct aux_buffer *buffer) {
    return span_end(buffer->offset, buffer->data.size);
}

static struct queue *find_queue(const struct cutter *cutter, enum event_source source, uint32_t cpu,
                                uint32_t tid) {
    const struct table_entry *entry = table_find(&cutter->queues, owner_key(cpu, tid), source);
    if (!entry)
        entry = table_find(&cutter->queues, owner_key(NO_ID, tid), source);
    return entry ? entry->pointer : NULL;
}

/* The drivers of TRBE and SPE align their buffers with filler that no AUX record claims. */
static void pass_unclaimed(struct aux_buffer *buffer, uint64_t end) {
    const uint8_t *data = buffer->data.data;
    uint64_t start = buffer->seen_to;
    while (start < end && (data[start] == SPE_PADDING ||
                           (data[start] == ETE_IGNORE && buffer->source != SOURCE_SPE)))
        start++;
    buffer->unclaimed += start < end ? end - buffer->seen_to : 0;
    buffer->seen_to = max_u64(buffer->seen_to, end);
}

/* A buffer names the thread that perf started, and an AUX record the one that had just run. */
static uint32_t thread_of(const struct aux_buffer *buffer, const struct aux_span *span) {
    bool follows_threads = buffer->cpu != NO_ID && buffer->tid && buffer->tid != NO_ID;
    return follows_threads && span->tid && span->tid != NO_ID ? span->tid : buffer->tid;
}

static void note_loss(struct cutter *cutter, struct queue *queue) {
    queue->next_flags |= FRAGMENT_LOST_BEFORE;
    if (queue->latest)
        cutter->fragments.items[queue->latest - 1].flags |= FRAGMENT_LOST_AFTER;
}

static void add_fragment(struct cutter *cutter, struct queue *queue, struct aux_buffer *buffer,
                         const struct aux_span *span, uint64_t start, uint64_t end) {
    bool is_raw = (span->flags & AUX_FORMAT_MASK) == AUX_FORMAT_RAW;
    bool is_snapshot = cutter->is_snapshot || span->flags & AUX_OVERWRITE;
    if (is_snapshot && start > queue->cut_up_to)
        queue->next_flags |= FRAGMENT_SKIPPED_BEFORE;
    vec_push(&cutter->fragments,
             (struct fragment){
                 .since = queue->last_span,
                 .until = span->moment,
                 .data = bytes_slice(buffer->data, start - buffer->offset, end - start),
                 .cpu = buffer->cpu != NO_ID ? buffer->cpu : span->cpu,
                 .tid = thread_of(buffer, span),
                 .format = buffer->source == SOURCE_SPE ? FRAGMENT_SPE
                           : is_raw                     ? FRAGMENT_RAW
                                                        : FRAGMENT_FRAMED,
                 .flags = queue->next_flags | (is_snapshot ? FRAGMENT_SNAPSHOT : 0) |
                          (span->flags & AUX_PARTIAL ? FRAGMENT_CUT : 0),
             });
    pass_unclaimed(buffer, start - buffer->offset);
    buffer->seen_to = end - buffer->offset;
    buffer->is_claimed = true;
    queue->latest = cutter->fragments.count;
    queue->cut_up_to = end;
    queue->next_flags = FRAGMENT_FOLLOWS;
}

/* In a snapshot the span's offset is its end, and its start may have been overwritten. */
static void cut_snapshot(struct cutter *cutter, struct queue *queue, const struct aux_span *span) {
    uint64_t end = span->offset, start = end - min_u64(span->size, end);
    struct aux_buffer *holder = NULL;
    for (size_t i = end ? vec_rank(queue, offset, end - 1) : 0;
         i > 0 && end_of(&queue->items[i - 1]) >= end; i--) {
        holder = &queue->items[i - 1];
        if (holder->offset <= start)
            break;
    }
    if (!holder)
        return;
    start = max_u64(max_u64(start, holder->offset), queue->cut_up_to);
    if (start < end)
        add_fragment(cutter, queue, holder, span, start, end);
}

static void cut_span(struct cutter *cutter, struct queue *queue, const struct aux_span *span) {
    uint64_t at = max_u64(span->offset, queue->cut_up_to), end = span_end(span->offset, span->size);
    while (at < end) {
        size_t next = vec_rank(queue, offset, at);
        uint64_t limit = next < queue->count ? min_u64(end, queue->items[next].offset) : end;
        if (next && end_of(&queue->items[next - 1]) > at) {
            limit = min_u64(limit, end_of(&queue->items[next - 1]));
            add_fragment(cutter, queue, &queue->items[next - 1], span, at, limit);
        } else {
            cutter->absent_bytes += limit - at;
            note_loss(cutter, queue);
        }
        at = limit;
    }
}

static void take_span(struct cutter *cutter, const struct aux_span *span) {
    bool is_raw = (span->flags & AUX_FORMAT_MASK) == AUX_FORMAT_RAW;
    bool truncated = span->flags & AUX_TRUNCATED, collided = span->flags & AUX_COLLISION;
    cutter->has_raw_spans |= is_raw;
    bool is_spe = span->source == SOURCE_SPE;
    *(is_spe ? &cutter->spe_truncations : &cutter->truncations) += truncated;
    *(is_spe ? &cutter->spe_collisions : &cutter->collisions) += collided;
    /* The offsets of SPE snapshots wrap, so their buffers are taken whole. */
    if (is_spe && cutter->is_snapshot)
        return;
    struct queue *queue = find_queue(cutter, span->source, span->cpu, span->tid);
    if (!queue) {
        cutter->absent_bytes += span->flags & AUX_OVERWRITE ? 0 : span->size;
        return;
    }
    if (span->flags & AUX_OVERWRITE)
        cut_snapshot(cutter, queue, span);
    else
        cut_span(cutter, queue, span);
    queue->has_spans = true;
    queue->is_raw |= is_raw;
    queue->last_span = span->moment;
    if (truncated || (collided && !is_spe))
        note_loss(cutter, queue);
}

/* A buffer whose AUX records are all missing is decoded whole; a part of one is only counted. */
static void take_unclaimed(struct cutter *cutter, struct queue *queue) {
    if (cutter->is_snapshot && queue->has_spans)
        return;
    queue->cut_up_to = 0;
    queue->last_span = (struct moment){0};
    bool is_raw = queue->has_spans ? queue->is_raw : cutter->has_raw_spans;
    vec_each (buffer, queue) {
        uint64_t start = cutter->is_snapshot && buffer->source != SOURCE_SPE
                             ? max_u64(buffer->offset, queue->cut_up_to)
                             : buffer->offset;
        struct aux_span whole = {
            .moment = buffer->moment, .flags = is_raw ? AUX_FORMAT_RAW : 0, .cpu = NO_ID};
        pass_unclaimed(buffer, buffer->data.size);
        if (!buffer->is_claimed && start < end_of(buffer) &&
            (buffer->unclaimed || !queue->has_spans))
            add_fragment(cutter, queue, buffer, &whole, start, end_of(buffer));
        else if (!cutter->is_snapshot && buffer->unclaimed > MAX_PADDING)
            cutter->unclaimed_bytes += buffer->unclaimed;
    }
}

static void report_losses(const struct cutter *cutter, struct profile *problems) {
    static const char bigger_buffer[] =
        "Give perf a larger AUX buffer (-m ,64M), or trace less with --filter.";
    if (cutter->truncations)
        problem_add(
            problems, CAUSE_AUX_TRUNCATED, .count = cutter->truncations,
            .message = "The trace buffer filled up, and tracing stopped until perf had emptied it.",
            .remedy = bigger_buffer);
    if (cutter->collisions)
        problem_add(problems, CAUSE_AUX_COLLISION, .count = cutter->collisions,
                    .message = "The trace buffer wrapped, and a little trace was lost each time.",
                    .remedy = bigger_buffer);
    if (cutter->spe_truncations)
        problem_add(
            problems, CAUSE_SPE_TRUNCATED, .count = cutter->spe_truncations,
            .message = "The SPE buffer filled up, and sampling stopped until perf had emptied it.",
            .remedy = "Give perf a larger AUX buffer (-m ,64M), or sample less often (-c).");
    if (cutter->spe_collisions)
        problem_add(problems, CAUSE_SPE_COLLISION, .count = cutter->spe_collisions,
                    .message = "SPE dropped samples because the one before was still in flight, so "
                               "slow operations hide those that follow them.",
                    .remedy = "Sample less often: raise the period with -c.");
    if (cutter->absent_bytes)
        problem_add(
            problems, CAUSE_AUX_ABSENT, .count = cutter->absent_bytes,
            .message = "The kernel announced trace that is not in the file.",
            .remedy =
                "Record to a faster disk, and let the recorder finish before copying the file.");
    if (cutter->unclaimed_bytes)
        problem_add(
            problems, CAUSE_AUX_UNCLAIMED, .count = cutter->unclaimed_bytes,
            .message =
                "Some trace has no AUX record to say where it starts, so it was not decoded.",
            .remedy = "Give perf a larger data buffer (-m 8M), so that no records are lost.");
}

struct fragments fragments_cut(struct aux_records *aux, struct profile *problems) {
    struct cutter cutter = {.is_snapshot = aux->is_snapshot};
    vec_sort(&aux->buffers, compare_buffers);
    vec_sort(&aux->spans, compare_leading_moments);
    vec_each (buffer, &aux->buffers) {
        struct table_entry *entry =
            table_at(&cutter.queues, owner_key(buffer->cpu, buffer->tid), buffer->source);
        if (!entry->pointer)
            entry->pointer = memory_copy(&(struct queue){.items = buffer}, sizeof(struct queue));
        ((struct queue *)entry->pointer)->count++;
    }
    vec_each (span, &aux->spans)
        take_span(&cutter, span);
    for (struct table_entry *entry = NULL; (entry = table_next(&cutter.queues, entry));)
        take_unclaimed(&cutter, entry->pointer);
    table_free_pointers(&cutter.queues);
    report_losses(&cutter, problems);
    vec_sort(&cutter.fragments, compare_fragments);
    return cutter.fragments;
}
