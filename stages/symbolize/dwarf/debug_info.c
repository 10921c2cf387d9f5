#include "stages/symbolize/dwarf/debug_info.h"

#include "pipeline/analysis/scope.h"
#include "pipeline/base/parallel.h"
#include "pipeline/base/text.h"
#include "stages/symbolize/dwarf/reader.h"

#include <malloc.h>

#define UNKNOWN_FORM "a split or shared unit has a form that is not known"

enum { MANY_ROWS = 1 << 20 };

struct work {
    struct dwarf_reader image;
    struct unit_reader *readers; /* one for each thread; the first is the caller's */
    size_t threads;
    VEC(struct unit_job) jobs;
    size_t done;          /* of the jobs */
    struct table planned; /* the partial units, and the line tables, that a job has */
};

static bool is_included(struct unit_reader *reader, const struct unit *unit) {
    const struct words *globs = reader->image->request->unit_globs;
    const char *path = globs->count ? files_main_path(reader, unit) : NULL;
    return path && scope_globs_match(globs, path);
}

static bool is_compiled(const struct unit *unit) {
    return unit->is_readable && unit->type != DW_UT_partial;
}

/* Then its code may be in any unit of the link-time optimizer. */
static bool includes_unit_without_code(struct unit_reader *reader) {
    vec_each (unit, &reader->image->file.units)
        if (is_compiled(unit) && !unit->has_code && is_included(reader, unit))
            return true;
    return false;
}

static bool is_wanted(struct unit_reader *reader, struct unit *unit, struct debug_info *info) {
    const struct debug_request *request = reader->image->request;
    units_read_own_spans(reader, unit);
    vec_each (span, &reader->spans)
        if (address_set_meets(request->only, span->start, span->end) &&
            code_part_at(request->code, span->start))
            return true;
    if (is_included(reader, unit))
        return true;
    info->skipped_units |= reader->spans.count > 0;
    vec_each (span, &reader->spans)
        if (span->start < span->end && code_part_at(request->code, span->start))
            address_set_add(&info->skipped, span->start, span->end);
    return false;
}

static void plan(struct work *work, struct debug_info *info) {
    struct unit_reader *reader = work->readers;
    bool wants_all = !work->image.request->only;
    bool wants_lto_units = !wants_all && includes_unit_without_code(reader);
    vec_each (unit, &work->image.file.units) {
        if (!is_compiled(unit) ||
            !(wants_all || (wants_lto_units && unit->is_of_lto) || is_wanted(reader, unit, info)))
            continue;
        bool reads_rows =
            unit->has_lines && !table_at(&work->planned, 0, unit->stmt_list)->number++;
        vec_push(&work->jobs, (struct unit_job){unit, unit_is_c(unit, false), reads_rows});
    }
    address_set_join(&info->skipped);
}

static enum producer producer_of(const char *text) {
    if (strstr(text, "clang"))
        return PRODUCER_LLVM;
    if (string_starts_with(text, "GNU ") && !string_starts_with(text, "GNU AS "))
        return PRODUCER_GCC;
    return *text ? PRODUCER_OTHER : PRODUCER_UNKNOWN;
}

static void read_unit(struct unit_reader *reader, struct unit_job *job) {
    struct unit *unit = job->unit;
    struct split_file split = {0};
    reader->job = job;
    reader->reading = (struct reading){0};
    if (*unit->dwo_name) {
        struct unit *own = NULL;
        while (!own &&
               companions_next_split(&reader->image->companions, unit, &split, &reader->reading)) {
            own = units_open_split(reader, &split.file, unit);
            if (!own)
                units_close(&split.file);
        }
        job->found.missing_file = own ? NULL : unit->dwo_name;
        unit = own ? own : unit;
    }
    job->is_c = unit_is_c(unit, job->is_c);
    job->producer = producer_of(unit->producer);
    job->producer_text = job->unit->has_code && *unit->producer ? unit->producer : NULL;
    scopes_read(reader, unit);
    vec_each (offset, &job->sampled_functions)
        typing_name_function(reader->image->request->typing, &reader->types,
                             (struct die_place){unit, *offset});
    vec_free(&job->sampled_functions);
    job->reading = reader->reading;
    if (unit != job->unit) {
        typing_end_reader(&reader->types); /* it points into the file */
        job->imports.count = 0;
        table_free(&reader->functions); /* its keys point into the file */
        units_close(&split.file);
    }
    companions_close_split(&split);
}

static void read_job(void *context, size_t index, size_t worker) {
    struct work *work = context;
    read_unit(&work->readers[worker], &work->jobs.items[work->done + index]);
}

/* Its inlined functions stay, since other units may share them. */
static void read_again_with_library(struct unit_reader *reader, struct unit_job *job) {
    struct debug_info *found = &job->found;
    found->subprograms.count = found->inlined.count = 0;
    found->definitions.count = job->imports.count = 0;
    bool used_library = reader->uses_library;
    reader->uses_library = true;
    read_unit(reader, job);
    reader->uses_library = used_library;
    if (job->reading.is_declined)
        reading_fail(&job->reading, UNKNOWN_FORM);
}

