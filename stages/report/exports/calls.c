/* Calls and returns in order, indented, with their durations. */
#include "pipeline/analysis/lookup.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "stages/report/exports/call_words.h"
#include "stages/report/exports/exports.h"

#include <inttypes.h>

enum { THREAD_WIDTH = 20, TIME_WIDTH = 17, DURATION_WIDTH = 21, DEEPEST_INDENT = 60 };

struct label {
    const char *name;
    bool is_chosen; /* by --function */
};

struct listed_thread {
    uint64_t depth;
    uint64_t chosen_depth; /* of the outermost frame that --function chose, plus 1; or 0 */
    const char *comm, *heading;
};

struct listing {
    const struct options *options;
    struct text *out;
    struct table labels;  /* by a frame's name and address */
    struct table threads; /* by tid and CPU */
    /* An entry waits, so that a call that makes none takes one line. */
    struct call_record entry;
    struct listed_thread *entering; /* NULL if none waits */
    const struct label *entered;
    uint64_t lines;
};

static const struct label *label_of(struct exporting *exporting, const struct call_record *call) {
    struct listing *listing = exporting->state;
    struct table_entry *entry = table_at(&listing->labels, table_key(call->name), call->address);
    if (!entry->pointer) {
        const char *name =
            call_words_frame(exporting->profile, call->kind, call->name, call->address);
        struct text clean = {0};
        text_add_printable(&clean, name);
        struct label label = {intern(text_string(&clean))};
        text_free(&clean);
        vec_each (pattern, &listing->options->functions)
            label.is_chosen |= lookup_name_matches(*pattern, name);
        entry->pointer = memory_copy(&label, sizeof label);
    }
    return entry->pointer;
}

static struct listed_thread *thread_of(struct listing *listing, const struct call_record *call) {
    struct table_entry *entry = table_at(&listing->threads, call->tid, call->cpu);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct listed_thread));
    struct listed_thread *thread = entry->pointer;
    if (thread->comm != call->comm) {
        struct text heading = {0};
        text_add_printable(&heading, call->comm);
        if (call->cpu != NO_ID || call->tid == NO_ID)
            text_add(&heading,
                     call->cpu == NO_ID ? " -" : intern_format(" [%03" PRIu64 "]", call->cpu));
        else
            text_format(&heading, " %" PRIu64, call->tid);
        thread->comm = call->comm;
        thread->heading = intern_format("%-*s ", THREAD_WIDTH, text_string(&heading));
        text_free(&heading);
    }
    return thread;
}

static void add_spaces(struct text *out, size_t count) {
    while (count--)
        text_add_char(out, ' ');
}

/* Moves what was added since `start` to the right of a column. */
static void align_right(struct text *out, size_t start, size_t width) {
    size_t size = out->size - start, missing = width - min_u64(width, size);
    add_spaces(out, missing);
    memmove(out->data + start + missing, out->data + start, size);
    memset(out->data + start, ' ', missing);
}

/* `at` gives the time, and `end` the duration. Either is the other if the line has one record. */
static void write_line(struct listing *listing, const struct listed_thread *thread, uint64_t depth,
                       const struct call_record *at, const struct call_record *end,
                       const struct label *label) {
    if (listing->options->limit && listing->lines == listing->options->limit)
        return;
    listing->lines++;
    struct text *out = listing->out;
    text_add(out, thread->heading);
    size_t start = out->size;
    call_words_add_moment(out, at->time, at->ticks);
    if (out->size == start)
        text_add_char(out, '-');
    align_right(out, start, TIME_WIDTH);
    start = out->size;
    if (end->unit != UNIT_UNKNOWN) {
        text_add_char(out, ' ');
        text_add_grouped(out, end->duration);
        text_add_char(out, ' ');
        text_add(out, end->unit == UNIT_NANOSECONDS ? "n" : call_words_unit(end->unit));
        text_add_char(out, end->duration == 1 && end->unit != UNIT_NANOSECONDS ? ' ' : 's');
    } else if (end->step >= CALL_LEAVE) {
        text_add_char(out, '?');
    }
    align_right(out, start, DURATION_WIDTH);
    text_add(out, " | ");
    depth -= thread->chosen_depth ? thread->chosen_depth - 1 : 0;
    add_spaces(out, 2 * min_u64(depth, DEEPEST_INDENT));
    if (depth > DEEPEST_INDENT)
        text_format(out, "(%" PRIu64 ") ", depth);
    if (at->step == CALL_LEAVE)
        text_add(out, "} ");
    text_add(out, label->name);
    if (end->step < CALL_LEAVE)
        text_add(out, " {");
    text_add(out,
             at->step == CALL_RESUME && at->kind != FRAME_MARK ? "  (entered earlier)\n" : "\n");
}

static void write_entry(struct listing *listing, const struct call_record *end) {
    if (listing->entering)
        write_line(listing, listing->entering, listing->entering->depth - 1, &listing->entry, end,
                   listing->entered);
    listing->entering = NULL;
}

static void write_call(struct exporting *exporting, const struct record *record) {
    const struct call_record *call = &record->as.call;
    if (record->type != RECORD_CALL || call->step > CALL_UNTRACED)
        return;
    struct listing *listing = exporting->state;
    struct listed_thread *thread = thread_of(listing, call);
    const struct label *label = label_of(exporting, call);
    bool is_leaf = call->step == CALL_LEAVE && listing->entering == thread;
    write_entry(listing, is_leaf ? call : &listing->entry);
    if (call->step < CALL_LEAVE && label->is_chosen && !thread->chosen_depth)
        thread->chosen_depth = thread->depth + 1;
    thread->depth += call->step < CALL_LEAVE;
    thread->depth -= call->step == CALL_LEAVE && thread->depth;
    if (thread->chosen_depth || !listing->options->functions.count) {
        if (call->step < CALL_LEAVE) {
            listing->entry = *call;
            listing->entering = thread;
            listing->entered = label;
        } else if (!is_leaf) {
            write_line(listing, thread, thread->depth, call, call, label);
        }
    }
    if (thread->depth < thread->chosen_depth)
        thread->chosen_depth = 0;
    exporting->has_enough = listing->options->limit && listing->lines == listing->options->limit;
}

static void forget(struct listing *listing) {
    write_entry(listing, &listing->entry);
    table_free_pointers(&listing->labels);
    table_free_pointers(&listing->threads);
}

static void begin(struct exporting *exporting) {
    if (!exporting->state)
        exporting->state = memory_copy(&(struct listing){exporting->options, &exporting->out->text},
                                       sizeof(struct listing));
    forget(exporting->state);
}

static bool finish(struct exporting *exporting, struct error *error) {
    struct listing *listing = exporting->state;
    if (!listing)
        return fail(error, "the input holds no traced calls; a listing needs trace from `perf "
                           "record -e cs_etm//u -- PROGRAM`, and the binaries that ran");
    forget(listing);
    return listing->lines ||
           fail(error, "--function: no function of that name was seen to be called; check the "
                       "name and --symfs, or try a pattern such as '*NAME*'");
}

static void release(struct exporting *exporting) {
    if (exporting->state)
        forget(exporting->state);
    free(exporting->state);
}

const struct exporter calls_exporter = {.stream = write_call,
                                        .streamed = RECORD_CALL,
                                        .begin = begin,
                                        .finish = finish,
                                        .release = release};
