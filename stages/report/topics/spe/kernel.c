/* The kernel's part of the samples and misses. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/topics/spe/parts.h"

bool kernel_holds(struct report *report, const struct spe_instruction_record *instruction) {
    /* Without a map, a sample keeps its run-time address. */
    const struct image_subject *image = catalog_image(&report->catalog, instruction->image);
    return instruction->address >> 63 || (image && image->record->is_kernel);
}

struct spe_figures kernel_describe(struct report *report, cJSON *spe) {
    const struct spe_figures *total = figures_total(report->profile);
    struct spe_figures kernel = {0};
    profile_each (instruction, report->profile, spe_instruction)
        if (kernel_holds(report, instruction))
            spe_figures_add(&kernel, spe_figures_of(instruction));
    if (kernel.samples)
        figures_describe(report, &kernel, view_object(spe, "kernel"));
    for (enum miss kind = 0; kind < MISS_KINDS && kernel.samples < total->samples; kind++) {
        uint64_t own = figures_misses(&kernel, kind), all = figures_misses(total, kind);
        if (own < FEW_MISSES || own <= all / 2)
            continue;
        vec_push(
            &report->findings,
            (struct finding){
                0.7, "kernel-misses",
                intern_format("%s of the %s are in the kernel",
                              wording_percent(figures_share(own, all)), miss_kinds[kind].plural),
                intern_format("That is %s, against %s in user code. The kernel has %s of all "
                              "samples. To leave it out, use `perf record -e arm_spe//u`.",
                              wording_count(own, "sample"), wording_count(all - own, "sample"),
                              wording_percent(figures_share(kernel.samples, total->samples))),
                "#misses"});
        break;
    }
    return kernel;
}
