/* The flow in order, written as it arrives. */
#include "stages/report/exports/exports.h"

static void add_id(struct text *out, uint64_t id) {
    if (id != NO_ID)
        text_add_decimal(out, id);
    text_add_char(out, ',');
}

static void add_address(struct text *out, const struct flow_record *flow, uint64_t address) {
    if (address || flow->kind == FLOW_RANGE)
        text_add_hex(out, address);
    text_add_char(out, ',');
}

static void write_step(struct exporting *exporting, const struct record *record) {
    static const char *const kinds[] = {
        [FLOW_RANGE] = "range,",
        [FLOW_EXCEPTION] = "exception,",
        [FLOW_EXCEPTION_RETURN] = "exception-return,",
        [FLOW_GAP] = "gap,",
    };
    const struct flow_record *flow = &record->as.flow;
    if (record->type != RECORD_FLOW || flow->kind >= COUNT_OF(kinds))
        return;
    struct text *out = &exporting->out->text;
    add_id(out, flow->cpu);
    add_id(out, flow->tid);
    text_add(out, kinds[flow->kind]);
    add_address(out, flow, flow->start);
    add_address(out, flow, flow->end);
    csv_add_text(out, flow->detail);
    text_add_char(out, '\n');
}

const struct exporter flow_exporter = {"cpu,tid,kind,start,end,detail\n", write_step, RECORD_FLOW};
