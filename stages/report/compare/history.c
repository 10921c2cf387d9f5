#include "stages/report/compare/history.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/compare/matching.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_NIGHTS = 120, ID_DIGITS = 16, MOST_SEQUENCE_DIGITS = 12, LEAST_HASH_DIGITS = 32 };

/* A file named SEQUENCE-ID.json. */
struct listed {
    uint64_t sequence;
    const char *id, *name;
};

struct listing {
    struct listed *items;
    size_t count, capacity;
};

static int compare_listed(const void *left_item, const void *right_item) {
    const struct listed *left = left_item, *right = right_item;
    int order = compare_u64(left->sequence, right->sequence);
    return order ? order : strcmp(left->name, right->name);
}

static struct listed parse_name(const char *name) {
    size_t digits = strspn(name, "0123456789");
    const char *id = name + digits + 1;
    if (!digits || digits > MOST_SEQUENCE_DIGITS || name[digits] != '-' ||
        strspn(id, "0123456789abcdef") != ID_DIGITS || !string_equals(id + ID_DIGITS, ".json"))
        return (struct listed){.name = intern(name)};
    return (struct listed){strtoull(name, NULL, 10), intern_format("%.*s", ID_DIGITS, id),
                           intern(name)};
}

static bool list_folder(const char *path, struct listing *listing) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (*entry->d_name != '.' && string_ends_with(entry->d_name, ".json") &&
            !string_equals(entry->d_name, "summary.json"))
            vec_push(listing, parse_name(entry->d_name));
    closedir(folder);
    vec_sort(listing, compare_listed);
    return true;
}

static bool make_folder(const char *path) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return true;
    const char *parent = path_directory(path);
    return errno == ENOENT && !string_equals(parent, path) && make_folder(parent) &&
           (mkdir(path, 0777) == 0 || errno == EEXIST);
}

/* NFS locks only a file that is open for writing, so every user may write this one. An older lock
 * of another user's can only be read. Where locks do not work at all, two nights may get one
 * number; their names still differ. */
