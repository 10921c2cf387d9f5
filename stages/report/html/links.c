#include "stages/report/html/links.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/html/site.h"

#define HREF_START " href=\""
#define UP "../"

/* Where a link leads in the end. */
struct destination {
    const char *path; /* NULL for nowhere */
    struct bytes anchor;
};

struct bytes link_anchor(struct bytes link) {
    const uint8_t *mark = memchr(link.data, '#', link.size);
    return mark ? (struct bytes){mark + 1, link.size - (size_t)(mark + 1 - link.data)}
                : (struct bytes){0};
}

static struct destination follow(struct report *report, const struct draft *draft,
                                 struct bytes anchor) {
    if (draft_is_kept(draft)) {
        const struct draft_part *part = draft_part_with(draft, anchor);
        return (struct destination){!part              ? draft->path
                                    : part->is_dropped ? NULL
                                                       : part->path,
                                    draft_lacks(draft, anchor) ? (struct bytes){0} : anchor};
    }
    if (anchor.size || !draft->subject || draft->subject->level != LEVEL_FUNCTION)
        return (struct destination){0};
    const struct function_record *function = ((struct function_subject *)draft->subject)->record;
    const char *source = site_link_to_text(report, function->file, function->line);
    if (!source)
        return (struct destination){0};
    struct bytes link = {(const uint8_t *)source, strlen(source)};
    return follow(report, drafts_find(&report->drafts, link), link_anchor(link));
}

static void add_destination(struct text *out, struct destination destination) {
    text_add(out, destination.path);
    if (destination.anchor.size) {
        text_add_char(out, '#');
        text_add_bytes(out, destination.anchor.data, destination.anchor.size);
    }
}

struct mending {
    struct report *report;
    const struct draft *draft;
    const struct draft_part *part;
    const char *root;
    struct text out;
};

/* False if the link is right as it is. */
static bool redirect(const struct mending *mending, struct bytes link, struct destination *to) {
    struct bytes anchor = link_anchor(link);
    if (link.size && link.data[0] == '#') {
        const struct draft_part *part = draft_part_with(mending->draft, anchor);
        *to = (struct destination){part && !part->is_dropped ? part->path : NULL, anchor};
        return part && part != mending->part;
    }
    size_t root = strlen(mending->root);
    if (link.size < root || memcmp(link.data, mending->root, root) != 0)
        return false;
    const struct draft *draft =
        drafts_find(&mending->report->drafts, bytes_slice(link, root, link.size - root));
    if (draft)
        *to = follow(mending->report, draft, anchor);
    return draft && (to->path != draft->path || to->anchor.size != anchor.size);
}

/* Quotes in text are escaped, so only markup matches. `reserved` more bytes will follow. */
static void add_mended(struct mending *mending, struct bytes text, size_t reserved) {
    struct text *out = &mending->out;
    const uint8_t *copied = text.data, *end = text.data + text.size, *close;
    for (const uint8_t *at = text.data;
         at && (at = memmem(at, (size_t)(end - at), HREF_START, strlen(HREF_START))); at = close) {
        const uint8_t *start = at + strlen(HREF_START);
        struct destination to;
        if (!(close = memchr(start, '"', (size_t)(end - start))))
            break;
        if (!redirect(mending, (struct bytes){start, (size_t)(close - start)}, &to))
            continue;
        text_add_bytes(out, copied, (size_t)(at - copied));
        copied = close + 1;
        size_t before = out->size;
        if (!to.path)
            continue;
        text_add(out, HREF_START);
        text_add(out, mending->root);
        add_destination(out, to);
        text_add_char(out, '"');
        if (out->size + (size_t)(end - copied) + reserved > LONGEST_PAGE)
            out->size = before;
    }
    text_add_bytes(out, copied, (size_t)(end - copied));
}

static bool render_pager(const struct mending *mending, struct text *out) {
    cJSON *page = view_object(NULL, NULL), *parts = view_array(page, "parts");
    size_t number = 0, dropped = 0;
    vec_each (part, &mending->draft->parts) {
        cJSON *item = view_object(parts, NULL);
        view_number(item, "number", ++number);
        dropped += part->is_dropped;
        if (part == mending->part)
            view_flag(item, "is_this", true);
        else if (!part->is_dropped)
            view_verbatim(item, "link", path_basename(part->path));
    }
    view_number(page, "left_out", dropped);
    bool ok = report_render(mending->report, "parts/pager.html", page, out);
    view_release(page);
    return ok;
}

static bool write_part(struct mending *mending) {
    struct bytes text = mending->part->text;
    const uint8_t *mark = memmem(text.data, text.size, PAGER_MARK, strlen(PAGER_MARK));
    mending->out.size = 0;
    if (mark) {
        size_t head = (size_t)(mark - text.data), tail = head + strlen(PAGER_MARK);
        add_mended(mending, bytes_slice(text, 0, head), text.size - tail);
        if (mending->draft->parts.count > 1 && !render_pager(mending, &mending->out))
            return false;
        text = bytes_slice(text, tail, text.size - tail);
    }
    add_mended(mending, text, 0);
    return folder_write(mending->report->folder, mending->part->path, text_bytes(&mending->out),
                        mending->report->error);
}

bool links_write_pages(struct report *report) {
    struct mending mending = {report};
    bool ok = true;
    vec_each (draft, &report->drafts.rendered) {
        mending.draft = *draft;
        mending.root = strchr((*draft)->path, '/') ? UP : "";
        vec_each (part, &(*draft)->parts) {
            mending.part = part;
            ok = ok && (part->is_dropped || write_part(&mending));
        }
    }
    text_free(&mending.out);
    return ok;
}

static bool is_link(const cJSON *node) {
    return cJSON_IsString(node) && node->string &&
           (string_ends_with(node->string, "page") || string_ends_with(node->string, "link"));
}

const char *links_follow(struct report *report, const char *link) {
    struct bytes bytes = {(const uint8_t *)link, link ? strlen(link) : 0};
    const struct draft *draft = link ? drafts_find(&report->drafts, bytes) : NULL;
    if (!draft)
        return link;
    struct destination to = follow(report, draft, link_anchor(bytes));
    if (to.path == draft->path && to.anchor.size == link_anchor(bytes).size)
        return link;
    return to.path && to.anchor.size ? intern_format("%s#%.*s", to.path, (int)to.anchor.size,
                                                     (const char *)to.anchor.data)
                                     : to.path;
}

static void mend_members(struct report *report, cJSON *parent) {
    for (cJSON *node = parent->child, *before = NULL; node; node = node->next) {
        if (node->child)
            mend_members(report, node);
        const char *link = is_link(node) ? links_follow(report, node->valuestring) : NULL;
        if (link)
            node->valuestring = (char *)link;
        if (link || !is_link(node))
            before = node;
        else if (before)
            before->next = node->next;
        else
            parent->child = node->next;
    }
}

void links_mend_summary(struct report *report) {
    mend_members(report, report->summary);
}
