#include "stages/report/compare/builds.h"

#include "pipeline/base/intern.h"

/* By an image's path: its producers, as struct words. */
static struct table producers_by_path(const struct profile *profile) {
    struct table paths = {0};
    profile_each (compiler, profile, compiler) {
        const struct image_record *image = profile_find(profile, image, 1, compiler->image);
        struct table_entry *entry = table_at(&paths, table_key(image ? image->path : NULL), 0);
        if (!entry->pointer)
            entry->pointer = memory_zeroed(1, sizeof(struct words));
        vec_push((struct words *)entry->pointer, compiler->producer);
    }
    return paths;
}

static void free_producers(struct table *paths) {
    for (struct table_entry *entry = NULL; (entry = table_next(paths, entry));)
        vec_free((struct words *)entry->pointer);
    table_free_pointers(paths);
}

/* Without repeats, and in their order. */
static struct words only_in(const struct words *words, const struct words *others) {
    struct table seen = {0};
    struct words left = {0};
    vec_each (other, others)
        table_at(&seen, table_key(*other), 0)->number = 1;
    vec_each (word, words)
        if (!table_at(&seen, table_key(*word), 0)->number++)
            vec_push(&left, *word);
    table_free(&seen);
    return left;
}

static struct words words_of_those_only_in(const struct words *producers,
                                           const struct words *others) {
    struct words own = only_in(producers, others), words = {0};
    vec_each (producer, &own)
        for (const char *at = *producer; *(at += strspn(at, " ")); at += strcspn(at, " "))
            vec_push(&words, intern_bytes((struct bytes){(const uint8_t *)at, strcspn(at, " ")}));
    vec_free(&own);
    return words;
}

static const char *difference(const struct words *words, const struct words *others) {
    struct words own = only_in(words, others);
    struct text line = {0};
    vec_each (word, &own)
        text_format(&line, "%s%s", line.size ? " " : "", *word);
    const char *result = intern(text_string(&line));
    text_free(&line);
    vec_free(&own);
    return result;
}

/* Only the units that ran may have been read, so a producer that merely comes or goes is no news.
 */
static struct build_change compare(const struct words *before, const struct words *after) {
    struct words gone = words_of_those_only_in(before, after),
                 come = words_of_those_only_in(after, before);
    struct build_change change = {"", ""};
    if (gone.count && come.count)
        change = (struct build_change){difference(&gone, &come), difference(&come, &gone)};
    vec_free(&gone);
    vec_free(&come);
    return change;
}

void build_changes_find(struct build_changes *builds, const struct profile *before,
                        const struct profile *after, const struct figures *figures,
                        const struct changes *changes) {
    struct table old = producers_by_path(before), new = producers_by_path(after), numbers = {0};
    vec_each (item, &figures->targets) {
        const struct target *image = *item, *match = changes->matches[image->index];
        if (image->level != LEVEL_IMAGE || !match)
            continue;
        const struct table_entry *was = table_find(&old, table_key(match->image), 0),
                                 *is = table_find(&new, table_key(image->image), 0);
        struct build_change change =
            was && is ? compare(was->pointer, is->pointer) : (struct build_change){"", ""};
        if (!*change.before && !*change.after)
            continue;
        struct table_entry *entry =
            table_at(&numbers, table_key(change.before), table_key(change.after));
        if (!entry->number) {
            vec_push(builds, change);
            entry->number = builds->count;
        }
        vec_push(&builds->items[entry->number - 1].images, image->image);
    }
    free_producers(&old);
    free_producers(&new);
    table_free(&numbers);
}

void build_changes_free(struct build_changes *builds) {
    vec_each (build, builds)
        vec_free(&build->images);
    vec_free(builds);
}
