#include "stages/decode/spe/setup.h"

#include "pipeline/base/intern.h"
#include "pipeline/stream/spe_figures.h"

/* `pct_enable`, in the `config` of the kernel's arm_spe event. */
enum { CONFIG_PCT_ENABLE = 1 << 2 };
/* PMSIRR_EL1 has no bits for less: Arm DDI 0487. */
enum { PERIOD_STEP = 256 };

/* The Implementer and PartNum of MIDR_EL1. */
static const uint64_t MIDR_MODEL = 0xff00fff0;

/* The file has the period that was asked for, which the kernel then raises and rounds. */
static uint64_t period_in_force(uint64_t requested, uint64_t minimum) {
    if (!requested)
        return 0;
    return min_u64(max_u64(requested, max_u64(minimum, PERIOD_STEP)), UINT32_MAX) / PERIOD_STEP *
           PERIOD_STEP;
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
            shared = (struct spe_unit_record){0};
        struct table_entry *entry = table_at(&setup->samplers_by_cpu, unit->cpu, 0);
        if (entry->pointer)
            continue;
        struct sampler *sampler = entry->pointer = memory_zeroed(1, sizeof *sampler);
        core_init(&sampler->core, unit->midr);
        sampler->period = period_in_force(period, unit->minimum_interval);
    }
    core_init(&setup->any_cpu.core, shared.midr);
    setup->any_cpu.period = period_in_force(period, shared.minimum_interval);
}

void setup_free(struct setup *setup) {
    table_free_pointers(&setup->samplers_by_cpu);
}

const struct sampler *setup_sampler(const struct setup *setup, uint64_t cpu) {
    const struct table_entry *entry = table_find(&setup->samplers_by_cpu, cpu, 0);
    return entry ? entry->pointer : &setup->any_cpu;
}
