/* `tracemill annotate`: source files and functions as text, with the margins of their pages. */
#include "pipeline/analysis/data_accesses.h"
#include "pipeline/analysis/scope.h"
#include "pipeline/base/intern.h"
#include "stages/report/ask/gather.h"
#include "stages/report/ask/margins.h"
#include "stages/report/exports/disasm_code.h"
#include "stages/report/exports/exports.h"
#include "stages/report/model/facts.h"

#include <ctype.h>
#include <inttypes.h>

struct annotation {
    const struct options *options;
    const struct profile *profile;
    struct sink *out;
    struct code code;
    struct question by_line, by_instruction;
    struct margined lines, instructions;
    struct table chosen; /* the functions to list */
    size_t sections;
};

static bool check(const struct options *options, struct error *error) {
    return options->functions.count || options->files.count ||
           fail(error, "annotate needs --function GLOB or --file GLOB; `tracemill query` lists the "
                       "functions");
}

static bool skips(const struct options *options, enum record_type type) {
    bool is_listed = type == RECORD_ROW || type == RECORD_INLINED || type == RECORD_SOURCE ||
                     type == RECORD_BRANCH || type == RECORD_PATCH || type == RECORD_TRACED ||
                     type == RECORD_DATA_ACCESS;
    return !is_listed && gather_skips(options->files.count ? KEY(LINE) : 0, type);
}

static void begin_section(struct annotation *annotation, const char *title, const char *detail) {
    struct text *out = &annotation->out->text;
    text_format(out, "%s%s", annotation->sections++ ? "\n" : "", annotation->code.palette->branch);
    text_add_printable(out, title);
    text_add(out, annotation->code.palette->end);
    text_add_printable(out, detail);
    text_add_char(out, '\n');
}

static const char *unseen_mark(const struct annotation *annotation) {
    return facts_may_have_gaps(annotation->profile) ? "unseen" : "never";
}

static void add_line(struct annotation *annotation, struct file_subject *file, uint64_t number,
                     const char *unseen) {
    struct text *out = &annotation->lines.text;
    const struct palette *palette = annotation->code.palette;
    const char *labels[] = {file->is.name, intern_format("%" PRIu64, number)};
    const struct row *row = answer_find(&annotation->lines.answer, labels);
    const struct line_record *line = catalog_line_at(file, number);
    enum line_state state = line ? verdict_of_line(line) : LINE_NO_STATEMENT;
    struct bytes text = catalog_line_text(file, number);
    if (!text.size && !row && !state)
        return;
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    text_format(out, "%s%6" PRIu64 "%s  ", palette->quiet, number, palette->end);
    /* Tabs stay, so that the text keeps its shape. */
    char *copy = memory_zeroed(text.size + 1, 1), *rest = copy;
    if (text.size)
        memcpy(copy, text.data, text.size);
    while (rest) {
        text_add_printable(out, strsep(&rest, "\t"));
        text_add(out, rest ? "        " : "");
    }
    free(copy);
    struct outcome_slice outcomes = verdict_outcomes_in(&file->outcomes, number, number + 1);
    struct verdict_counts ways = verdict_count_outcomes(outcomes);
    if (state == LINE_RAN && ways.hit < ways.total)
        text_format(out, "  %s; %" PRIu64 " of %" PRIu64 " ways taken%s", palette->notice, ways.hit,
                    ways.total, palette->end);
    const char *marks[] = {
        [LINE_MISSED] = unseen, [LINE_UNSURE] = "unsure", [LINE_NOT_TRACED] = "untraced"};
    margined_end_line(&annotation->lines, row, marks[state]);
}

static void write_file(struct annotation *annotation, const char *path) {
    struct file_subject *file = catalog_file(&annotation->code.catalog, path);
    begin_section(annotation, path,
                  file->text.size
                      ? ""
                      : ": its text is not at hand; give --source-root DIR with the recording");
    uint64_t count = catalog_line_count(file);
    const char *unseen = unseen_mark(annotation);
    for (uint64_t number = 1; number <= count; number++)
        add_line(annotation, file, number, unseen);
    slice_each (line, file->lines)
        if (line->line > count)
            add_line(annotation, file, line->line, unseen);
    margined_write(&annotation->lines, annotation->code.palette, annotation->out);
}

