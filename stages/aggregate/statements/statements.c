#include "stages/aggregate/statements/statements.h"

#include "stages/aggregate/statements/calls.h"
#include "stages/aggregate/statements/constants.h"
#include "stages/aggregate/statements/node_runs.h"
#include "stages/aggregate/statements/signs.h"
#include "stages/aggregate/statements/verdicts.h"
#include "stages/aggregate/statements/ways.h"

static void gather_evidence(const struct outlined_sources *sources,
                            const struct statement_request *request) {
    struct placement placement;
    placement_start(&placement, request, sources);
    slice_each (function, placement.code.functions)
        if (placement_place(&placement, function))
            signs_note(&placement);
    slice_each (function, placement.code.functions)
        if (spans_within(request->ran, function->address,
                         span_end(function->address, function->size))
                .count &&
            placement_place(&placement, function))
            ways_note(&placement);
    placement_free(&placement);
    vec_each (source, sources)
        vec_sort(&(*source)->witnesses, compare_leading_u64);
}

struct judged_files statements_judge(const struct statement_request *request) {
    struct judged_files files = {0};
    struct outlined_sources sources = sources_outline(request);
    if (sources.count) {
        gather_evidence(&sources, request);
        calls_decide(&sources, request);
        constants_find(&sources);
        node_runs_find(&sources, request);
    }
    vec_each (source, &sources)
        vec_push(&files, verdicts_of(*source));
    sources_release(&sources);
    return files;
}

void statements_free(struct judged_files *files) {
    vec_each (file, files) {
        vec_free(&file->held);
        vec_free(&file->functions);
        vec_free(&file->lines);
        vec_free(&file->outcomes);
        vec_free(&file->witnesses);
        free(file->runs);
    }
    vec_free(files);
}
