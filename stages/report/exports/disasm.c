/* The executed instructions in order, under headings that say who ran them, when, and from where.
 */
#include "pipeline/base/intern.h"
#include "stages/report/exports/disasm_code.h"
#include "stages/report/exports/exports.h"

#include <inttypes.h>

/* Each process may load its code at new addresses, so what is kept needs a bound. */
enum { MOST_HELD_BYTES = 128 << 20, NANOSECONDS = 1000000000 };

struct listing {
    struct code code;
    struct text *out;
    struct placement *placement; /* of the latest range */
    struct flow_record context;  /* the record that `context_text` was made from */
    struct text context_text;
    struct origin origin; /* of the heading in force; its function is NULL if there is none */
    uint64_t next_address, listed;
    struct table is_inside; /* by CPU: whether --function chose its latest instruction */
};

static void begin(struct exporting *exporting) {
    struct listing *listing = exporting->state;
    if (!listing) {
        listing = exporting->state = memory_zeroed(1, sizeof *listing);
        listing->out = &exporting->out->text;
        listing->code = (struct code){
            exporting->options, palette_for(exporting->options->color, exporting->out->descriptor),
            memory_zeroed(exporting->options->functions.count + 1, sizeof(bool))};
    }
    code_close(&listing->code);
    code_open(&listing->code, exporting->profile);
    table_free(&listing->is_inside);
    listing->placement = NULL;
    listing->origin.function = NULL;
}

static void release(struct exporting *exporting) {
    struct listing *listing = exporting->state;
    if (!listing)
        return;
    code_close(&listing->code);
    free(listing->code.matched);
    text_free(&listing->context_text);
    table_free(&listing->is_inside);
    free(listing);
}

static void add_id(struct text *out, uint64_t id) {
    if (id == NO_ID)
        text_add_char(out, '-');
    else
        text_add_decimal(out, id);
}

static void set_context(struct listing *listing, const struct flow_record *flow) {
    const struct flow_record *old = &listing->context;
    if (flow->time == old->time && flow->cpu == old->cpu && flow->tid == old->tid &&
        flow->pid == old->pid && flow->comm == old->comm)
        return;
    listing->context = *flow;
    listing->origin.function = NULL;
    struct text *out = &listing->context_text;
    out->size = 0;
    text_add(out, listing->code.palette->quiet);
    text_add_printable(out, *flow->comm ? flow->comm : "-");
    text_add_char(out, ' ');
    add_id(out, flow->pid);
    text_add_char(out, '/');
    add_id(out, flow->tid);
    if (flow->cpu == NO_ID)
        text_add(out, " [---] ");
    else
        text_format(out, " [%03" PRIu64 "] ", flow->cpu);
    if (flow->time)
        text_format(out, "%" PRIu64 ".%09" PRIu64, flow->time / NANOSECONDS,
                    flow->time % NANOSECONDS);
    else
        text_add_char(out, '-');
    text_add(out, listing->code.palette->end);
    text_add_char(out, ' ');
}

static bool is_filtered(const struct listing *listing) {
    return listing->code.options->functions.count;
}

static void start_event(struct listing *listing, const char *colour, const char *words) {
    text_add_bytes(listing->out, listing->context_text.data, listing->context_text.size);
    text_format(listing->out, "%s** %s", colour, words);
    listing->origin.function = NULL;
}

static void end_event(struct listing *listing) {
    text_add(listing->out, listing->code.palette->end);
    text_add_char(listing->out, '\n');
}

static void write_gap(struct listing *listing, const char *cause) {
    static const struct {
        const char *cause, *words;
    } losses[] = {
        {"trace-lost", "trace lost"},
        {"damaged-trace", "trace lost: it is damaged here"},
        {"contradiction", "trace lost: a contradiction between the trace and the code"},
        {"missing-image", "trace lost: the code that ran is not at hand"},
    };
    const struct palette *palette = listing->code.palette;
    if (string_equals(cause, "trace-on")) {
        start_event(listing, palette->notice, "trace on");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        if (string_equals(cause, losses[i].cause)) {
            start_event(listing, palette->alarm, losses[i].words);
            return;
        }
    }
    start_event(listing, palette->alarm, "trace lost: ");
    text_add_printable(listing->out, cause);
}

