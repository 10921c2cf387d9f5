#include "stages/report/exports/exports.h"

static const struct exporter *const exporters[FORMAT_COUNT] = {
    [FORMAT_INSTRUCTIONS] = &instructions_exporter,
    [FORMAT_BRANCHES] = &branches_exporter,
    [FORMAT_FLOW] = &flow_exporter,
    [FORMAT_LCOV] = &lcov_exporter,
    [FORMAT_INFO] = &info_exporter,
    [FORMAT_SPE] = &spe_exporter,
    [FORMAT_FOLDED] = &folded_exporter,
    [FORMAT_PERFETTO] = &perfetto_exporter,
    [FORMAT_DISASM] = &disasm_exporter,
    [FORMAT_COBERTURA] = &cobertura_exporter,
    [FORMAT_AUTOFDO] = &autofdo_exporter,
    [FORMAT_BOLT] = &bolt_exporter,
    [FORMAT_LINES] = &lines_exporter,
    [FORMAT_PPROF] = &pprof_exporter,
    [FORMAT_PROFGEN] = &profgen_exporter,
    [FORMAT_CALLS] = &calls_exporter,
    [FORMAT_QUERY] = &query_exporter,
    [FORMAT_ANNOTATE] = &annotate_exporter,
    [FORMAT_SELECT] = &select_exporter,
    [FORMAT_PACK] = &pack_exporter,
};

const struct exporter *exporter_of(const struct format *format) {
    return exporters[format->id];
}

void csv_add_text(struct text *out, const char *string) {
    if (!*string)
        return;
    struct text clean = {0};
    if (strchr("=+-@\t", *string))
        text_add_char(&clean, '\'');
    text_add_printable(&clean, string);
    /* Some spreadsheets also split at semicolons and tabs. */
    bool is_quoted = strpbrk(string, ",\";\t");
    if (is_quoted)
        text_add_char(out, '"');
    for (const char *at = text_string(&clean); *at; at++) {
        if (*at == '"')
            text_add_char(out, '"');
        text_add_char(out, *at);
    }
    if (is_quoted)
        text_add_char(out, '"');
    text_free(&clean);
}
