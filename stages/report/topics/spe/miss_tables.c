/* The tables of misses by line, instruction, thread and CPU. */
#include "stages/report/topics/spe/parts.h"

enum { MOST_LINES = 100, MOST_INSTRUCTIONS = 200, MOST_THREADS = 500 };

void miss_tables_note_selection(struct report *report, const cJSON *rows, size_t shown,
                                size_t total, const char *key) {
    if (shown >= total)
        return;
    cJSON *selection =
        view_object(view_shared_object(report->view, "miss_selections"), rows->string);
    view_number(selection, "shown", shown);
    view_number(selection, "total", total);
    if (key)
        view_verbatim(selection, "key", key);
}

void miss_tables_keep_notable(struct report *report, struct entries *entries, size_t most,
                              const cJSON *rows, const char *key) {
    size_t total = entries->count;
    entries_keep_notable(entries, most);
    miss_tables_note_selection(report, rows, entries->count, total, key);
}

static void describe_with_parts(struct report *report, const struct spe_figures *figures,
                                cJSON *row) {
    struct latency_parts parts = figures_split_latency(figures);
    figures_describe(report, figures, row);
    cJSON *shares = view_object(row, "latency_shares");
    view_share(shares, "issue", parts.issue, figures->total_latency);
    view_share(shares, "translation", parts.translation, figures->total_latency);
    view_share(shares, "execution", parts.execution, figures->total_latency);
}

static void describe_lines(struct report *report, cJSON *rows) {
    struct entries entries = {0};
    profile_each (line, report->profile, spe_line)
        entries_add(&entries, line, spe_figures_of(line));
    miss_tables_keep_notable(report, &entries, MOST_LINES, rows, "line");
    vec_each (entry, &entries) {
        const struct spe_line_record *line = entry->record;
        cJSON *row = view_object(rows, NULL);
        view_text(row, "file", line->file);
        view_number(row, "line", line->line);
        view_flag(row, "is_inlined", line->is_inlined);
        view_text(row, "link", site_link_to_line(report, line->file, line->line));
        site_add_text(catalog_file(&report->catalog, line->file), line->line, row, "text");
        describe_with_parts(report, &entry->figures, row);
    }
    vec_free(&entries);
}

static void describe_instructions(struct report *report, cJSON *rows) {
    struct entries entries = {0};
    profile_each (instruction, report->profile, spe_instruction)
        entries_add(&entries, instruction, spe_figures_of(instruction));
    miss_tables_keep_notable(report, &entries, MOST_INSTRUCTIONS, rows, "instruction");
    vec_each (entry, &entries) {
        const struct spe_instruction_record *instruction = entry->record;
        cJSON *row = view_object(rows, NULL);
        figures_describe_code(report, instruction->image, instruction->address, row);
        describe_with_parts(report, &entry->figures, row);
    }
    vec_free(&entries);
}

static void describe_threads(struct report *report, cJSON *rows) {
    struct entries entries = {0};
    profile_each (thread, report->profile, spe_thread)
        entries_add(&entries, thread, spe_figures_of(thread));
    miss_tables_keep_notable(report, &entries, MOST_THREADS, rows, "thread");
    vec_each (entry, &entries) {
        const struct spe_thread_record *thread = entry->record;
        cJSON *row = view_object(rows, NULL);
        view_text(row, "comm", thread->comm);
        if (thread->pid != NO_ID)
            view_number(row, "pid", thread->pid);
        if (thread->tid != NO_ID)
            view_number(row, "tid", thread->tid);
        figures_describe(report, &entry->figures, row);
    }
    vec_free(&entries);
}

static void describe_cpus(struct report *report, cJSON *rows) {
    profile_each (cpu, report->profile, spe_cpu) {
        cJSON *row = view_object(rows, NULL);
        if (cpu->cpu != NO_ID)
            view_number(row, "cpu", cpu->cpu);
        view_flag(row, "is_known", cpu->cpu != NO_ID);
        view_text(row, "core", cpu->core);
        if (cpu->midr)
            view_address(row, "midr", cpu->midr);
        if (cpu->period)
            view_number(row, "period", cpu->period);
        figures_describe(report, spe_figures_of(cpu), row);
    }
}

void miss_tables_describe(struct report *report, cJSON *spe) {
    describe_lines(report, view_array(spe, "lines"));
    describe_instructions(report, view_array(spe, "instructions"));
    describe_threads(report, view_array(spe, "threads"));
    describe_cpus(report, view_array(spe, "cpus"));
}
