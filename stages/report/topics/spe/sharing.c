/* Cache lines: those that cost the most, and those that CPUs take from each other. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/topics/spe/line_fields.h"
#include "stages/report/topics/spe/parts.h"

#include <assert.h>
#include <inttypes.h>

enum {
    MOST_LINES = 100,
    MOST_CONTENDED = 20,
    MOST_FINDINGS = 3,
    MOST_ACCESSES = 16,
    MOST_NAMES = 3
};
enum { LINE_SIZE = 1 << CACHE_LINE_SHIFT };
/* What it takes to call a line contended: see is_contended(). */
enum { LEAST_PEER_LOADS = 4, LEAST_MISSES = 16, TIME_SLACK = 50000000 };

enum sharing { SHARING_FALSE, SHARING_TRUE, SHARING_MIXED };

struct touch_list {
    const struct spe_touch_record **items;
    size_t count, capacity;
};

struct line {
    struct touch_list touches; /* borrowed; by offset, then party */
    struct touch_figures figures;
    size_t parties, cpus;
    struct line_fields fields; /* set only if it is shown */
};

struct lines {
    struct line *items;
    size_t count, capacity;
};

/* Who made an access: its thread, or its CPU where the thread is the idle task or is unknown. */
static uint64_t party_of(const struct spe_touch_record *touch) {
    return touch->tid && touch->tid != NO_ID ? touch->tid : 1ULL << 32 | touch->cpu;
}

/* Only physical addresses show that two processes have the same memory. */
static int compare_lines_of(const struct spe_touch_record *a, const struct spe_touch_record *b) {
    int order = a->recording == b->recording ? 0 : strcmp(a->recording, b->recording);
    order = order ? order
                  : compare_u64(a->physical_address / LINE_SIZE, b->physical_address / LINE_SIZE);
    if (order || a->physical_address / LINE_SIZE)
        return order;
    return a->pid != b->pid ? compare_u64(a->pid, b->pid)
                            : compare_u64(a->start / LINE_SIZE, b->start / LINE_SIZE);
}

static int compare_touches(const void *left, const void *right) {
    const struct spe_touch_record *a = *(struct spe_touch_record *const *)left,
                                  *b = *(struct spe_touch_record *const *)right;
    int order = compare_lines_of(a, b);
    order = order ? order : compare_u64(a->start % LINE_SIZE, b->start % LINE_SIZE);
    order = order ? order : compare_u64(party_of(a), party_of(b));
    order = order ? order : compare_u64(a->address, b->address);
    return order ? order : compare_u64((uintptr_t)a, (uintptr_t)b);
}

struct party {
    uint64_t first_time, last_time;
    bool writes;
};

/* Counts the line's parties and CPUs. Returns whether one party wrote while another used the line.
 */
static bool survey(struct line *line) {
    VEC(struct party) parties = {0};
    struct table numbers = {0}, cpus = {0};
    vec_each (item, &line->touches) {
        const struct spe_touch_record *touch = *item;
        struct table_entry *entry = table_at(&numbers, party_of(touch), 0);
        if (!entry->number) {
            vec_push(&parties, (struct party){UINT64_MAX});
            entry->number = parties.count;
        }
        assert(parties.items);
        struct party *party = &parties.items[entry->number - 1];
        party->first_time = min_u64(party->first_time, touch->first_time);
        party->last_time =
            max_u64(party->last_time, touch->last_time ? touch->last_time : UINT64_MAX);
        party->writes |= touch->writes != 0;
        if (touch->cpu != NO_ID)
            table_at(&cpus, touch->cpu, 0);
    }
    vec_sort(&parties, compare_leading_u64);
    uint64_t used_until = 0, written_until = 0;
    bool conflicts = false;
    vec_each (party, &parties) {
        conflicts |= party->first_time < (party->writes ? used_until : written_until);
        used_until = max_u64(used_until, span_end(party->last_time, TIME_SLACK));
        written_until = party->writes
                            ? max_u64(written_until, span_end(party->last_time, TIME_SLACK))
                            : written_until;
    }
    line->parties = parties.count;
    line->cpus = cpus.count;
    vec_free(&parties);
    table_free(&numbers);
    table_free(&cpus);
    return conflicts && line->cpus != 1;
}

