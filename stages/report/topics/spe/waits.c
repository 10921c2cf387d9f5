/* What loads wait for. A load's latency is its wait to issue, the translation of its address, and
 * the rest, which alone is memory's. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/topics/spe/parts.h"

enum wait { WAIT_ISSUE, WAIT_TRANSLATION, WAIT_MEMORY, WAIT_KINDS };

/* The loads of one line, or of one instruction that has no line. */
struct waits {
    uint64_t loads, cycles[WAIT_KINDS], total, l1d_miss, tlb_miss;
    const struct spe_instruction_record *slowest;
};

struct places {
    VEC(struct waits) each;
    struct table numbers; /* from 1 */
    struct waits all;
};

static void add_loads(struct waits *waits, const struct spe_instruction_record *instruction) {
    /* Some cores split an instruction into a load and other operations. */
    double share = figures_share(instruction->load_latency, instruction->total_latency);
    struct latency_parts parts = figures_split_latency(spe_figures_of(instruction));
    uint64_t issue = figures_scale(parts.issue, share),
             translation = figures_scale(parts.translation, share);
    waits->loads += instruction->loads;
    waits->total += instruction->load_latency;
    waits->cycles[WAIT_ISSUE] += issue;
    waits->cycles[WAIT_TRANSLATION] += translation;
    waits->cycles[WAIT_MEMORY] +=
        instruction->load_latency - min_u64(issue + translation, instruction->load_latency);
    waits->l1d_miss += instruction->l1d_miss;
    waits->tlb_miss += instruction->tlb_miss;
    if (!waits->slowest || instruction->load_latency > waits->slowest->load_latency)
        waits->slowest = instruction;
}

static struct places gather(struct report *report) {
    struct places places = {0};
    profile_each (instruction, report->profile, spe_instruction) {
        if (!instruction->loads)
            continue;
        struct table_entry *number = figures_entry_of_line(report, &places.numbers, instruction);
        if (!number->number) {
            vec_push(&places.each, (struct waits){0});
            number->number = places.each.count;
        }
        add_loads(&places.each.items[number->number - 1], instruction);
        add_loads(&places.all, instruction);
    }
    return places;
}

static double mean(const struct waits *waits, enum wait kind) {
    return figures_share(waits->cycles[kind], waits->loads);
}

/* Loads that are many, but wait less than the rest, are only busy. A hit takes cycles too. */
static bool is_to_blame(const struct waits *waits, const struct waits *all, enum wait kind) {
    if (waits->loads < FEW_MISSES || mean(waits, kind) < mean(all, kind) ||
        figures_share(waits->cycles[kind], all->total) < NOTABLE_SHARE)
        return false;
    return kind == WAIT_ISSUE
               ? waits->cycles[kind] > waits->total / 2
               : (kind == WAIT_MEMORY ? waits->l1d_miss : waits->tlb_miss) >= FEW_MISSES;
}

static void add_finding(struct report *report, const struct waits *waits, const struct waits *all,
                        enum wait kind) {
    static const struct {
        double urgency;
        const char *kind, *reason, *advice;
    } words[WAIT_KINDS] = {
        {0.3, "slow-issue", "to issue, not for memory",
         " Look at the instructions before it, above all those that make its address."},
        {0.45, "slow-translation", "for address translation", " Larger pages may help."},
        {0.55, "slow-line", "for memory", ""}};
    const struct spe_instruction_record *slowest = waits->slowest;
    double share = figures_share(waits->cycles[kind], all->total);
    uint64_t misses = kind == WAIT_TRANSLATION ? waits->tlb_miss : waits->l1d_miss;
    vec_push(&report->findings,
             (struct finding){
                 words[kind].urgency + share / 5, words[kind].kind,
                 intern_format("%s%s waits %s: %s of the load latency",
                               figures_name_code(report, slowest->image, slowest->address),
                               kernel_holds(report, slowest) ? ", in the kernel," : "",
                               words[kind].reason, wording_percent(share)),
                 intern_format("Its %s%s took %.1f cycles on average: %.1f to issue, %.1f to "
                               "translate and %.1f in memory. %s missed %s.%s",
                               wording_count(waits->loads, "sampled load"),
                               slowest->filtered ? " that passed the filter" : "",
                               figures_share(waits->total, waits->loads), mean(waits, WAIT_ISSUE),
                               mean(waits, WAIT_TRANSLATION), mean(waits, WAIT_MEMORY),
                               misses ? wording_count(misses, "sample") : "None",
                               kind == WAIT_TRANSLATION ? "the TLB" : "L1D", words[kind].advice),
                 figures_link_to_code(report, slowest->image, slowest->address)});
}

void waits_describe(struct report *report, cJSON *spe) {
    static const char *const keys[WAIT_KINDS] = {"issue", "translation", "memory"};
    struct places places = gather(report);
    cJSON *item = places.all.total ? view_object(spe, "load_waits") : NULL;
    for (enum wait kind = 0; item && kind < WAIT_KINDS; kind++) {
        cJSON *part = view_object(item, keys[kind]);
        view_number(part, "cycles", places.all.cycles[kind]);
        view_share(part, "share", places.all.cycles[kind], places.all.total);
        const struct waits *worst = NULL;
        vec_each (waits, &places.each)
            if (is_to_blame(waits, &places.all, kind) &&
                (!worst || waits->cycles[kind] > worst->cycles[kind]))
                worst = waits;
        if (worst)
            add_finding(report, worst, &places.all, kind);
    }
    vec_free(&places.each);
    table_free(&places.numbers);
}
