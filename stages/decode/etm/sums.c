/* From the workers' tallies to records. */
#include "stages/decode/etm/etm.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/analysis/trust.h"
#include "pipeline/base/intern.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/t32.h"
#include "stages/decode/etm/cycle_sums.h"
#include "stages/decode/etm/demux/demux.h"
#include "stages/decode/etm/losses.h"

struct module_sums {
    uint64_t instructions, contradictions, doubts, absences;
};

struct summer {
    struct decode_context *context;
    struct profile *out;
    bool is_snapshot; /* a debugger's */
    struct table modules;
};

static struct module_sums *sums_of(struct summer *summer, struct module *module) {
    struct table_entry *entry = table_at(&summer->modules, table_key(module), 0);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct module_sums));
    return entry->pointer;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): tables hold pointers as keys */
static struct block *block_in(uint64_t key) {
    return (struct block *)(uintptr_t)key;
}

static struct module *module_in(uint64_t key) {
    return (struct module *)(uintptr_t)key;
}

static const struct space *space_in(uint64_t key) {
    return (const struct space *)(uintptr_t)key;
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* Undoes site_key(). */
static enum event_kind event_at(const struct table_entry *site) {
    return (enum event_kind)(site->second >> 32);
}

static void weigh_modules(struct summer *summer, const struct tally *tally) {
    for (size_t i = 0; i < tally->blocks.count; i++) {
        const struct block *block = blocks_get(&tally->blocks, i);
        uint64_t count = block->count[0] + block->count[1];
        if (!count)
            continue;
        sums_of(summer, block->module)->instructions += count * (block->size / A64_WIDTH);
        block->module->ran_as_32_bit =
            (enum instruction_set)max_u64(block->module->ran_as_32_bit, block->set);
    }
    for (struct table_entry *site = NULL; (site = table_next(&tally->sites, site));) {
        struct module *module = block_in(site->first)->module;
        if (site->number && event_at(site) == EVENT_CONTRADICTION)
            sums_of(summer, module)->contradictions += site->number;
        else if (site->number && event_at(site) == EVENT_PATCHABLE)
            sums_of(summer, module)->doubts += site->number;
        else if (site->number && event_at(site) == EVENT_UNREADABLE)
            sums_of(summer, module)->absences += site->number;
    }
}

/* A shard sees too little to judge by, so it leaves that to the merge. Records in order are never
 * merged. */
static void judge_module(const struct summer *summer, struct module *module,
                         const struct evidence_record *evidence) {
    const struct options *options = summer->context->options;
    if (!trust_is_on_trial(module->finding.status, module->is_kernel))
        return;
    if (options->shard.count && !options->ordered)
        profile_put(summer->out, RECORD_EVIDENCE, evidence);
    else
        module->is_withdrawn = trust_withdraws(evidence);
}

static void judge_modules(struct summer *summer) {
    struct modules *modules = &summer->context->modules;
    for (struct table_entry *entry = NULL; (entry = table_next(&summer->modules, entry));) {
        struct module *module = module_in(entry->first);
        const struct module_sums *sums = entry->pointer;
        struct evidence_record evidence = {summer->context->recording.id,
                                           module->finding.identity,
                                           module->path,
                                           sums->instructions,
                                           sums->contradictions,
                                           summer->is_snapshot};
        judge_module(summer, module, &evidence);
        modules_describe(modules, module, false, summer->out);
        if (sums->contradictions)
            losses_report_contradictions(module, &evidence, summer->out);
        if (sums->doubts)
            losses_report_doubts(module, sums->doubts, summer->is_snapshot, summer->out);
        if (sums->absences)
            module_report_absence(modules, module, ABSENT_FOR_TRACE, sums->absences, summer->out);
    }
}

/* Returns the instructions in the block. Thumb code becomes one range for each run of one width. */
static uint64_t add_ranges(struct profile *out, const struct block *block, uint64_t count) {
    const char *image = block->module->finding.identity;
    if (block->set != SET_T32) {
        profile_add(out, range, image, block->address, block->size / A64_WIDTH, A64_WIDTH, count);
        return block->size / A64_WIDTH;
    }
    struct bytes code = bytes_slice(module_code_at(block->module, block->address), 0, block->size);
    uint64_t total = 0;
    for (size_t at = 0; at + T32_HALFWORD <= code.size;) {
        struct range_record range = {image, block->address + at, 0,
                                     t32_width(load_u16(code.data + at)), count};
        for (; at + T32_HALFWORD <= code.size && t32_width(load_u16(code.data + at)) == range.width;
             at += range.width)
            range.instructions++;
        profile_put(out, RECORD_RANGE, &range);
        total += range.instructions;
    }
    return total;
}

static void add_edge(struct profile *out, const struct block *block, const struct module *module,
                     uint64_t target, uint64_t count) {
    profile_add(out, edge, block->module->finding.identity, block_last(block),
                module ? module->finding.identity : NULL, module ? target : 0,
                block->is_call     ? EDGE_CALL
                : block->is_return ? EDGE_RETURN
                                   : EDGE_JUMP,
                count);
}

static void add_blocks(struct summer *summer, const struct tally *tally) {
    struct profile *out = summer->out;
    uint64_t instructions = 0;
    for (size_t i = 0; i < tally->blocks.count; i++) {
        const struct block *block = blocks_get(&tally->blocks, i);
        uint64_t count = block->count[0] + block->count[1];
        if (!count || block->module->is_withdrawn)
            continue;
        instructions += count * add_ranges(out, block, count);
        if (block->is_conditional)
            profile_add(out, branch, block->module->finding.identity, block_last(block),
                        block->count[1], block->count[0]);
        if (block->exit == EXIT_NEAR && block->count[1])
            add_edge(out, block, block->module, block->target, block->count[1]);
    }
    profile_count(out, "trace.instructions", instructions);
    for (struct table_entry *edge = NULL; (edge = table_next(&tally->edges, edge));) {
        const struct block *block = block_in(edge->first), *target = block_in(edge->second);
        bool is_known = !target->module->is_withdrawn && target->exit != EXIT_ABSENT;
        if (!edge->number || block->module->is_withdrawn)
            continue;
        if (is_known)
            modules_describe(&summer->context->modules, target->module, false, out);
        add_edge(out, block, is_known ? target->module : NULL, target->address, edge->number);
    }
}

static void add_site(struct summer *summer, const struct table_entry *site) {
    const struct block *block = block_in(site->first);
    unsigned detail = (uint32_t)site->second;
    struct site_record record = {SITE_UNREADABLE, block->module->finding.identity, block->address,
                                 NULL, site->number};
    if (event_at(site) == EVENT_EXCEPTION) {
        record.kind = SITE_EXCEPTION;
        record.detail = exception_name(detail);
        profile_count(summer->out, intern_format("trace.exceptions.%s", record.detail),
                      site->number);
    } else if (event_at(site) == EVENT_CONTRADICTION) {
        record.kind = SITE_CONTRADICTION;
        record.detail = contradiction_name(detail);
        record.address = block_last(block);
    } else if (event_at(site) == EVENT_PATCHABLE) {
        record.kind = SITE_PATCHABLE;
        record.address = block_end(block);
    }
    modules_describe(&summer->context->modules, block->module, false, summer->out);
    profile_put(summer->out, RECORD_SITE, &record);
}

/* What a process had mapped belongs in the denominator, even if none of it ran. */
static void add_mapped_images(struct summer *summer, const struct space *space,
                              uint64_t first_place) {
    struct modules *modules = &summer->context->modules;
    size_t births = vec_rank(&space->births, place, first_place);
    vec_each (mapping, &space->mappings) {
        if (!mapping->executable ||
            (births && mapping->place < space->births.items[births - 1].place))
            continue;
        modules_load(modules, mapping->module);
        if (mapping->module->code.count)
            modules_describe(modules, mapping->module, false, summer->out);
    }
}

static void add_places(struct summer *summer, const struct tally *tally) {
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->sites, entry));)
        if (entry->number)
            add_site(summer, entry);
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->spaces, entry));)
        add_mapped_images(summer, space_in(entry->first), entry->number - 1);
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->dropped, entry));)
        profile_count(summer->out, "trace.doubtful_instructions", entry->number);
}