static void add_remarks(struct annotation *annotation, const char *image, uint64_t address) {
    struct text *out = &annotation->instructions.text;
    const struct palette *palette = annotation->code.palette;
    const struct branch_record *branch =
        profile_find(annotation->profile, branch, 2, image, address);
    const char *field = data_access_name(data_access_at(annotation->profile, image, address));
    if (!branch && !field)
        return;
    text_format(out, "  %s; ", palette->quiet);
    if (branch) {
        text_add(out, "taken ");
        text_add_grouped(out, branch->taken);
        text_add(out, ", not taken ");
        text_add_grouped(out, branch->not_taken);
    } else {
        text_add_printable(out, field);
    }
    text_add(out, palette->end);
}

static void add_instructions(struct annotation *annotation,
                             const struct function_subject *function) {
    const struct function_record *record = function->record;
    struct margined *page = &annotation->instructions;
    struct placement *placement = code_placement(
        &annotation->code,
        &(struct flow_record){.image = record->image, .instruction_set = record->instruction_set});
    const struct coverage_record *coverage = function->is.coverage;
    const char *unseen = !profile_all(annotation->profile, range).count ||
                                 !coverage->instructions_total || coverage->instructions_not_traced
                             ? NULL
                             : unseen_mark(annotation);
    struct origin shown = {0};
    const struct instruction *instruction;
    for (uint64_t address = record->address;
         address - record->address < record->size &&
         (instruction = code_instruction(&annotation->code, placement, address));
         address += instruction->size) {
        const struct origin *origin = &instruction->origin;
        if (!instruction->is_chosen) {
            shown.function = NULL;
            continue;
        }
        if (!origins_are_equal(origin, &shown)) {
            text_add_bytes(&page->text, instruction->text + instruction->line_size,
                           instruction->heading_size - 1);
            margined_end_line(page, NULL, NULL);
        }
        shown = *origin;
        text_add_bytes(&page->text, instruction->text, instruction->line_size - 1);
        add_remarks(annotation, record->image, address);
        const char *labels[] = {record->image, intern_format("0x%" PRIx64, address)};
        bool is_missed =
            !spans_count_at(&function->image->spans, address) && !lookup_is_filler(record, address);
        margined_end_line(page, answer_find(&page->answer, labels), is_missed ? unseen : NULL);
    }
}

static void write_function(struct annotation *annotation, const struct function_subject *function) {
    bool has_code = function->record->code.size;
    begin_section(annotation, function->is.name,
                  intern_format(" in %s%s", function->image->is.name,
                                has_code ? "" : ": its code is not in the profile"));
    if (!has_code)
        return;
    add_instructions(annotation, function);
    margined_write(&annotation->instructions, annotation->code.palette, annotation->out);
    code_forget(&annotation->code);
}

static int compare_weights(const void *left_item, const void *right_item) {
    const struct subject *left = *(struct subject *const *)left_item,
                         *right = *(struct subject *const *)right_item;
    if (left->weight != right->weight)
        return left->weight > right->weight ? -1 : 1;
    const struct function_record *first = ((const struct function_subject *)left)->record,
                                 *second = ((const struct function_subject *)right)->record;
    return (first > second) - (first < second);
}

/* A function is also listed for the copies that are inlined into it. */
static void choose_functions(struct annotation *annotation) {
    const struct options *options = annotation->options;
    struct code *code = &annotation->code;
    vec_each (image, &code->catalog.images) {
        struct table hosts = {0}, names = {0};
        for (size_t i = 0; options->functions.count && i < image->inlined.count; i++) {
            const struct inlined_record *copy = &image->inlined.items[i];
            struct table_entry *known =
                table_at(&names, table_key(copy->name), table_key(copy->origin));
            if (!known->number)
                known->number =
                    1U + (code_chooses(code, copy->name) || code_chooses(code, copy->origin));
            if (known->number > 1)
                table_at(&hosts, table_key(catalog_function_at(image, copy->address)), 0);
        }
        for (struct function_subject *function = image->functions; function->record; function++) {
            if (options->files.count && !scope_globs_match(&options->files, function->record->file))
                continue;
            if (!options->functions.count || code_chooses(code, function->is.name) ||
                code_chooses(code, function->record->origin) ||
                table_find(&hosts, table_key(function), 0))
                table_at(&annotation->chosen, table_key(function), 0)->pointer = function;
        }
        table_free(&hosts);
        table_free(&names);
    }
}

static bool is_chosen(void *context, const struct labels *labels) {
    struct annotation *annotation = context;
    const struct image_subject *image =
        catalog_image(&annotation->code.catalog, labels->text[KEY_IMAGE]);
    return table_find(&annotation->chosen, table_key(catalog_function_at(image, labels->address)),
                      0);
}