/* Each round reads the partial units that the last one imported. */
static void read_jobs(struct work *work) {
    while (work->done < work->jobs.count) {
        size_t end = work->jobs.count;
        parallel_for(work->readers->uses_library ? 1 : work->threads, end - work->done, read_job,
                     work);
        for (; work->done < end; work->done++) {
            if (work->jobs.items[work->done].reading.is_declined)
                read_again_with_library(work->readers, &work->jobs.items[work->done]);
            struct unit_job job = work->jobs.items[work->done];
            vec_each (unit, &job.imports)
                if (!table_at(&work->planned, table_key(*unit), 0)->number++)
                    vec_push(&work->jobs, (struct unit_job){*unit, job.is_c});
        }
    }
}

static void read_rows(void *context, size_t index, size_t worker) {
    struct work *work = context;
    struct unit_reader *reader = &work->readers[worker];
    struct unit_job *job = reader->job = &work->jobs.items[index];
    job->found.rows.count = job->found.removed_lines.count = 0;
    reader->reading = (struct reading){job->reading.damage};
    if (job->reads_rows)
        lines_read(reader, job->unit);
    job->reading = reader->reading;
}

/* Only libdwarf needs .debug_info for this, and its memory makes room for the rows. */
static void read_line_tables(struct work *work) {
    struct dwarf_file *file = &work->image.file;
    struct unit_reader *reader = work->readers;
    if (!reader->uses_library)
        units_unload_dies(file);
    parallel_for(reader->uses_library ? 1 : work->threads, work->jobs.count, read_rows, work);
    reader->uses_library = true;
    for (size_t i = 0; i < work->jobs.count; i++) {
        if (!work->jobs.items[i].reading.is_declined)
            continue;
        dwarf_file_load(file, 1, &work->jobs.items[i].reading);
        read_rows(work, i, 0);
    }
}

static void open_files(struct work *work, const struct image *image, struct debug_info *info) {
    struct unit_reader *reader = work->readers;
    struct dwarf_file *file = &work->image.file;
    struct companions *companions = &work->image.companions;
    dwarf_file_find_sections(file, image, "");
    file->skips_locations = !work->image.request->typing;
    dwarf_file_load(file, work->threads, &reader->reading);
    const char *missing = companions_open(companions, image, work->image.request);
    info->missing_file = info->missing_file ? info->missing_file : missing;
    if (companions->supplement_image) {
        file->supplement = &companions->supplement;
        dwarf_file_find_sections(file->supplement, companions->supplement_image, "");
        dwarf_file_load(file->supplement, work->threads, &reader->reading);
        units_open(reader, file->supplement, work->threads);
    }
    units_open(reader, file, work->threads);
    units_inherit(reader, file);
    vec_each (unit, &file->units)
        if (*unit->dwo_name) {
            companions_open_package(companions, work->threads, &reader->reading);
            break;
        }
    files_prepare(reader);
}

static int compare_files(const void *left, const void *right) {
    const struct source_file *const *a = left, *const *b = right;
    return strcmp((*a)->path, (*b)->path);
}

static void close_files(struct work *work) {
    files_finish(&work->image);
    units_close(&work->image.file);
    units_close(&work->image.companions.supplement);
    companions_close(&work->image.companions);
    for (struct unit_reader *reader = work->readers; reader < work->readers + work->threads;
         reader++) {
        table_free(&reader->functions);
        vec_free(&reader->spans);
        vec_free(&reader->rows);
    }
    free(work->readers);
    table_free(&work->planned);
    pthread_mutex_destroy(&work->image.lock);
}

void debug_info_read(struct debug_info *info, const struct image *image,
                     const struct debug_request *request) {
    struct sources *sources = request->sources;
    size_t known_files = sources->files.count;
    struct work work = {{request, .lock = PTHREAD_MUTEX_INITIALIZER},
                        .threads = max_u64(sources->options->jobs, 1)};
    work.readers = memory_zeroed(work.threads, sizeof *work.readers);
    for (size_t i = 0; i < work.threads; i++)
        work.readers[i] = (struct unit_reader){&work.image, sources->options->uses_libdwarf};
    open_files(&work, image, info);
    plan(&work, info);
    info->damage = info->damage ? info->damage : work.readers->reading.damage;
    if (request->typing)
        typing_open(request->typing, &work.image.file, image);
    read_jobs(&work);
    for (size_t i = 0; i < work.threads; i++)
        typing_end_reader(&work.readers[i].types);
    read_line_tables(&work);
    close_files(&work);
    if (work.jobs.count)
        gather_jobs(info, work.jobs.items, work.jobs.count, work.threads);
    if (info->rows.count > MANY_ROWS)
        malloc_trim(0); /* the caller's thread cannot use what the others have freed */
    vec_free(&work.jobs);
    /* The threads named them in no set order. */
    if (sources->files.count)
        memory_sort(sources->files.items + known_files, sources->files.count - known_files,
                    sizeof *sources->files.items, compare_files);
}

void debug_info_free(struct debug_info *info) {
    vec_free(&info->rows);
    vec_free(&info->subprograms);
    vec_free(&info->inlined);
    vec_each (function, &info->inlined_functions)
        free(*function);
    vec_free(&info->inlined_functions);
    vec_free(&info->producers);
    vec_free(&info->skipped);
    vec_free(&info->definitions);
    vec_free(&info->removed_lines);
}

const struct line_row *debug_info_first_row(const struct debug_info *info, uint64_t start,
                                            uint64_t end) {
    size_t index = start ? vec_rank(&info->rows, address, start - 1) : 0;
    return index < info->rows.count && info->rows.items[index].address < end
               ? &info->rows.items[index]
               : NULL;
}