static bool names_sources(const struct profile *profile) {
    struct spe_latency_slice loads = profile_match(profile, spe_latency, 1, LATENCY_LOAD);
    slice_each (load, loads)
        if (*load->source && !load->is_raw_source)
            return true;
    return false;
}

/* To share a line costs nothing until it moves. Loads from a peer's cache prove that; on a core
 * that does not tell, frequent misses that stop short of memory have to. */
static bool is_contended(struct line *line, bool has_sources) {
    const struct touch_figures *sum = &line->figures;
    bool moves = has_sources
                     ? sum->from_peer >= LEAST_PEER_LOADS && sum->from_peer >= sum->l1d_miss / 4
                     : sum->l1d_miss >= LEAST_MISSES && sum->l1d_miss >= sum->samples / 10 &&
                           sum->llc_miss <= sum->l1d_miss / 4;
    return moves && survey(line);
}

/* By the share of the accesses that go to an offset which one party writes and another uses. */
static enum sharing classify(const struct line *line) {
    uint64_t shared = 0, samples = 0, writes = 0;
    const struct spe_touch_record **touches = line->touches.items;
    for (size_t first = 0, i = 0; i < line->touches.count; i++) {
        const struct spe_touch_record *touch = touches[i];
        samples += touch->samples;
        writes += touch->writes;
        if (i + 1 < line->touches.count &&
            touches[i + 1]->start % LINE_SIZE == touch->start % LINE_SIZE)
            continue;
        shared += writes && party_of(touches[first]) != party_of(touch) ? samples : 0;
        samples = writes = 0;
        first = i + 1;
    }
    double share = figures_share(shared, line->figures.samples);
    return share <= 0.1 ? SHARING_FALSE : share >= 0.9 ? SHARING_TRUE : SHARING_MIXED;
}

/* Of a line that threads share, and that was not seen to move. */
static bool is_at_risk(const struct line *line) {
    return line->fields.sentence && line->figures.writes >= FEW_SAMPLES &&
           classify(line) == SHARING_FALSE;
}

/* The variables in the line, or NULL. */
static const char *variables_in(const struct profile *profile, const struct line *line) {
    const struct variable_record *last = NULL;
    const char *name = NULL;
    size_t count = 0;
    vec_each (touch, &line->touches) {
        const struct variable_record *variable =
            lookup_variable(profile, (*touch)->data_image, (*touch)->data_address);
        if (!variable || variable == last || count > MOST_NAMES)
            continue;
        name = !count ? variable->name
                      : intern_format("%s, %s", name, count < MOST_NAMES ? variable->name : "…");
        last = variable;
        count++;
    }
    return name;
}

static bool is_in_a_map(const struct line *line) {
    return !string_equals((*line->touches.items)->path, UNMAPPED_PATH);
}

/* The variables in the line, or else its fields, or else its address and its map. */
static const char *name_line(const struct profile *profile, const struct line *line) {
    const struct spe_touch_record *first = *line->touches.items;
    const char *name = variables_in(profile, line);
    if (name || line->fields.names)
        return name ? name : line->fields.names;
    bool is_mapped = is_in_a_map(line);
    return intern_format("0x%" PRIx64 "%s%s", first->start / LINE_SIZE * LINE_SIZE,
                         is_mapped ? " in " : "", is_mapped ? path_basename(first->path) : "");
}

