#include "stages/report/compare/patch/matching.h"

#include "pipeline/base/intern.h"

#include <ctype.h>

/* More files than this, with only a part of a path in common, are not told apart by their text. */
enum { MOST_COMPARED = 200 };

struct tail {
    size_t steps;
    bool is_whole; /* it is all of one of the paths */
};

static struct tail common_tail(const char *left, const char *right) {
    struct tail tail = {0};
    for (size_t a = strlen(left), b = strlen(right);; a--, b--) {
        bool left_breaks = !a || left[a - 1] == '/', right_breaks = !b || right[b - 1] == '/';
        if (left_breaks && right_breaks) {
            tail.steps++;
            tail.is_whole = !a || !b;
        }
        if (!a || !b || left[a - 1] != right[b - 1])
            return tail;
    }
}

static size_t depth_of(const char *path) {
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* Editors and mail change white space, and a byte-order mark may stand before the first line. */
static uint8_t next_visible(struct cursor *text) {
    uint8_t byte = cursor_u8(text);
    while (isspace(byte) || !isascii(byte))
        byte = cursor_u8(text);
    return byte;
}

static bool look_alike(struct bytes left, struct bytes right) {
    struct cursor a = cursor_over(left), b = cursor_over(right);
    for (uint8_t byte; (byte = next_visible(&a)) == next_visible(&b);)
        if (!byte)
            return true;
    return false;
}

/* One side of a file of the diff. */
struct change {
    const char *path;
    struct diff_lines lines;
};

bool matching_line_differs(struct file_subject *file, const struct diff_line *line) {
    size_t count = catalog_line_count(file);
    return count &&
           (line->number > count || !look_alike(line->text, catalog_line_text(file, line->number)));
}

static size_t count_differences(struct file_subject *file, const struct change *change) {
    size_t differences = 0;
    vec_each (line, &change->lines)
        differences += matching_line_differs(file, line);
    return differences;
}

/* Positive if `left` is the better. Of equal tails, the diff's root is the folder nearest the top.
 */
static int compare_matches(const struct file_match *left, const struct file_match *right) {
    if (left->tail != right->tail)
        return compare_u64(left->tail, right->tail);
    if (left->differs != right->differs)
        return right->differs - left->differs;
    return compare_u64(depth_of(right->file->is.name), depth_of(left->file->is.name));
}

/* The files whose paths have one tail. */
struct namesakes {
    struct file_subject **items;
    size_t count, capacity;
    struct file_subject *whole; /* whose path is no more than that; may be NULL */
};

static struct file_match match_file(const struct namesakes *namesakes,
                                    const struct change *change) {
    struct file_match best = {0};
    vec_each (file, namesakes) {
        struct tail tail = common_tail(change->path, (*file)->is.name);
        size_t differences = count_differences(*file, change);
        struct file_match match = {*file, .differs = differences > 0, .tail = tail.steps};
        /* tests/util.c is not src/util.c. */
        if (!tail.is_whole && 2 * differences >= change->lines.count) {
            best.differs |= !best.file;
            continue;
        }
        int order = best.file ? compare_matches(&match, &best) : 1;
        if (order > 0)
            best = match;
        best.is_ambiguous |= order == 0;
    }
    return best.is_ambiguous ? (struct file_match){.is_ambiguous = true} : best;
}

/* Where several of the diff's files claim one source file, only a clear best keeps it. */
static void settle_claims(struct file_match *matches, size_t count) {
    struct table best = {0}; /* file → a copy of its best claim */
    for (struct file_match *match = matches; match < matches + count; match++) {
        if (!match->file)
            continue;
        struct table_entry *entry = table_at(&best, table_key(match->file), 0);
        struct file_match *claim = entry->pointer;
        if (!claim)
            entry->pointer = memory_copy(match, sizeof *match);
        else if (compare_matches(match, claim) > 0)
            *claim = *match;
        else
            claim->is_ambiguous |= compare_matches(match, claim) == 0;
    }
    for (struct file_match *match = matches; match < matches + count; match++) {
        if (!match->file)
            continue;
        const struct file_match *claim = table_at(&best, table_key(match->file), 0)->pointer;
        bool is_beaten = compare_matches(match, claim) < 0;
        if (is_beaten || claim->is_ambiguous)
            *match = (struct file_match){.is_ambiguous = !is_beaten};
    }
    table_free_pointers(&best);
}

/* Without its first step; NULL after the last. */
static const char *shorter_tail(const char *tail) {
    const char *slash = strchr(tail, '/');
    return slash ? slash + 1 : NULL;
}

static void add_tails(struct table *by_tail, struct file_subject *file) {
    for (const char *tail = file->is.name; tail; tail = shorter_tail(tail)) {
        struct table_entry *entry = table_at(by_tail, table_key(intern(tail)), 0);
        if (!entry->pointer)
            entry->pointer = memory_zeroed(1, sizeof(struct namesakes));
        struct namesakes *namesakes = entry->pointer;
        vec_push(namesakes, file);
        namesakes->whole = tail == file->is.name ? file : namesakes->whole;
    }
}

/* A longer tail always wins, so the shorter ones are tried only if it gives no match. */
static struct file_match match_by_tail(const struct table *by_tail, const struct change *change) {
    struct file_match match = {0};
    for (const char *tail = change->path; tail && !match.file && !match.is_ambiguous;
         tail = shorter_tail(tail)) {
        const struct table_entry *entry = table_find(by_tail, table_key(intern(tail)), 0);
        struct namesakes *namesakes = entry ? entry->pointer : NULL;
        if (!namesakes)
            continue;
        if (tail == change->path || namesakes->count <= MOST_COMPARED)
            match = match_file(namesakes, change);
        else if (namesakes->whole)
            match = match_file(&(struct namesakes){&namesakes->whole, 1}, change);
        else
            match = (struct file_match){.is_ambiguous = true};
    }
    return match;
}

struct file_match *matching_find(struct catalog *catalog, const struct unified_diff *diff,
                                 enum diff_side side) {
    struct table by_tail = {0};
    struct coverage_slice files = profile_match(catalog->profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files)
        add_tails(&by_tail, catalog_file(catalog, file->file));
    struct file_match *matches = memory_zeroed(diff->files.count + 1, sizeof *matches);
    for (size_t i = 0; i < diff->files.count; i++) {
        const struct changed_file *file = &diff->files.items[i];
        if (side == SIDE_NEW ? file->lines.count : !file->is_more_than_edited)
            matches[i] = match_by_tail(
                &by_tail,
                &(struct change){file->path, side == SIDE_NEW ? file->lines : file->old_lines});
    }
    settle_claims(matches, diff->files.count);
    for (struct table_entry *entry = NULL; (entry = table_next(&by_tail, entry));)
        vec_free((struct namesakes *)entry->pointer);
    table_free_pointers(&by_tail);
    return matches;
}

bool matching_is_compiled(const char *path) {
    static const char *const endings[] = {".c", ".cc", ".cpp", ".cxx", ".c++",
                                          ".C", ".rs", ".go",  ".s",   ".S"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (string_ends_with(path, endings[i]))
            return true;
    return false;
}
