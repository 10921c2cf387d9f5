#include "stages/report/html/report.h"

bool report_render(struct report *report, const char *template_name, const cJSON *page,
                   struct text *out) {
    const cJSON *roots[] = {page, report->view, report->summary, NULL};
    return template_render(&report->templates, template_name, roots, out, report->error);
}

bool report_write_page(struct report *report, const char *template_name, const char *path,
                       cJSON *page) {
    static struct text text; /* kept, since fresh memory for each page is slow */
    text.size = 0;
    view_verbatim(page, "root", strchr(path, '/') ? "../" : "");
    bool ok = report_render(report, template_name, page, &text) &&
              folder_write(report->folder, path, text_bytes(&text), report->error);
    view_release(page);
    return ok;
}