static void write_event(struct listing *listing, const struct flow_record *flow) {
    const char *colour = listing->code.palette->notice;
    if (flow->kind == FLOW_GAP) {
        write_gap(listing, flow->detail);
    } else if (flow->kind == FLOW_EXCEPTION_RETURN) {
        start_event(listing, colour, "exception return");
    } else {
        start_event(listing, colour, "exception ");
        text_add_printable(listing->out, flow->detail);
        if (flow->start) {
            text_add(listing->out, ", return address ");
            text_add_hex(listing->out, flow->start);
            code_add_label(&listing->code, code_placement(&listing->code, flow), flow->start,
                           listing->out);
        }
    }
    end_event(listing);
}

static void write_unknown_code(struct listing *listing, uint64_t start, uint64_t end) {
    start_event(listing, listing->code.palette->alarm, "ran ");
    text_format(listing->out, "0x%" PRIx64 " to 0x%" PRIx64 ", whose code is not in the input",
                start, end);
    end_event(listing);
}

static inline void write_instruction(struct listing *listing,
                                     const struct instruction *instruction) {
    if (!origins_are_equal(&instruction->origin, &listing->origin)) {
        listing->origin = instruction->origin;
        text_add_bytes(listing->out, listing->context_text.data, listing->context_text.size);
        text_add_bytes(listing->out, instruction->text + instruction->line_size,
                       instruction->heading_size);
    }
    text_add_bytes(listing->out, instruction->text, instruction->line_size);
}

static struct placement *placement_of(struct listing *listing, const struct flow_record *flow) {
    const struct placement *latest = listing->placement;
    if (!latest || latest->identity != flow->image || latest->bias != flow->start - flow->address ||
        latest->set != flow->instruction_set)
        listing->placement = code_placement(&listing->code, flow);
    return listing->placement;
}

/* False once the limit is reached. */
static bool write_range(struct listing *listing, const struct flow_record *flow) {
    struct placement *placement = placement_of(listing, flow);
    if (flow->start != listing->next_address)
        listing->origin.function = NULL; /* a jump changes the offset */
    listing->next_address = flow->end;
    struct instruction *instruction = NULL, **link = &instruction;
    for (uint64_t address = flow->start; address < flow->end;
         address = span_end(address, instruction->size), link = &instruction->next) {
        if (!*link)
            *link = code_instruction(&listing->code, placement, address);
        instruction = *link;
        if (!instruction) {
            if (!is_filtered(listing))
                write_unknown_code(listing, address, flow->end);
            break;
        }
        if (!instruction->is_chosen) {
            listing->origin.function = NULL;
            continue;
        }
        write_instruction(listing, instruction);
        if (++listing->listed == listing->code.options->limit)
            return false;
    }
    if (is_filtered(listing))
        table_at(&listing->is_inside, flow->cpu, 0)->number = instruction && instruction->is_chosen;
    return true;
}

static void write_step(struct exporting *exporting, const struct record *record) {
    const struct flow_record *flow = &record->as.flow;
    if (record->type != RECORD_FLOW || flow->kind > FLOW_GAP)
        return;
    struct listing *listing = exporting->state;
    if (listing->code.held_bytes > MOST_HELD_BYTES) {
        code_forget(&listing->code);
        listing->placement = NULL;
    }
    set_context(listing, flow);
    if (flow->kind == FLOW_RANGE)
        exporting->has_enough = !write_range(listing, flow);
    else if (!is_filtered(listing) || table_at(&listing->is_inside, flow->cpu, 0)->number)
        write_event(listing, flow);
}

static bool finish(struct exporting *exporting, struct error *error) {
    const struct listing *listing = exporting->state;
    if (!listing && !profile_counter(exporting->profile, "trace.fragments"))
        return fail(error, "the input holds samples but no instruction trace; record with "
                           "`perf record -e cs_etm//u -- PROGRAM`, or use `tracemill report`");
    const struct words *patterns = &exporting->options->functions;
    for (size_t i = 0; i < patterns->count; i++) {
        if (listing && listing->code.matched[i])
            continue;
        struct text pattern = {0};
        text_add_printable(&pattern, patterns->items[i]);
        const char *shown = intern(text_string(&pattern));
        text_free(&pattern);
        if (!listing || !listing->listed)
            return fail(error,
                        "--function %s: no function of that name was seen to run; check the name "
                        "and --symfs, or try a pattern such as '*%s*'",
                        shown, shown);
        if (!exporting->options->quiet)
            fprintf(stderr,
                    "tracemill: note: --function %s: no function of that name was seen to run\n",
                    shown);
    }
    return true;
}

const struct exporter disasm_exporter = {.stream = write_step,
                                         .streamed = RECORD_FLOW,
                                         .finish = finish,
                                         .begin = begin,
                                         .release = release};
