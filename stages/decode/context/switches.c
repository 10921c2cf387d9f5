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
    for (struct table_entry *entry = NULL; (entry = table_next(&switches->by_cpu, entry));)
        vec_sort((struct switch_list *)entry->pointer, compare_switches);
}

const struct switch_list *switches_on(const struct switches *switches, uint32_t cpu) {
    const struct table_entry *entry = table_find(&switches->by_cpu, cpu, 0);
    return entry ? entry->pointer : NULL;
}

void switches_free(struct switches *switches) {
    for (struct table_entry *entry = NULL; (entry = table_next(&switches->by_cpu, entry));)
        vec_free((struct switch_list *)entry->pointer);
    table_free_pointers(&switches->by_cpu);
}
