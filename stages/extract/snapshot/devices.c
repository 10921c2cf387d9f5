#include "stages/extract/snapshot/devices.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

enum { TRACE_ID_MASK = 0x7f };
/* Where ITM_TCR and STMTCSR keep the trace ID. */
enum { SOFTWARE_TRACE_ID_SHIFT = 16 };

static const char *with_slashes(const char *name) {
    char *copy = memory_copy(name, strlen(name) + 1);
    for (char *at = copy; (at = strchr(at, '\\'));)
        *at = '/';
    const char *interned = intern(copy);
    free(copy);
    return interned;
}

const char *snapshot_file(const char *folder, const char *name) {
    return path_below(folder, with_slashes(name));
}

void snapshot_report_missing(struct profile *problems, enum problem_cause cause, const char *what,
                             const char *name) {
    problem_add(
        problems, cause,
        intern_format("The snapshot's %s %s cannot be read: %s.", what, name, strerror(errno)),
        "Copy the whole snapshot folder again.", .image_path = name);
}

static struct trace_unit_record read_unit(const struct ini *device) {
    const char *type = ini_text(device, "device", "type");
    bool is_ete = strncasecmp(type, "ETE", 3) == 0;
    if (is_ete || strncasecmp(type, "ETM4", 4) == 0)
        return (struct trace_unit_record){
            .protocol = is_ete ? PROTOCOL_ETE : PROTOCOL_ETM4,
            .trace_id = ini_number(device, "regs", "trctraceidr") & TRACE_ID_MASK,
            .config = ini_number(device, "regs", "trcconfigr"),
            .idr0 = ini_number(device, "regs", "trcidr0"),
            .idr1 = ini_number(device, "regs", "trcidr1"),
            .idr2 = ini_number(device, "regs", "trcidr2"),
            .idr8 = ini_number(device, "regs", "trcidr8"),
            .devarch = ini_number(device, "regs", "trcdevarch"),
        };
    bool is_ptm = strncasecmp(type, "PTM", 3) == 0 || strncasecmp(type, "PFT", 3) == 0;
    if (is_ptm || strncasecmp(type, "ETM3", 4) == 0)
        return (struct trace_unit_record){
            .protocol = is_ptm ? PROTOCOL_PTM : PROTOCOL_ETM3,
            .trace_id = ini_number(device, "regs", "etmtraceidr") & TRACE_ID_MASK,
            .config = ini_number(device, "regs", "etmcr"),
            .idr0 = ini_number(device, "regs", "etmidr"),
            .ccer = ini_number(device, "regs", "etmccer"),
        };
    /* Software trace, from an ITM or STM, may share a buffer with the cores. */
    uint64_t control = ini_number(device, "regs", "itmtcr") | ini_number(device, "regs", "stmtcsr");
    return (struct trace_unit_record){
        .protocol = PROTOCOL_OTHER, .trace_id = control >> SOFTWARE_TRACE_ID_SHIFT & TRACE_ID_MASK};
}

static void add_dump(struct devices *devices, const char *folder, const struct ini *device,
                     const char *section, struct profile *problems) {
    const char *name = with_slashes(ini_text(device, section, "file"));
    uint64_t address = ini_number(device, section, "address"),
             offset = ini_number(device, section, "offset"),
             size = ini_number(device, section, "length");
    struct stat status;
    if (stat(snapshot_file(folder, name), &status) != 0)
        snapshot_report_missing(problems, CAUSE_UNREADABLE_DUMP, "memory dump", name);
    else if (!size)
        size = (uint64_t)status.st_size - min_u64(offset, (uint64_t)status.st_size);
    vec_push(&devices->dumps,
             (struct map_record){0, 0, NO_ID, address, size, offset, true,
                                 intern_format("%s@0x%" PRIx64, name, address - offset)});
}

static void read_device(struct devices *devices, const char *folder, const struct ini *device,
                        struct profile *problems) {
    const char *name = ini_text(device, "device", "name"),
               *class = ini_text(device, "device", "class");
    name = ini_fold(name, strlen(name));
    if (strcasecmp(class, "trace_source") == 0)
        vec_push(&devices->sources, (struct trace_source){name, read_unit(device)});
    if (strcasecmp(class, "core") == 0) {
        vec_push(&devices->cores, name);
        if (!devices->core_type)
            devices->core_type = ini_text(device, "device", "type");
    }
    vec_each (entry, device)
        if (string_starts_with(entry->section, "dump") && string_equals(entry->key, "file"))
            add_dump(devices, folder, device, entry->section, problems);
}

void devices_read(struct devices *devices, const char *folder, const struct ini *snapshot,
                  struct profile *problems) {
    struct table seen = {0};
    vec_each (entry, snapshot) {
        const char *path = snapshot_file(folder, entry->value);
        if (!string_equals(entry->section, "device_list") ||
            table_at(&seen, table_key(path), 0)->number++)
            continue;
        struct ini device;
        if (ini_read(&device, path))
            read_device(devices, folder, &device, problems);
        else
            snapshot_report_missing(problems, CAUSE_UNREADABLE_DEVICE, "device file", entry->value);
        vec_free(&device);
    }
    table_free(&seen);
}

void devices_free(struct devices *devices) {
    vec_free(&devices->cores);
    vec_free(&devices->sources);
    vec_free(&devices->dumps);
}
