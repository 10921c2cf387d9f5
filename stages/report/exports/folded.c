/* Folded stacks, as flamegraph.pl and speedscope read them. */
#include "pipeline/base/table.h"
#include "stages/report/exports/exports.h"
#include "stages/report/model/facts.h"
#include "stages/report/model/measures.h"

#include <stdio.h>

enum { NANOSECONDS_PER_MICROSECOND = 1000 };

/* Paths that have the same names are one line, though their functions differ. */
struct line {
    size_t parent; /* lines are numbered from 1 */
    const char *name;
    uint64_t count;
};

struct lines {
    struct line *items;
    size_t count, capacity;
};

static struct lines gather(const struct exporting *exporting,
                           const struct measure_record *measure) {
    struct lines lines = {0};
    vec_reserve(&lines, 1);
    struct table numbers = {0};
    VEC(size_t) path = {0};
    struct call_node_slice nodes = profile_match(exporting->profile, call_node, 1, measure->event);
    slice_each (node, nodes) {
        path.count = min_u64(path.count, node->depth);
        size_t number = path.count ? *vec_last(&path) : 0;
        if (!number || node->kind != FRAME_INLINED || !exporting->options->no_inline) {
            struct table_entry *entry = table_at(&numbers, number, table_key(node->name));
            if (!entry->number) {
                vec_push(&lines, (struct line){number, node->name});
                entry->number = lines.count;
            }
            number = entry->number;
        }
        vec_push(&path, number);
        lines.items[number - 1].count +=
            measure->kind == MEASURE_OFF_CPU ? node->self_period : node->self_samples;
    }
    vec_free(&path);
    table_free(&numbers);
    return lines;
}

static void add_frame(struct text *out, const char *name) {
    size_t start = out->size;
    text_add_printable(out, name);
    for (size_t at = start; at < out->size; at++)
        if (out->data[at] == ';')
            out->data[at] = ':';
}

static bool write_lines(struct exporting *exporting, const struct measure_record *measure) {
    struct lines lines = gather(exporting, measure);
    VEC(const char *) names = {0};
    struct text *out = &exporting->out->text;
    bool ok = true;
    vec_each (line, &lines) {
        uint64_t count = line->count;
        if (measure->kind == MEASURE_OFF_CPU)
            count = (count + NANOSECONDS_PER_MICROSECOND / 2) / NANOSECONDS_PER_MICROSECOND;
        if (!count || !ok)
            continue;
        for (const struct line *at = line; at;
             at = at->parent ? &lines.items[at->parent - 1] : NULL)
            vec_push(&names, at->name);
        while (names.count) {
            add_frame(out, names.items[--names.count]);
            text_add_char(out, names.count ? ';' : ' ');
        }
        text_add_decimal(out, count);
        text_add_char(out, '\n');
        ok = sink_drain(exporting->out);
    }
    vec_free(&names);
    vec_free(&lines);
    return ok;
}

static bool write_folded(struct exporting *exporting, struct error *error) {
    const char *wanted = exporting->options->event;
    struct measure_list measures = measures_ranked(exporting->profile);
    struct measure_choice choice =
        wanted ? measures_choose(exporting->profile, wanted)
               : (struct measure_choice){measures.count ? *measures.items : NULL};
    const struct measure_record *measure = choice.measure;
    const char *names = measures_names(exporting->profile);
    if (!measures.count && facts_have_trace(exporting->profile))
        error_format(error, "the input holds trace but no call paths; add --calls to work them out "
                            "from the recording");
    else if (!measures.count)
        error_format(error,
                     "the input holds no sampled stacks; record with `perf record -g -- PROGRAM`");
    else if (!measure)
        error_format(error, "the input has no samples of '%.200s'; give --event one of: %.600s",
                     wanted, names);
    else if (!wanted && measures.count > 1 && !exporting->options->quiet)
        fprintf(stderr,
                "tracemill: note: wrote the first of these events; --event chooses another: %s\n",
                names);
    vec_free(&measures);
    if (!measure)
        return false;
    struct measure_record chosen = choice.part ? measure_of_part(measure, choice.part) : *measure;
    return write_lines(exporting, &chosen);
}

const struct exporter folded_exporter = {.finish = write_folded};
