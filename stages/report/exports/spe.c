/* Each SPE sample, written as it arrives. */
#include "pipeline/stream/spe_figures.h"
#include "stages/report/exports/exports.h"

static void add_decimal(struct text *out, bool is_present, uint64_t value) {
    if (is_present)
        text_add_decimal(out, value);
    text_add_char(out, ',');
}

static void add_hex(struct text *out, bool is_present, uint64_t value) {
    if (is_present)
        text_add_hex(out, value);
    text_add_char(out, ',');
}

static void add_text(struct text *out, const char *string, char separator) {
    csv_add_text(out, string);
    text_add_char(out, separator);
}

static void write_sample(struct exporting *exporting, const struct record *record) {
    static const char *const operations[] = {[OPERATION_OTHER] = "other,",
                                             [OPERATION_LOAD] = "load,",
                                             [OPERATION_STORE] = "store,",
                                             [OPERATION_BRANCH] = "branch,"};
    const struct spe_sample_record *sample = &record->as.spe_sample;
    if (record->type != RECORD_SPE_SAMPLE || sample->operation >= COUNT_OF(operations))
        return;
    struct text *out = &exporting->out->text;
    uint64_t present = sample->present;
    add_decimal(out, sample->cpu != NO_ID, sample->cpu);
    add_decimal(out, sample->tid != NO_ID, sample->tid);
    add_text(out, sample->image_path, ',');
    add_hex(out, present & HAS_PC, sample->address);
    text_add(out, operations[sample->operation]);
    add_hex(out, present & HAS_EVENTS, sample->events);
    add_decimal(out, present & HAS_TOTAL_LATENCY, sample->total_latency);
    add_decimal(out, present & HAS_ISSUE_LATENCY, sample->issue_latency);
    add_hex(out, present & HAS_DATA_ADDRESS, sample->data_address);
    add_decimal(out, present & HAS_TRANSLATION_LATENCY, sample->translation_latency);
    add_hex(out, present & HAS_PHYSICAL_ADDRESS, sample->physical_address);
    add_text(out, sample->source, ',');
    add_hex(out, present & HAS_TARGET, sample->target);
    add_hex(out, present & HAS_PREVIOUS_TARGET, sample->previous_target);
    add_text(out, sample->detail, ',');
    add_decimal(out, present & HAS_PC, sample->level);
    add_decimal(out, present & HAS_TIMESTAMP, sample->ticks);
    add_decimal(out, sample->time, sample->time);
    add_decimal(out, sample->pid != NO_ID, sample->pid);
    add_text(out, sample->comm, '\n');
}

const struct exporter spe_exporter = {
    "cpu,tid,image,address,operation,events,total_latency,issue_latency,data_address,"
    "translation_latency,physical_address,data_source,target,previous_target,detail,level,ticks,"
    "time,pid,comm\n",
    write_sample, RECORD_SPE_SAMPLE};
