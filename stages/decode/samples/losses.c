#include "stages/decode/samples/losses.h"

#include "pipeline/base/intern.h"

#include <inttypes.h>

struct loss {
    const struct step *step;
    const struct path_sums *last; /* so that a sample counts once */
    uint64_t samples;
};

static void add_loss(struct table *losses, const struct step *step, const struct path_sums *sums) {
    struct table_entry *entry =
        table_at(losses, table_key(step->cut), table_key(step->location.module));
    if (!entry->pointer)
        entry->pointer = memory_copy(&(struct loss){step}, sizeof(struct loss));
    struct loss *loss = entry->pointer;
    if (loss->last != sums)
        loss->samples += sums->samples;
    loss->last = sums;
}

static void report_unbounded(const struct module *module, uint64_t samples, struct profile *out) {
    problem_add(out, CAUSE_SAMPLE_NO_SYMBOL, .count = samples, .image_path = module->path,
                .message = intern_format("%s has no symbol or unwind table for some of its code, "
                                         "so its functions there cannot be told apart.",
                                         module->path),
                .remedy = "Pass the unstripped file, or its debug file, under --symfs.");
}

/* A thread of the process that has the most samples in the module; NULL if it has only callers. */
static const struct strand *busiest_in(const struct module *module, const struct paths *paths,
                                       const struct threads *threads) {
    struct table by_process = {0};
    const struct strand *busiest = NULL;
    uint64_t most = 0;
    vec_each (sums, &threads->by_step.sums) {
        const struct strand *strand = &threads->strands.items[sums->strand];
        if (paths_step(paths, (uint32_t)sums->at)->location.module != module)
            continue;
        uint64_t samples = table_at(&by_process, strand->pid, 0)->number += sums->samples;
        busiest = samples > most ? strand : busiest;
        most = max_u64(most, samples);
    }
    table_free(&by_process);
    return busiest;
}

/* False if more is known of that memory than that a process ran code in it. */
static bool report_jit(const struct loss *loss, const struct paths *paths,
                       const struct threads *threads, struct profile *out) {
    const struct module *module = loss->step->location.module;
    if (!module->is_anonymous || module->finding.obstacle || module->covered ||
        module->finding.file.size || module->names.count)
        return false;
    const struct strand *busiest = busiest_in(module, paths, threads);
    if (!busiest)
        return false;
    uint32_t pid = busiest->pid;
    problem_add(
        out, CAUSE_SAMPLE_ANONYMOUS, .count = loss->samples, .image_path = module->path,
        .message = intern_format("Code ran in memory that no file backs, as code from a JIT "
                                 "compiler does; most of it in process %" PRIu32 " (%s).",
                                 pid, busiest->comm),
        .remedy = intern_format(
            "Put /tmp/perf-%" PRIu32 ".map from the recording machine beside the recording. "
            "Java writes it on `jcmd %" PRIu32
            " Compiler.perfmap`; start node with `--perf-basic-prof`, and python with `-X perf`.",
            pid, pid));
    return true;
}

void stack_losses_report(const struct paths *paths, const struct threads *threads,
                         const struct modules *modules, struct profile *out) {
    struct table losses = {0};
    vec_each (sums, &paths->sums) {
        for (uint32_t node = sums->node; node; node = paths->nodes.items[node - 1].parent) {
            const struct step *step = paths_step(paths, paths->nodes.items[node - 1].step);
            if (step->kind == FRAME_UNNAMED || (step->cut && step->cut->cause != CAUSE_NONE))
                add_loss(&losses, step, sums);
        }
    }
    for (const struct table_entry *entry = NULL; (entry = table_next(&losses, entry));) {
        const struct loss *loss = entry->pointer;
        const struct cut *cut = loss->step->cut;
        if (cut)
            problem_add(out, cut->cause, cut->message, cut->remedy, loss->samples,
                        .subject = cut->subject);
        else if (loss->step->location.is_in_file)
            report_unbounded(loss->step->location.module, loss->samples, out);
        else if (!report_jit(loss, paths, threads, out))
            module_report_absence(modules, loss->step->location.module, ABSENT_FOR_SAMPLES,
                                  loss->samples, out);
    }
    table_free_pointers(&losses);
}