/* Those that weigh most come first. With --file alone, only those in which something was seen. */
static void write_functions(struct annotation *annotation) {
    struct ranking chosen = {0};
    for (struct table_entry *entry = NULL; (entry = table_next(&annotation->chosen, entry));) {
        struct function_subject *function = entry->pointer;
        if (annotation->options->functions.count || function->is.weight > 0)
            vec_push(&chosen, &function->is);
    }
    vec_sort(&chosen, compare_weights);
    vec_each (function, &chosen)
        if (sink_drain(annotation->out))
            write_function(annotation, (const struct function_subject *)*function);
    vec_free(&chosen);
}

static void weigh_functions(struct annotation *annotation) {
    const struct margined *page = &annotation->instructions;
    vec_each (row, &page->answer.rows) {
        struct function_subject *function =
            catalog_function_at(catalog_image(&annotation->code.catalog, row->labels[0]),
                                strtoull(row->labels[1], NULL, 16));
        const enum sum sums[] = {SUM_INSTRUCTIONS, SUM_CHILDREN_SAMPLES, SUM_SAMPLES,
                                 SUM_SPE_SAMPLES};
        for (size_t i = 0; function && i < COUNT_OF(sums); i++)
            if (page->total.sums[sums[i]] > 0)
                function->is.weight += row->sums[sums[i]] / page->total.sums[sums[i]];
    }
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool gather(struct annotation *annotation, struct margined *page, struct question *question,
                   struct error *error) {
    question->event = annotation->options->event;
    if (!gather_answer(&page->answer, question, annotation->profile, error))
        return false;
    page->total = figures_total_row(&page->answer);
    return true;
}

static bool write_files(struct annotation *annotation, struct error *error) {
    const struct options *options = annotation->options;
    question_add_key(&annotation->by_line, KEY_FILE);
    question_add_key(&annotation->by_line, KEY_LINE);
    vec_each (glob, &options->files)
        question_add_filter(&annotation->by_line, (struct filter){KEY_FILE, *glob});
    if (!gather(annotation, &annotation->lines, &annotation->by_line, error))
        return false;
    struct words paths = {0};
    vec_each (row, &annotation->lines.answer.rows)
        if (!paths.count || *vec_last(&paths) != row->labels[0])
            vec_push(&paths, row->labels[0]);
    vec_sort(&paths, compare_paths);
    vec_each (path, &paths)
        if (!options->functions.count && (path == paths.items || *path != path[-1]))
            write_file(annotation, *path);
    vec_free(&paths);
    return true;
}

static bool annotate(struct annotation *annotation, struct error *error) {
    const struct options *options = annotation->options;
    choose_functions(annotation);
    annotation->by_instruction.keeps = is_chosen;
    annotation->by_instruction.context = annotation;
    question_add_key(&annotation->by_instruction, KEY_IMAGE);
    question_add_key(&annotation->by_instruction, KEY_INSTRUCTION);
    if (!gather(annotation, &annotation->instructions, &annotation->by_instruction, error) ||
        (options->files.count && !write_files(annotation, error)))
        return false;
    weigh_functions(annotation);
    write_functions(annotation);

    struct words misses = {0};
    for (size_t i = 0; i < options->functions.count; i++)
        if (!annotation->code.matched[i])
            vec_push(&misses, intern_format("--function '%s' matches no function",
                                            options->functions.items[i]));
    vec_each (filter, &annotation->by_line.filters)
        if (!filter->has_matched)
            vec_push(&misses,
                     intern_format("--file '%s' matches no file with figures", filter->glob));
    if (!annotation->sections)
        error_format(error, "%s; `tracemill query --by file,function` lists them",
                     misses.count ? *vec_last(&misses) : "no such function is in those files");
    for (size_t i = 0; annotation->sections && i < misses.count; i++)
        options_warn(options, "%s", misses.items[i]);
    vec_free(&misses);
    return annotation->sections;
}

static bool finish(struct exporting *exporting, struct error *error) {
    const struct options *options = exporting->options;
    struct annotation annotation = {options,
                                    exporting->profile,
                                    exporting->out,
                                    {options,
                                     palette_for(options->color, exporting->out->descriptor),
                                     memory_zeroed(options->functions.count + 1, sizeof(bool))},
                                    .by_instruction.names_builds = true,
                                    .lines.runs = SUM_RUNS,
                                    .instructions.runs = SUM_INSTRUCTIONS};
    code_open(&annotation.code, exporting->profile);
    bool ok = annotate(&annotation, error);
    code_close(&annotation.code);
    free(annotation.code.matched);
    table_free(&annotation.chosen);
    margined_free(&annotation.lines);
    margined_free(&annotation.instructions);
    question_free(&annotation.by_line);
    return ok;
}

const struct exporter annotate_exporter = {.finish = finish, .check = check, .skips = skips};
