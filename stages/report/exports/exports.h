/* The formats of `tracemill export`. Their names are in pipeline/formats.c. */
#ifndef TRACEMILL_REPORT_EXPORTS_EXPORTS_H
#define TRACEMILL_REPORT_EXPORTS_EXPORTS_H

#include "pipeline/cli/formats.h"
#include "pipeline/cli/options.h"
#include "pipeline/stream/profile.h"
#include "stages/report/output/sink.h"

struct exporting {
    const struct options *options;
    const struct profile *profile; /* merged only when the input has ended */
    struct sink *out;
    void *state;     /* the exporter's own */
    bool has_enough; /* set by `stream` to end the export there, as a success */
};

/* Each member is optional. */
struct exporter {
    const char *header;
    /* Gets each PASSING record as it arrives, which must include some of type `streamed`. */
    void (*stream)(struct exporting *exporting, const struct record *record);
    enum record_type streamed;
    /* Runs when the input has ended. */
    bool (*finish)(struct exporting *exporting, struct error *error);
    bool describes_input; /* works without trace or samples, and lists the problems itself */
    /* Runs before each recording's first `streamed` record. The profile is then merged, and until
     * that recording ends it holds the code of that one alone. */
    void (*begin)(struct exporting *exporting);
    /* Frees `state`, however the export ended. */
    void (*release)(struct exporting *exporting);
    /* Runs before anything is read. Failure is wrong usage. */
    bool (*check)(const struct options *options, struct error *error);
    /* Whether it has no need of such records, which are then left unopened. */
    bool (*skips)(const struct options *options, enum record_type type);
};

extern const struct exporter instructions_exporter, branches_exporter, flow_exporter, lcov_exporter,
    info_exporter, spe_exporter, folded_exporter, perfetto_exporter, disasm_exporter,
    cobertura_exporter, autofdo_exporter, bolt_exporter, lines_exporter, pprof_exporter,
    profgen_exporter, calls_exporter, query_exporter, annotate_exporter, select_exporter,
    pack_exporter;

const struct exporter *exporter_of(const struct format *format);

/* Appends a cell of text, quoted if need be, that no spreadsheet takes for a formula. */
void csv_add_text(struct text *out, const char *string);

#endif
