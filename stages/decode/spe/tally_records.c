/* Turns a worker's sums into records. */
#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "stages/decode/spe/tally.h"

#include <inttypes.h>

static const char *identity_of(const struct instruction_sum *instruction) {
    return instruction->module->finding.identity;
}

static void write_instruction(const struct instruction_sum *code,
                              const struct spe_thread_record *thread, struct running_sum *sum,
                              struct table *absences, struct profile *out) {
    struct spe_figures figures = running_sum_take(sum).figures;
    profile_add_figures(out, spe_instruction, &figures, identity_of(code), code->address);
    profile_add_figures(out, spe_thread_instruction, &figures, identity_of(code), code->address,
                        thread->pid, thread->tid, thread->comm);
    if (!code->is_known)
        table_at(absences, table_key(code->module), 0)->number += figures.samples;
}

static void write_code(struct spe_tally *tally, struct profile *out) {
    struct modules *modules = &tally->commons->setup.context->modules;
    const struct instruction_sum *instructions = tally->instructions.items;
    const struct spe_thread_record *threads = tally->threads.items;
    struct table absences = {0};
    vec_each (code, &tally->instructions) {
        modules_publish(modules, (struct location){code->module, code->address, code->is_in_file},
                        false, out);
        write_instruction(code, &threads[code->thread], &code->sum, &absences, out);
    }
    vec_each (later, &tally->later_threads)
        write_instruction(&instructions[later->instruction], &threads[later->thread], &later->sum,
                          &absences, out);
    vec_each (sum, &tally->instructions) {
        struct table_entry *absence = table_find(&absences, table_key(sum->module), 0);
        if (absence && absence->number) {
            module_report_absence(modules, sum->module, ABSENT_FOR_SAMPLES, absence->number, out);
            absence->number = 0;
        }
    }
    table_free(&absences);
    vec_each (sum, &tally->loads) {
        const struct instruction_sum *code = &instructions[sum->instruction];
        profile_add(out, spe_load, identity_of(code), code->address, sum->source, sum->cycles,
                    sum->count);
    }
    vec_each (sum, &tally->branches) {
        const struct instruction_sum *code = &instructions[sum->source >> ACCESS_INSTRUCTION_SHIFT];
        struct location target = sum->location;
        if (code->is_in_file)
            profile_add(out, spe_branch, identity_of(code), code->address, sum->source & 1,
                        target.is_in_file ? target.module->finding.identity : NULL,
                        target.is_in_file ? target.address : 0, sum->count, sum->mispredicted);
    }
    vec_each (sum, &tally->uses) {
        const struct instruction_sum *code = &instructions[sum->instruction];
        const char *image =
            modules_publish(modules, (struct location){sum->module, sum->address, true}, true, out);
        struct spe_figures figures = running_sum_take(&sum->sum).figures;
        profile_add_figures(out, spe_use, &figures, image, sum->address, identity_of(code),
                            code->address);
    }
}

static void write_latencies(struct spe_tally *tally, struct profile *out) {
    for (size_t code = 0; code < COUNT_OF(tally->quick_loads); code++) {
        const struct quick_loads *quick = &tally->quick_loads[code];
        for (size_t cycles = 0; quick->source && cycles < QUICK_CYCLES; cycles++)
            if (quick->counts[cycles])
                sums_at(&tally->latencies, count, LATENCY_LOAD, table_key(quick->source), cycles)
                    ->count += quick->counts[cycles];
    }
    vec_each (latency, &tally->latencies)
        profile_add(out, spe_latency, latency->kind, latency->source, latency->cycles,
                    latency->count,
                    .is_raw_source = tally->unnamed_sources.count && *latency->source &&
                                     !core_knows_source(latency->source));
    for (size_t kind = 0; kind < LATENCY_LOAD; kind++)
        for (size_t cycles = 0; cycles < QUICK_CYCLES; cycles++)
            if (tally->quick_latencies[kind][cycles])
                profile_add(out, spe_latency, kind, "", cycles,
                            tally->quick_latencies[kind][cycles]);
}

