#include "stages/decode/context/switches.h"

void switches_add(struct switches *switches, const struct context_switch_record *record) {
    struct table_entry *entry = table_at(&switches->by_cpu, record->cpu, 0);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct switch_list));
    vec_push((struct switch_list *)entry->pointer, *record);
}

static int compare_switches(const void *left, const void *right) {
    const struct context_switch_record *a = left, *b = right;
    return a->time != b->time ? compare_u64(a->time, b->time) : compare_u64(b->is_out, a->is_out);
}

void switches_index(struct switches *switches) {
    for (struct table_entry *entry = NULL; (entry = table_next(&switches->by_cpu, entry));) {
        struct switch_list *list = entry->pointer;
        vec_sort(list, compare_switches);
        /* A thread that leaves first was there from the start, and one that enters last stays. */
        vec_each (record, list) {
            if (!table_find(&switches->first_times, record->cpu, record->tid))
                table_at(&switches->first_times, record->cpu, record->tid)->number =
                    record->is_out ? 0 : record->time;
            table_at(&switches->last_times, record->cpu, record->tid)->number =
                record->is_out ? record->time : UINT64_MAX;
        }
    }
}

const struct switch_list *switches_on(const struct switches *switches, uint32_t cpu) {
    const struct table_entry *entry = table_find(&switches->by_cpu, cpu, 0);
    return entry ? entry->pointer : NULL;
}

bool switches_allow(const struct switches *switches, uint32_t cpu, uint32_t tid, uint64_t since,
                    uint64_t until) {
    const struct table_entry *first = table_find(&switches->first_times, cpu, tid);
    return first && first->number <= until &&
           table_find(&switches->last_times, cpu, tid)->number >= since;
}

void switches_free(struct switches *switches) {
    for (struct table_entry *entry = NULL; (entry = table_next(&switches->by_cpu, entry));)
        vec_free((struct switch_list *)entry->pointer);
    table_free_pointers(&switches->by_cpu);
    table_free(&switches->first_times);
    table_free(&switches->last_times);
}
