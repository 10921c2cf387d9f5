#include "stages/report/html/report.h"

enum { DEFAULT_MEGABYTES = 50 };

uint64_t report_most_bytes(const struct report *report) {
    uint64_t megabytes = report->options->most_megabytes;
    return min_u64(megabytes ? megabytes : DEFAULT_MEGABYTES, UINT64_MAX / MEGABYTE) * MEGABYTE;
}

bool report_render(struct report *report, const char *template_name, const cJSON *page,
                   struct text *out) {
    const cJSON *roots[] = {page, report->view, report->summary, NULL};
    return template_render(&report->templates, template_name, roots, out, report->error);
}

bool report_write_page(struct report *report, const char *template_name, const char *path,
                       cJSON *page) {
    /* These are kept, since fresh memory for each page is slow. */
    static struct text text;
    static struct list_items items;
    text.size = items.count = 0;
    view_verbatim(page, "root", strchr(path, '/') ? "../" : "");
    view_verbatim(page, "pager", PAGER_MARK);
    const cJSON *roots[] = {page, report->view, report->summary, NULL};
    bool ok = template_render_lists(&report->templates, template_name, roots, &text, &items,
                                    report->error);
    view_release(page);
    if (!ok || !string_ends_with(path, ".html"))
        return ok && folder_write(report->folder, path, text_bytes(&text), report->error);
    text_string(&text);
    drafts_fill(&report->drafts, drafts_announce(&report->drafts, path), text_bytes(&text), &items);
    return true;
}
