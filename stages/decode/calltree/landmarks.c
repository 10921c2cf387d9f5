#include "stages/decode/calltree/landmarks.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#define SYSTEM_CALL_PREFIX "__arm64_sys_"

static struct landmark landmark_named(const char *name, bool is_kernel) {
    if (is_kernel ? string_equals(name, "die") || string_equals(name, "panic")
                  : string_equals(name, "abort"))
        return (struct landmark){LANDMARK_FATAL, intern(name)};
    if (!is_kernel)
        return (struct landmark){LANDMARK_NONE};
    if (string_starts_with(name, SYSTEM_CALL_PREFIX))
        return (struct landmark){LANDMARK_SYSTEM_CALL, intern(name + strlen(SYSTEM_CALL_PREFIX))};
    if (string_equals(name, "__schedule"))
        return (struct landmark){LANDMARK_SCHEDULER};
    bool dispatches = string_equals(name, "handle_percpu_devid_irq") ||
                      string_equals(name, "__handle_irq_event_percpu");
    return (struct landmark){dispatches ? LANDMARK_DISPATCHER : LANDMARK_NONE};
}

static void read_module(struct landmarks *landmarks, const struct module *module) {
    struct symbols symbols = {0};
    image_add_symbols(module->finding.image, &symbols);
    vec_each (symbol, &symbols) {
        struct landmark landmark = landmark_named(symbol->name, module->is_kernel);
        if (landmark.kind == LANDMARK_NONE)
            continue;
        /* Bit 0 marks a Thumb function. */
        struct table_entry *entry =
            table_at(&landmarks->by_location, table_key(module), symbol->address & ~1ULL);
        if (!entry->pointer)
            entry->pointer = memory_copy(&landmark, sizeof landmark);
    }
    vec_free(&symbols);
}

struct landmark landmarks_at(struct landmarks *landmarks, const struct module *module,
                             uint64_t address) {

    if (module->finding.image && !table_find(&landmarks->modules, table_key(module), 0)) {
        table_at(&landmarks->modules, table_key(module), 0);
        /* A driver may have a `die` of its own. */
        if (!module->is_kernel || string_equals(module->path, KERNEL_PATH))
            read_module(landmarks, module);
    }
    const struct table_entry *entry =
        table_find(&landmarks->by_location, table_key(module), address);
    return entry ? *(const struct landmark *)entry->pointer : (struct landmark){LANDMARK_NONE};
}

void landmarks_free(struct landmarks *landmarks) {
    table_free(&landmarks->modules);
    table_free_pointers(&landmarks->by_location);
}
