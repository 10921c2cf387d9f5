#include "stages/decode/spe/setup.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/kernel/release.h"
#include "pipeline/stream/spe_figures.h"

#include <inttypes.h>

/* `pct_enable`, in the `config` of the kernel's arm_spe event. */
enum { CONFIG_PCT_ENABLE = 1 << 2 };
/* PMSIRR_EL1 has no bits for less: Arm DDI 0487. */
enum { PERIOD_STEP = 256 };
/* The most that PMSIDR_EL1.Interval can recommend. */
enum { LARGEST_MINIMUM = 4096 };

/* The Implementer and PartNum of MIDR_EL1. */
static const uint64_t MIDR_MODEL = 0xff00fff0;

/* Left to itself, perf asks for the core's minimum interval. */
static bool may_ask_for_period(const char *command) {
    static const char *const ways[] = {" -c", " --count", "period="};
    for (size_t i = 0; command && i < COUNT_OF(ways); i++)
        if (strstr(command, ways[i]))
            return true;
    return !command || !*command;
}

/* The file has the period that was asked for. The kernel rounds it down, and before Linux 6.17
 * raises it to the core's minimum interval, which is 0 if the file does not hold it. */
static uint64_t period_in_force(struct setup *setup, uint64_t requested, uint64_t minimum) {
    const struct recording_record *recording = &setup->context->recording;
    if (!requested) {
        setup->period_doubt = "The recording has no single SPE period, so no totals are estimated.";
        return 0;
    }
    uint64_t period =
                 min_u64(max_u64(requested, PERIOD_STEP), UINT32_MAX) / PERIOD_STEP * PERIOD_STEP,
             release = linux_release(recording->os_release);
    if (release >= LINUX_RELEASE(6, 17) || period >= (minimum ? minimum : LARGEST_MINIMUM))
        return period;
    if (minimum && release) {
        setup->period_doubt = intern_format(
            "An SPE period of %" PRIu64 " was asked for, which Linux before 6.17 raises to this "
            "core's minimum of %" PRIu64 ". Estimates use that, and are too high if the kernel has "
            "the newer driver.",
            requested, minimum);
        return minimum;
    }
    if (minimum || may_ask_for_period(recording->command))
        setup->period_doubt =
            intern_format("The SPE period cannot be known: Linux before 6.17 raises it to the "
                          "core's minimum, and "
                          "the recording lacks %s. Estimates use %" PRIu64
                          ", and may be up to %.3g times too low.",
                          minimum ? "the kernel's version" : "that minimum", period,
                          (double)(minimum ? minimum : LARGEST_MINIMUM) / (double)period);
    return period;
}

/* Returns the period; 0 if the events disagree, since a buffer does not say whose it is. */
static uint64_t read_events(struct setup *setup) {
    uint64_t period = 0;
    bool is_known = true;
    vec_each (event, &setup->context->events) {
        if (event->source != SOURCE_SPE)
            continue;
        setup->is_filtered |= spe_event_is_filtered(event);
        setup->uses_physical_counter |= (event->config & CONFIG_PCT_ENABLE) != 0;
        is_known &= !event->is_frequency && (!period || period == event->period);
        period = event->period;
    }
    return is_known ? period : 0;
}

void setup_init(struct setup *setup, struct decode_context *context) {
    *setup = (struct setup){context, intern(context->recording.id), intern("")};
    uint64_t period = read_events(setup);
    struct spe_unit_record shared =
        context->spe_units.count ? *context->spe_units.items : (struct spe_unit_record){0};
    vec_each (unit, &context->spe_units) {
        if ((unit->midr ^ shared.midr) & MIDR_MODEL)
            shared = (struct spe_unit_record){
                .minimum_interval = min_u64(shared.minimum_interval, unit->minimum_interval)};
        struct table_entry *entry = table_at(&setup->samplers_by_cpu, unit->cpu, 0);
        if (entry->pointer)
            continue;
        struct sampler *sampler = entry->pointer = memory_zeroed(1, sizeof *sampler);
        core_init(&sampler->core, unit->midr);
        sampler->period = period_in_force(setup, period, unit->minimum_interval);
        setup->is_on_other_clock |= unit->is_on_other_clock != 0;
    }
    core_init(&setup->any_cpu.core, shared.midr);
    setup->any_cpu.period = period_in_force(setup, period, shared.minimum_interval);
}

void setup_free(struct setup *setup) {
    table_free_pointers(&setup->samplers_by_cpu);
}

const struct sampler *setup_sampler(const struct setup *setup, uint64_t cpu) {
    const struct table_entry *entry = table_find(&setup->samplers_by_cpu, cpu, 0);
    return entry ? entry->pointer : &setup->any_cpu;
}
