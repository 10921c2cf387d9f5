/* Patience matching: lines that occur once on each side anchor the rest. White space is ignored. */
#include "pipeline/analysis/line_match.h"

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"

#include <ctype.h>

enum { DEEPEST = 16 };

struct stretch {
    size_t first, end;
};

struct matcher {
    uint64_t *old_hashes, *new_hashes, *matches;
};

struct anchor {
    size_t old_line, new_line;
    size_t previous; /* in the longest chain that ends here, plus 1 */
};

static uint64_t *hash_lines(struct bytes text, size_t *count) {
    *count = text.size && text.data[text.size - 1] != '\n';
    for (size_t at = 0; at < text.size; at++)
        *count += text.data[at] == '\n';
    uint64_t *hashes = memory_zeroed(*count + 1, sizeof *hashes);
    for (size_t at = 0, line = 1; at < text.size; line += text.data[at++] == '\n')
        if (!isspace(text.data[at]))
            hashes[line] = table_hash(hashes[line], text.data[at]);
    return hashes;
}

/* Maps a hash to its only line, or to SIZE_MAX. */
static struct table unique_lines(const uint64_t *hashes, struct stretch stretch) {
    struct table lines = {0};
    for (size_t line = stretch.first; line < stretch.end; line++) {
        struct table_entry *entry = table_at(&lines, hashes[line], 0);
        entry->number = entry->number ? SIZE_MAX : line;
    }
    return lines;
}

/* Fills `anchors`, and returns the last of the longest chain that is in order on both sides,
 * plus 1. */
static size_t chain_anchors(const struct matcher *matcher, struct stretch old, struct stretch new,
                            struct anchor *anchors) {
    struct table in_old = unique_lines(matcher->old_hashes, old),
                 in_new = unique_lines(matcher->new_hashes, new);
    struct pile {
        uint64_t old_line;
        size_t anchor;
    };
    VEC(struct pile) piles = {0};
    size_t count = 0;
    for (size_t line = new.first; line < new.end; line++) {
        const struct table_entry *same = table_find(&in_old, matcher->new_hashes[line], 0);
        if (!same || same->number == SIZE_MAX ||
            table_at(&in_new, matcher->new_hashes[line], 0)->number != line)
            continue;
        size_t rank = vec_rank(&piles, old_line, same->number);
        vec_reserve(&piles, rank + 1);
        piles.count = max_u64(piles.count, rank + 1);
        anchors[count++] =
            (struct anchor){same->number, line, rank ? piles.items[rank - 1].anchor : 0};
        piles.items[rank] = (struct pile){same->number, count};
    }
    size_t last = piles.count ? vec_last(&piles)->anchor : 0;
    vec_free(&piles);
    table_free(&in_old);
    table_free(&in_new);
    return last;
}

static void match_between(const struct matcher *matcher, struct stretch old, struct stretch new,
                          unsigned depth) {
    while (old.first < old.end && new.first < new.end &&
           matcher->old_hashes[old.first] == matcher->new_hashes[new.first])
        matcher->matches[new.first++] = old.first++;
    while (old.first < old.end && new.first < new.end &&
           matcher->old_hashes[old.end - 1] == matcher->new_hashes[new.end - 1])
        matcher->matches[--new.end] = --old.end;
    if (old.first == old.end || new.first == new.end || depth == DEEPEST)
        return;
    struct anchor *anchors = memory_zeroed(new.end - new.first, sizeof *anchors);
    size_t last = chain_anchors(matcher, old, new, anchors);
    for (size_t at = last; at; at = anchors[at - 1].previous) {
        const struct anchor *anchor = &anchors[at - 1];
        matcher->matches[anchor->new_line] = anchor->old_line;
        match_between(matcher, (struct stretch){anchor->old_line + 1, old.end},
                      (struct stretch){anchor->new_line + 1, new.end}, depth + 1);
        old.end = anchor->old_line;
        new.end = anchor->new_line;
    }
    free(anchors);
    if (last)
        match_between(matcher, old, new, depth + 1);
}

uint64_t *line_match(struct bytes before, struct bytes after, size_t *count) {
    size_t old_count;
    struct matcher matcher = {hash_lines(before, &old_count), hash_lines(after, count)};
    matcher.matches = memory_zeroed(*count + 1, sizeof *matcher.matches);
    match_between(&matcher, (struct stretch){1, old_count + 1}, (struct stretch){1, *count + 1}, 0);
    free(matcher.old_hashes);
    free(matcher.new_hashes);
    return matcher.matches;
}
