#include "stages/report/html/drafts.h"

#include "pipeline/base/intern.h"

#include <xxhash.h>

#define EVERY_PART UINT64_MAX
#define ID_START " id=\""

/* Links grow when they are put right, so these leave room. */
enum {
    LONGEST_UNSPLIT = LONGEST_PAGE / 10 * 9,
    PART_SIZE = LONGEST_PAGE / 4 * 3,
    LEAST_ITEMS_SIZE = LONGEST_PAGE / 10,
};

#define KEY_OF(bytes) XXH3_64bits((bytes).data, (bytes).size), (bytes).size

struct draft *drafts_announce(struct drafts *drafts, const char *path) {
    struct bytes name = {(const uint8_t *)path, strlen(path)};
    struct table_entry *entry = table_at(&drafts->by_path, KEY_OF(name));
    if (!entry->pointer)
        entry->pointer = memory_copy(&(struct draft){path}, sizeof(struct draft));
    return entry->pointer;
}

struct draft *drafts_find(const struct drafts *drafts, struct bytes link) {
    const uint8_t *anchor = memchr(link.data, '#', link.size);
    link.size = anchor ? (size_t)(anchor - link.data) : link.size;
    const struct table_entry *entry = table_find(&drafts->by_path, KEY_OF(link));
    return entry ? entry->pointer : NULL;
}

static void note_anchors(struct draft *draft, struct bytes item, uint64_t part) {
    const uint8_t *at = item.data, *end = at + item.size;
    while (at && (at = memmem(at, (size_t)(end - at), ID_START, strlen(ID_START)))) {
        at += strlen(ID_START);
        const uint8_t *close = memchr(at, '"', (size_t)(end - at));
        struct bytes id = {at, close ? (size_t)(close - at) : 0};
        table_at(&draft->part_of_anchor, KEY_OF(id))->number = part;
    }
}

static void add_part(struct draft *draft, struct bytes text, const struct list_items *items,
                     size_t first, size_t end) {
    struct text part = {0};
    size_t copied = 0;
    for (size_t i = 0; i < items->count; i++) {
        const struct list_item *item = &items->items[i];
        bool is_own = first <= i && i < end;
        if (is_own)
            note_anchors(draft, bytes_slice(text, item->start, item->end - item->start),
                         draft->parts.count);
        if (is_own || copied < item->start)
            text_add_bytes(&part, text.data + copied, (is_own ? item->end : item->start) - copied);
        copied = item->end;
    }
    text_add_bytes(&part, text.data + copied, text.size - copied);
    int stem = (int)(strlen(draft->path) - strlen(".html"));
    const char *path =
        first ? intern_format("%.*s.%zu.html", stem, draft->path, draft->parts.count + 1)
              : draft->path;
    vec_push(&draft->parts, (struct draft_part){path, text_bytes(&part)});
}

static void split(struct draft *draft, struct bytes text, const struct list_items *items) {
    size_t frame = text.size;
    vec_each (item, items)
        frame -= item->end - item->start;
    size_t room = PART_SIZE - min_u64(frame, PART_SIZE - LEAST_ITEMS_SIZE), first = 0, used = 0;
    for (size_t i = 0; i < items->count; i++) {
        size_t size = items->items[i].end - items->items[i].start;
        if (used && used + size > room) {
            add_part(draft, text, items, first, i);
            first = i;
            used = 0;
        }
        used += size;
    }
    add_part(draft, text, items, first, items->count);
}

void drafts_fill(struct drafts *drafts, struct draft *draft, struct bytes text,
                 const struct list_items *items) {
    vec_push(&drafts->rendered, draft);
    if (draft->may_lack_anchors)
        note_anchors(draft, text, EVERY_PART);
    if (text.size > LONGEST_UNSPLIT)
        split(draft, text, items);
    else
        vec_push(&draft->parts,
                 (struct draft_part){draft->path, {memory_copy(text.data, text.size), text.size}});
}

bool draft_is_kept(const struct draft *draft) {
    return draft->parts.count && !draft->parts.items->is_dropped;
}

bool draft_lacks(const struct draft *draft, struct bytes anchor) {
    return draft->may_lack_anchors && anchor.size &&
           !table_find(&draft->part_of_anchor, KEY_OF(anchor));
}

struct draft_part *draft_part_with(const struct draft *draft, struct bytes anchor) {
    const struct table_entry *entry =
        draft->parts.count > 1 ? table_find(&draft->part_of_anchor, KEY_OF(anchor)) : NULL;
    return entry && entry->number != EVERY_PART ? &draft->parts.items[entry->number] : NULL;
}

void drafts_free(struct drafts *drafts) {
    vec_each (draft, &drafts->rendered) {
        vec_each (part, &(*draft)->parts)
            free((void *)part->text.data);
        vec_free(&(*draft)->parts);
        table_free(&(*draft)->part_of_anchor);
    }
    vec_free(&drafts->rendered);
    table_free_pointers(&drafts->by_path);
}