static void report_raw_sources(uint64_t midr, uint64_t loads, struct profile *out) {
    const char *core = intern_format("0x%08" PRIx64, midr);
    if (midr)
        problem_add(out, CAUSE_SPE_UNKNOWN_SOURCE,
                    intern_format("The meaning of some data sources on the core with MIDR %s is "
                                  "not known, so they are shown as raw codes.",
                                  core),
                    "Look the codes up in that core's technical reference manual. "
                    "Miss counts and latencies do not depend on them.",
                    loads, .subject = core);
    else
        problem_add(out, CAUSE_SPE_UNKNOWN_CORE,
                    "The recording does not say which kind of core took some SPE samples, so "
                    "their data sources are shown as raw codes.",
                    "Record per CPU, not with `perf record --per-thread`. Miss counts and "
                    "latencies do not depend on the codes.",
                    loads);
}

static void write_problems(const struct spe_tally *tally, uint64_t ownerless, struct profile *out) {
    if (tally->damaged)
        problem_add(out, CAUSE_SPE_BAD_RECORD,
                    "SPE records held a bad packet or had lost their end. They were "
                    "dropped, and decoding went on at the next whole record.",
                    "Copy the recording again; if the damage stays, record again.", tally->damaged);
    if (tally->cut)
        problem_add(out, CAUSE_SPE_CUT_RECORD,
                    "SPE records were cut short at the edge of a buffer, and were dropped.",
                    "Use a larger AUX buffer, `perf record -m ,64M`, or a longer period, `perf "
                    "record -c N`.",
                    tally->cut);
    if (ownerless)
        problem_add(out, CAUSE_SPE_NO_OWNER,
                    "Nothing says which thread some SPE samples belong to, so "
                    "their user addresses have no names.",
                    "Use `perf record -e arm_spe/ts_enable=1/ --switch-events` with no other "
                    "clock, or record as root "
                    "outside any container, on a kernel with CONFIG_PID_IN_CONTEXTIDR.",
                    ownerless);
    if (tally->commons->setup.period_doubt)
        problem_add(out, CAUSE_SPE_UNSURE_PERIOD, tally->commons->setup.period_doubt,
                    "Record one SPE event, with a period (`perf record -c`) of at least "
                    "/sys/bus/event_source/devices/arm_spe_0/caps/min_interval. Counts of samples "
                    "and rates do not depend on the period.");
    if (tally->undated)
        problem_add(out, CAUSE_SPE_UNDATED,
                    "Some SPE samples have no timestamp, so --time went by when their buffer was "
                    "written, and left them out if that is unknown too.",
                    "Use `perf record -e arm_spe/ts_enable=1/`.", tally->undated);
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->unnamed_sources, entry));)
        report_raw_sources(entry->first, entry->number, out);
}

void spe_tally_write(struct spe_tally *tally, struct profile *out) {
    uint64_t samples = 0, ownerless = 0;
    write_code(tally, out);
    write_latencies(tally, out);
    vec_each (in, &tally->regions) {
        struct spe_figures figures = running_sum_take(&in->sum).figures;
        profile_add_figures(out, spe_mapping, &figures, in->pid, in->region.start, in->region.end,
                            in->region.path);
    }
    vec_each (cpu, &tally->cpus)
        profile_put(out, RECORD_SPE_CPU, cpu);
    vec_each (thread, &tally->threads) {
        profile_put(out, RECORD_SPE_THREAD, thread);
        samples += thread->samples;
        ownerless += thread->tid == NO_ID ? thread->samples : 0;
    }
    time_buckets_write(&tally->buckets, out);
    profile_count(out, "spe.samples", samples);
    profile_count(out, "spe.bytes", tally->bytes);
    profile_count(out, "spe.fragments", tally->fragments);
    write_problems(tally, ownerless, out);
}