static cJSON *describe_line(struct report *report, const struct line *line, cJSON *row) {
    const struct spe_touch_record *first = *line->touches.items;
    const char *name = name_line(report->profile, line);
    view_text(row, "name", name);
    view_flag(row, "is_named",
              is_in_a_map(line) || line->fields.names || variables_in(report->profile, line));
    view_text(row, "fields", line->fields.names);
    view_address(row, "address", first->start / LINE_SIZE * LINE_SIZE);
    if (first->physical_address)
        view_address(row, "physical_address", first->physical_address / LINE_SIZE * LINE_SIZE);
    if (first->pid != NO_ID)
        view_number(row, "pid", first->pid);
    view_number(row, "threads", line->parties);
    view_number(row, "cpus", line->cpus);
    touches_describe(report, &line->figures, row);
    return row;
}

/* A run of one line's touches that differ only in CPU or heat. */
struct access {
    const struct spe_touch_record *touch;
    struct touch_figures figures;
    size_t order;
    bool is_on_one_cpu;
};

static int compare_busiest(const void *left, const void *right) {
    const struct access *a = left, *b = right;
    int order = compare_u64(b->figures.samples, a->figures.samples);
    return order ? order : compare_u64(a->order, b->order);
}

static int compare_order(const void *left, const void *right) {
    return compare_u64(((const struct access *)left)->order, ((const struct access *)right)->order);
}

static void describe_access(struct report *report, const struct lending *lending,
                            const struct access *access, cJSON *row) {
    const struct spe_touch_record *touch = access->touch;
    const struct variable_record *variable =
        lookup_variable(report->profile, touch->data_image, touch->data_address);
    view_number(row, "offset", touch->start % LINE_SIZE);
    if (variable)
        view_format(row, "variable", "%s+%" PRIu64, variable->name,
                    touch->data_address - variable->address);
    view_text(row, "field", line_field_of(lending, touch));
    if (touch->tid != NO_ID)
        view_number(row, "tid", touch->tid);
    bool has_cpu = access->is_on_one_cpu && touch->cpu != NO_ID;
    view_flag(row, "is_on_one_cpu", has_cpu);
    if (has_cpu)
        view_number(row, "cpu", touch->cpu);
    figures_describe_code(report, touch->image, touch->address, view_object(row, "code"));
    touches_describe(report, &access->figures, row);
}

static void describe_accesses(struct report *report, const struct lending *lending,
                              const struct line *line, cJSON *item) {
    VEC(struct access) accesses = {0};
    vec_each (each, &line->touches) {
        const struct spe_touch_record *touch = *each,
                                      *last = accesses.count ? vec_last(&accesses)->touch : NULL;
        if (!last || last->start != touch->start || party_of(last) != party_of(touch) ||
            last->address != touch->address || last->image != touch->image)
            vec_push(&accesses,
                     (struct access){touch, .order = accesses.count, .is_on_one_cpu = true});
        struct access *access = vec_last(&accesses);
        access->is_on_one_cpu &= access->touch->cpu == touch->cpu;
        touch_figures_add(&access->figures, touch_figures_of(touch));
    }
    vec_sort(&accesses, compare_busiest);
    view_number(item, "accesses_left_out", accesses.count - min_u64(accesses.count, MOST_ACCESSES));
    accesses.count = min_u64(accesses.count, MOST_ACCESSES);
    vec_sort(&accesses, compare_order);
    cJSON *rows = view_array(item, "accesses");
    vec_each (access, &accesses)
        describe_access(report, lending, access, view_object(rows, NULL));
    vec_free(&accesses);
}

