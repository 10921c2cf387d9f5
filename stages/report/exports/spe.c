/* Each SPE sample, written as it arrives. */
#include "pipeline/analysis/lending.h"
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

static void release(struct exporting *exporting) {
    if (exporting->state)
        lending_close(exporting->state);
    free(exporting->state);
}

static void begin(struct exporting *exporting) {
    release(exporting);
    struct lending lending = lending_open(exporting->profile);
    exporting->state = memory_copy(&lending, sizeof lending);
}

/* Where the index into an array is not known, the type is that of the element. */
static void add_data_type(struct exporting *exporting, const struct spe_sample_record *sample) {
    struct text *out = &exporting->out->text;
    if (sample->operation != OPERATION_LOAD && sample->operation != OPERATION_STORE) {
        text_add(out, ",,,,\n");
        return;
    }
    const struct data_access_record *access =
        lending_access(exporting->state, sample->image, sample->address, sample->tid);
    struct data_place place = sample->present & HAS_DATA_ADDRESS
                                  ? lending_place(exporting->state, access, sample->recording,
                                                  sample->pid, sample->data_address)
                                  : lending_own_place(access);
    const char *container = "";
    if (access && *place.type && !place.is_exact) {
        container = data_field_name(place.type, place.field);
        place = (struct data_place){access->element, access->element_field,
                                    .offset = access->element_offset};
    }
    add_text(out, place.type, ',');
    add_decimal(out, *place.type, place.offset);
    add_text(out, place.field, ',');
    add_text(out, container, ',');
    add_text(out, place.reason ? data_unnamed_words(place.reason)->key : "", '\n');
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
    add_text(out, sample->comm, ',');
    add_data_type(exporting, sample);
}

const struct exporter spe_exporter = {
    "cpu,tid,image,address,operation,events,total_latency,issue_latency,data_address,"
    "translation_latency,physical_address,data_source,target,previous_target,detail,level,ticks,"
    "time,pid,comm,data_type,data_offset,data_field,data_container,data_unnamed\n",
    write_sample, RECORD_SPE_SAMPLE, .begin = begin, .release = release};