static bool take_lock(struct history *history, const char *folder, struct error *error) {
    const char *path = intern_format("%s/.lock", folder);
    history->lock = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (history->lock >= 0)
        (void)fchmod(history->lock, DEFFILEMODE);
    else if (errno == EEXIST && (history->lock = open(path, O_RDWR | O_CLOEXEC)) < 0)
        history->lock = open(path, O_RDONLY | O_CLOEXEC);
    history->is_locked = history->lock >= 0;
    while (history->is_locked && flock(history->lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return history->is_locked ||
           fail(
               error,
               "%s: cannot lock the history: %s; let this user write the folder and read that file",
               path, strerror(errno));
}

const char *history_id(const struct profile *profile, const struct figures *figures) {
    struct text words = {0};
    profile_each (recording, profile, recording)
        text_format(&words, "%s\n", recording->id);
    if (!words.size)
        night_print(&(struct night){0}, figures, &words);
    const char *id = intern_format("%016" PRIx64, (uint64_t)XXH3_64bits(words.data, words.size));
    text_free(&words);
    return id;
}

static bool read_night(struct history *history, const char *path, const struct listed *listed,
                       struct night *night) {
    *night = (struct night){listed->sequence, listed->id};
    const char *fault = "its name is not that of a night";
    struct bytes content;
    if (listed->id && file_map(intern_format("%s/%s", path, listed->name), &content)) {
        fault = night_parse(night, content);
        file_unmap(content);
    } else if (listed->id) {
        fault = "it cannot be read";
    }
    if (fault)
        vec_push(&history->warnings,
                 intern_format("%s was skipped, and kept: %s. Restore it or remove it.",
                               listed->name, fault));
    return !fault;
}

/* Equal recordings under two labels are two nights: a trace need not change with the commit. */
static bool is_same_night(const struct night *night, const char *id, const char *label) {
    return night->id == id && (!label || !*night->label || night->label == night_kept_label(label));
}

/* Returns the name of this run's file, if it has a sound one already. */
static const char *read_nights(struct history *history, const char *path,
                               const struct listing *listing, const char *id, const char *label) {
    const char *own_name = NULL;
    struct table seen = {0};
    for (size_t i = 0; i < listing->count; i++) {
        const struct listed *listed = &listing->items[i];
        bool is_old = listed->id && i + MOST_NIGHTS < listing->count;
        struct night night = {0};
        if (is_old && listed->id != id) {
            history->older++;
            continue;
        }
        if (!read_night(history, path, listed, &night))
            continue;
        bool is_own = is_same_night(&night, id, label),
             is_copy = table_at(&seen, table_key(night.id), table_key(night.label))->number++;
        if (is_copy || (is_old && !is_own)) {
            history->older += !is_copy;
            figures_free(&night.figures);
            continue;
        }
        if (is_own) {
            history->tonight = history->nights.count;
            own_name = listed->name;
        }
        vec_push(&history->nights, night);
    }
    table_free(&seen);
    return own_name;
}

static size_t count_functions(const struct figures *figures) {
    size_t count = 0;
    vec_each (target, &figures->targets)
        count += (*target)->level == LEVEL_FUNCTION && (*target)->readings.count;
    return count;
}

/* NULL unless the report knows less of the recordings than the stored night does. */
static const char *shortfall_of(const struct figures *figures, const struct figures *stored) {
    if (figures->has_gaps && !stored->has_gaps)
        return "has gaps in its trace";
    if (count_functions(figures) < count_functions(stored))
        return "names fewer functions";
    const struct target *total = figures_find(stored, LEVEL_TOTAL, "", "", "");
    for (size_t i = 0; total && i < total->readings.count; i++) {
        const struct reading *old = &total->readings.items[i],
                             *new = target_reading(figures->targets.items[0], old->metric,
                                                   old->source);
        if (!new)
            return "lacks some of its figures";
        if (metric_is_sampled(old->metric) && new->amount.whole < old->amount.whole)
            return "has fewer samples";
    }
    return NULL;
}

/* What a later version adds to a night is no difference. A night's file has whole numbers. */
static bool differs_from(const struct figures *figures, const struct figures *stored) {
    vec_each (target, &stored->targets)
        vec_each (old, &(*target)->readings) {
            const struct reading *new =
                target_reading(figures_same(figures, *target), old->metric, old->source);
            if (!figures_differ_in_rules(stored, figures, old->metric) &&
                (!new || floor(new->amount.part) != old->amount.part ||
                 floor(new->amount.whole) != old->amount.whole))
                return true;
        }
    return figures->setups.count != stored->setups.count || figures->has_gaps != stored->has_gaps;
}

/* Returns whether the stored night is to be replaced, and says what becomes of it. */
static bool may_replace(struct history *history, const char *name, const struct figures *figures) {
    const struct night *night = &history->nights.items[history->tonight];
    const char *known =
                   intern_format("These recordings are night %" PRIu64 " already", night->sequence),
               *shortfall = shortfall_of(figures, &night->figures);
    if (shortfall)
        vec_push(&history->warnings,
                 intern_format(
                     "%s, and this report %s, so that night was kept. To replace it, delete %s.",
                     known, shortfall, name));
    else if (differs_from(figures, &night->figures))
        vec_push(&history->warnings,
                 intern_format("%s. This report's figures differ, and replace it.", known));
    else
        history->note = intern_format("%s, with the same figures.", known);
    return !shortfall;
}

static bool draft(struct history *history, const char *path, const struct figures *figures,
                  struct error *error) {
    if (!output_file_open(&history->draft, path, error))
        return false;
    struct text text = {0};
    night_print(&history->nights.items[history->tonight], figures, &text);
    history->is_drafted = file_write_all(history->draft.descriptor, text.data, text.size) &&
                          fsync(history->draft.descriptor) == 0;
    if (!history->is_drafted) {
        error_format(error, "%s: cannot write: %s; check the free space", path, strerror(errno));
        output_file_discard(&history->draft);
    }
    text_free(&text);
    return history->is_drafted;
}

bool history_open(struct history *history, const char *path, const struct profile *profile,
                  const struct figures *figures, const char *label, struct error *error) {
    struct listing listing = {0};
    history->figures = figures;
    bool is_there = make_folder(path), ok = is_there && take_lock(history, path, error);
    if (!is_there || !list_folder(path, &listing))
        ok = fail(error, "%s: cannot keep a history there: %s; name a folder that can be written",
                  path, strerror(errno));
    const char *id = history_id(profile, figures),
               *name = read_nights(history, path, &listing, id, label);
    bool is_wanted = !name || may_replace(history, name, figures);
    if (!name) {
        uint64_t sequence = listing.count ? vec_last(&listing)->sequence + 1 : 1;
        history->tonight = history->nights.count;
        vec_push(&history->nights, (struct night){sequence, id, ""});
        name = intern_format("%06" PRIu64 "-%s.json", sequence, id);
    }
    vec_free(&listing);
    struct night *tonight = &history->nights.items[history->tonight];
    tonight->label = label ? label : tonight->label;
    vec_each (night, &history->nights)
        if (night != tonight)
            night->matches = figures_match(figures, &night->figures);
    return ok && (!is_wanted || draft(history, intern_format("%s/%s", path, name), figures, error));
}

bool history_commit(struct history *history, struct error *error) {
    bool is_drafted = history->is_drafted;
    history->is_drafted = false;
    return !is_drafted || output_file_commit(&history->draft, error);
}

void history_close(struct history *history) {
    if (history->is_drafted)
        output_file_discard(&history->draft);
    if (history->is_locked)
        close(history->lock);
    vec_each (night, &history->nights) {
        figures_free(&night->figures);
        free(night->matches);
    }
    vec_free(&history->nights);
    vec_free(&history->warnings);
}

const char *night_short_label(const struct night *night) {
    size_t digits = strspn(night->label, "0123456789abcdef");
    return digits >= LEAST_HASH_DIGITS && !night->label[digits]
               ? intern_format("%.8s", night->label)
               : night->label;
}

const char *history_label_of(const struct history *history, const char *id) {
    const char *label = NULL;
    for (size_t i = 0; i < history->nights.count; i++)
        if (history->nights.items[i].id == id && (i != history->tonight || !label))
            label = night_short_label(&history->nights.items[i]);
    return label;
}

bool history_amount(const struct history *history, size_t night, const struct target *target,
                    const struct reading *reading, struct amount *amount) {
    if (night != history->tonight)
        reading = target_reading(history->nights.items[night].matches[target->index],
                                 reading->metric, reading->source);
    if (reading)
        *amount = reading->amount;
    return reading;
}

bool history_is_comparable(const struct history *history, size_t night,
                           const struct figures *figures, const struct target *target,
                           const struct reading *reading) {
    bool is_tonight = night == history->tonight;
    const struct night *other = &history->nights.items[night];
    const struct figures *its = is_tonight ? figures : &other->figures;
    return !figures_mismatch(its, figures, reading->source) &&
           !figures_differ_in_rules(its, figures, reading->metric) &&
           !figures_shortfall(its, is_tonight ? target : other->matches[target->index],
                              reading->metric, reading->source);
}

static const char *run_set_of(const struct history *history, size_t night) {
    return night == history->tonight ? history->figures->run_set
                                     : history->nights.items[night].figures.run_set;
}

bool history_has_same_runs(const struct history *history, size_t night, size_t other_night,
                           const struct target *target) {
    const char *set = run_set_of(history, night), *other = run_set_of(history, other_night);
    return target->level == LEVEL_RUN || !set || !other || set == other;
}
