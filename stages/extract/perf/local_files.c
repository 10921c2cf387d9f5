#include "stages/extract/perf/local_files.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/this_machine.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000LL
/* Dates of files are coarse, and perf's clock is not the calendar's. */
#define SLACK (2 * SECOND)

struct local_file {
    bool exists;
    struct stat status;
    struct file_mark mark;
    const char *identity; /* NULL until it is needed */
};

static int64_t nanoseconds_of(struct timespec time) {
    const uint64_t most_seconds = 4000000000; /* so that sums of a few do not overflow */
    return (time.tv_sec < 0 ? 0 : (int64_t)min_u64((uint64_t)time.tv_sec, most_seconds)) * SECOND +
           time.tv_nsec;
}

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds_of(time);
}

static void note_lives(struct local_files *local, const struct history_entries *entries) {
    vec_each (entry, entries) {
        const struct task_record *task = &entry->as.task;
        uint64_t time = entry->moment.time;
        local->last_time = max_u64(local->last_time, time > INT64_MAX / 4 ? 0 : time);
        if (entry->type != RECORD_TASK || task->pid != task->tid || time > local->last_time)
            continue;
        if (task->change == TASK_EXITED)
            table_at(&local->exits, task->pid, 0)->number = time;
        else if (task->change == TASK_FORKED || task->change == TASK_EXECED)
            table_at(&local->starts, task->pid, 0)->number = time;
    }
}

void local_files_init(struct local_files *local, const struct perf_file *file,
                      const struct history_entries *entries) {
    const struct recording_record *recording = &file->features.recording;
    const struct input *input = file->input;
    struct utsname machine;
    struct stat status;
    *local = (struct local_files){0};
    if (uname(&machine) != 0 || !string_equals(intern(recording->host), machine.nodename) ||
        !string_equals(intern(recording->architecture), machine.machine) ||
        (*input->origin ? stat(input->file ? input->file : input->origin, &status)
                        : fstat(input->descriptor, &status)) != 0)
        return;
    int64_t now = read_clock(CLOCK_REALTIME);
    local->is_same_host = true;
    local->written = nanoseconds_of(status.st_mtim);
    local->booted = now - read_clock(CLOCK_MONOTONIC);
    local->is_same_boot = string_equals(intern(recording->os_release), machine.release) &&
                          local->written >= now - read_clock(CLOCK_BOOTTIME);
    note_lives(local, entries);
}

void local_files_free(struct local_files *local) {
    table_free_pointers(&local->by_path);
    table_free(&local->starts);
    table_free(&local->exits);
    table_free(&local->boots);
}

static struct local_file *look_at(struct local_files *local, const char *path) {
    struct table_entry *known = table_at(&local->by_path, table_key(path), 0);
    if (known->pointer)
        return known->pointer;
    struct local_file *file = known->pointer = memory_zeroed(1, sizeof *file);
    file->exists =
        path[0] == '/' && stat(path, &file->status) == 0 && S_ISREG(file->status.st_mode);
    /* A rebuilt file often gets the number of the inode that it replaces, but not its generation.
     */
    long generation = 0;
    int descriptor = file->exists ? file_open_regular(path) : -1;
    if (descriptor >= 0) {
        ioctl(descriptor, FS_IOC_GETVERSION, &generation);
        close(descriptor);
    }
    file->mark = (struct file_mark){major(file->status.st_dev), minor(file->status.st_dev),
                                    file->status.st_ino, (uint32_t)generation};
    return file;
}

bool local_files_have(struct local_files *local, const struct history_entry *entry) {
    if (!local->is_same_host)
        return false;
    const struct local_file *file = look_at(local, path_before_deletion(entry->as.map.path));
    return file->exists && !file_marks_differ(file->mark, entry->file);
}

/* No earlier than the date at which perf's clock read `time`. */
static int64_t latest_date_of(const struct local_files *local, uint64_t time) {
    int64_t before_end = time && time < local->last_time ? (int64_t)(local->last_time - time) : 0;
    return local->written - (before_end > SLACK ? before_end - SLACK : 0);
}

/* A copy may keep its old date. It cannot keep the date of its inode, but perf changes that too, as
 * it links a file into its cache. */
static bool is_unchanged(const struct local_files *local, const struct stat *status,
                         uint64_t time) {
    return nanoseconds_of(status->st_mtim) <= latest_date_of(local, time) &&
           (status->st_nlink > 1 || nanoseconds_of(status->st_ctim) <= local->written);
}

static const char *identity_of(struct image *image) {
    const char *identity = image ? image_identity(image) : "";
    image_close(image);
    return identity;
}

static void vouch_for_file(struct local_files *local, struct history_entry *entry) {
    struct map_record *map = &entry->as.map;
    const char *path = path_before_deletion(map->path);
    struct local_file *file = look_at(local, path);
    if (local_files_have(local, entry) && is_unchanged(local, &file->status, entry->moment.time)) {
        if (!file->identity && map->executable)
            file->identity = identity_of(image_open(path));
        map->presumed_id = file->identity;
    } else if (file->exists && map->doubt == MAP_SURE) {
        map->doubt = MAP_FILE_CHANGED;
    }
}

/* Process IDs come round again, so the file must be from the life of this one. */
static bool has_perf_map(struct local_files *local, uint64_t pid) {
    const struct local_file *file = look_at(local, intern_format(PERF_MAP_PATH, pid));
    const struct table_entry *start = table_find(&local->starts, pid, 0),
                             *exit = table_find(&local->exits, pid, 0);
    int64_t date = nanoseconds_of(file->status.st_mtim), earliest = local->booted;
    if (start && start->number) {
        earliest += (int64_t)start->number;
        if (latest_date_of(local, start->number) < earliest)
            earliest = latest_date_of(local, start->number);
    }
    return file->exists && date >= earliest - 5 * SLACK &&
           (!exit || date <= local->written + SLACK);
}

static void vouch_for_kernel(struct map_record *map) {
    const char *id = this_machine_kernel_id();
    if (*map->build_id && *id && !build_id_matches(map->build_id, id))
        return;
    map->presumed_id = *map->build_id ? NULL : id;
    map->boot = this_machine_boot();
}

void local_files_vouch(struct local_files *local, struct history_entry *entry) {
    struct map_record *map = &entry->as.map;
    if (!local->is_same_host)
        return;
    if (map->pid == NO_ID) {
        if (local->is_same_boot && string_starts_with(map->path, KERNEL_PATH))
            vouch_for_kernel(map);
    } else if (path_is_anonymous(map->path)) {
        struct table_entry *known = table_at(&local->boots, map->pid, 0);
        if (!known->pointer)
            known->pointer =
                (void *)(local->is_same_boot && has_perf_map(local, map->pid) ? this_machine_boot()
                                                                              : "");
        map->boot = known->pointer;
    } else if (!*map->build_id && string_equals(map->path, VDSO_PATH)) {
        /* A 32-bit process has another. */
        if (local->is_same_boot && map->start > UINT32_MAX)
            map->presumed_id = identity_of(this_machine_vdso());
    } else if (!*map->build_id) {
        vouch_for_file(local, entry);
    }
}