static void add_finding(struct report *report, const struct line *line, enum sharing sharing,
                        size_t number) {
    static const struct {
        const char *kind, *title, *use, *remedy;
    } words[] = {
        [SHARING_FALSE] = {"false-sharing", "False sharing of", "different bytes",
                           "Give each thread's part a line of its own."},
        [SHARING_TRUE] = {"true-sharing", "CPUs contend for", "the same bytes",
                          "Padding will not help; write it less often."},
        [SHARING_MIXED] = {"mixed-sharing", "True and false sharing of", "the same and other bytes",
                           "Move the bytes that all write away from the rest."},
    };
    const struct touch_figures *sum = &line->figures;
    const char *sentence = sharing == SHARING_TRUE ? NULL : line->fields.sentence;
    const char *proof =
        sum->from_peer ? intern_format("%s came from another core",
                                       wording_count(sum->from_peer, "sampled load"))
                       : intern_format("%s missed L1D", wording_count(sum->l1d_miss, "sample"));
    const char *evidence = sentence
                               ? intern_format("%s %s. %s", sentence, proof, words[sharing].remedy)
                               : intern_format("%s use %s of one cache line, and %s. %s",
                                               wording_count(line->parties, "thread"),
                                               words[sharing].use, proof, words[sharing].remedy);
    double share = figures_share(sum->latency, figures_total(report->profile)->total_latency);
    vec_push(&report->findings,
             (struct finding){
                 0.7 + share / 4, words[sharing].kind,
                 intern_format("%s %s", words[sharing].title, name_line(report->profile, line)),
                 evidence, intern_format("#contended-%zu", number)});
}

static int compare_cost(const void *left, const void *right) {
    const struct line *a = left, *b = right;
    int order = compare_u64(b->figures.latency, a->figures.latency);
    order = order ? order : compare_u64(b->figures.samples, a->figures.samples);
    return order ? order : compare_u64((uintptr_t)a->touches.items, (uintptr_t)b->touches.items);
}

static struct lines gather(const struct touch_list *touches) {
    struct lines lines = {0};
    vec_each (touch, touches) {
        if (!lines.count || compare_lines_of(*vec_last(&lines)->touches.items, *touch))
            vec_push(&lines, (struct line){{touch}});
        vec_last(&lines)->touches.count++;
        touch_figures_add(&vec_last(&lines)->figures, touch_figures_of(*touch));
    }
    vec_sort(&lines, compare_cost);
    return lines;
}

void sharing_describe(struct report *report, cJSON *spe) {
    static const char *const kinds[] = {
        [SHARING_FALSE] = "false", [SHARING_TRUE] = "true", [SHARING_MIXED] = "mixed"};
    struct touch_list touches = {0};
    profile_each (touch, report->profile, spe_touch)
        vec_push(&touches, touch);
    vec_sort(&touches, compare_touches);
    struct lines lines = gather(&touches);
    cJSON *costly = view_array(spe, "cache_lines"), *contended = view_array(spe, "contended_lines");
    miss_tables_note_selection(report, costly, MOST_LINES, lines.count, NULL);
    bool has_sources = names_sources(report->profile);
    struct lending lending = {report->profile};
    cJSON *still = view_array(spe, "shared_lines");
    size_t count = 0, at_risk = 0;
    vec_each (line, &lines) {
        bool is_costly = line - lines.items < MOST_LINES,
             is_fought_over = count < MOST_CONTENDED && is_contended(line, has_sources);
        if (is_fought_over && !count) /* it takes time, so only for these */
            lending = lending_open(report->profile);
        if (is_costly || is_fought_over)
            line->fields =
                line_fields_of(&lending, line->touches.items, line->touches.count, party_of);
        bool conflicts = is_costly && survey(line);
        if (is_costly)
            describe_line(report, line, view_object(costly, NULL));
        if (conflicts && !is_fought_over && is_at_risk(line) && at_risk++ < MOST_FINDINGS)
            view_text(describe_line(report, line, view_object(still, NULL)), "sentence",
                      line->fields.sentence);
        if (!is_fought_over)
            continue;
        enum sharing sharing = classify(line);
        cJSON *item = describe_line(report, line, view_object(contended, NULL));
        view_number(item, "number", ++count);
        view_verbatim(item, "sharing", kinds[sharing]);
        view_text(item, "sentence", line->fields.sentence);
        describe_accesses(report, &lending, line, item);
        if (count <= MOST_FINDINGS)
            add_finding(report, line, sharing, count);
    }
    lending_close(&lending);
    vec_free(&lines);
    vec_free(&touches);
}