static bool explains_emptiness(const struct problem_record *problem) {
    return problem->severity == SEVERITY_LOSS && problem_affects(problem, AFFECTS_TRACE);
}

/* Call once all other problems of the trace are known. */
static void judge_recording(const struct summer *summer) {
    const struct decode_context *context = summer->context;
    const struct options *options = context->options;
    bool is_selection = options->pids.count || options->tids.count || options->comms.count ||
                        options->cpus.count || options->times.count;
    if (!context->units.count || options->survey || is_selection)
        return;
    struct evidence_record evidence = {context->recording.id,
                                       .instructions = profile_all(summer->out, range).count != 0,
                                       .is_of_snapshot = summer->is_snapshot};
    profile_each (problem, summer->out, problem)
        evidence.instructions |= explains_emptiness(problem);
    if (!options->shard.count)
        trust_judge_recording(&evidence, summer->out);
    else if (!options->ordered)
        profile_put(summer->out, RECORD_EVIDENCE, &evidence);
}

void etm_finish(struct etm_worker *const *workers, size_t count, struct decode_context *context,
                struct profile *out) {
    /* Each buffer of a snapshot is a part, and only the first says that it is a snapshot. */
    struct summer summer = {context, out,
                            problems_find(out, CAUSE_DEBUGGER_SNAPSHOT) ||
                                context->recording.is_continued};
    uint64_t figures[FIGURE_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        runs_flush(&workers[i]->runs, &workers[i]->tally);
        if (workers[i]->legs)
            legs_flush(workers[i]->legs, &workers[i]->tally);
        if (workers[i]->timed)
            timed_runs_flush(workers[i]->timed, &workers[i]->tally);
        tally_settle(&workers[i]->tally);
        weigh_modules(&summer, &workers[i]->tally);
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            figures[figure] += workers[i]->tally.figures[figure];
    }
    judge_modules(&summer);
    for (size_t i = 0; i < count; i++)
        add_places(&summer, &workers[i]->tally);
    uint64_t millicycles = 0;
    for (size_t i = 0; i < count; i++) {
        add_blocks(&summer, &workers[i]->tally);
        millicycles += cycle_sums_add(&workers[i]->tally, &context->modules, out);
    }
    cycle_sums_count(millicycles, figures, out);
    table_free_pointers(&summer.modules);

    profile_count(out, "trace.bytes", figures[FIGURE_BYTES]);
    profile_count(out, "trace.fragments",
                  figures[FIGURE_FAST_FRAGMENTS] + figures[FIGURE_OPENCSD_FRAGMENTS]);
    profile_count(out, "trace.engine.fast", figures[FIGURE_FAST_FRAGMENTS]);
    profile_count(out, "trace.engine.opencsd", figures[FIGURE_OPENCSD_FRAGMENTS]);
    profile_count(out, "trace.gaps", figures[FIGURE_GAPS]);
    losses_report_figures(figures, summer.is_snapshot, out);
    judge_recording(&summer);
}
