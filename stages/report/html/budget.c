#include "stages/report/html/budget.h"

#include "stages/report/html/links.h"
#include "stages/report/html/lists.h"
#include "stages/report/html/pages.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"

enum {
    DEFAULT_FILES = 2000,
    LATER_FILES = 5,       /* the index, its names, two summaries and the manifest */
    LATER_BYTES = 1500000, /* the plots, and links that grow */
    PAGER_BYTES = 100,     /* for each part that a pager names */
    LONG_PAGE_FRACTION = 4,
    LEAST_FRACTION = 5,       /* the pages get a fifth, however much the rest takes */
    BARE_FRACTION = 8,        /* for code without source: see limit_queues() */
    BLANK_FILES_FRACTION = 50 /* for files with neither text nor counts */
};

struct cost {
    uint64_t bytes, files;
};

struct budget {
    struct report *report;
    struct pages pages;
    struct cost whole, left;
};

/* Subjects of one sort, the most wanted first. */
struct queue {
    struct ranking subjects;
    size_t next;
    double spent;   /* its share of the budget so far */
    uint64_t bytes; /* the most that it may yet take */
};

static struct bytes link_bytes(const char *link) {
    return (struct bytes){(const uint8_t *)link, strlen(link)};
}

static struct draft *draft_at(const struct report *report, const char *link) {
    return link ? drafts_find(&report->drafts, link_bytes(link)) : NULL;
}

static bool pay(struct budget *budget, const struct draft *draft, struct draft_part *part) {
    uint64_t size = part->text.size + (draft->parts.count - 1) * PAGER_BYTES;
    if (part->is_dropped && budget->left.files && size <= budget->left.bytes) {
        budget->left = (struct cost){budget->left.bytes - size, budget->left.files - 1};
        part->is_dropped = false;
    }
    return !part->is_dropped;
}

static void pay_for_anchors(struct budget *budget, const struct draft *draft,
                            const struct words *links) {
    vec_each (link, links) {
        struct draft_part *part = draft_at(budget->report, *link) == draft
                                      ? draft_part_with(draft, link_anchor(link_bytes(*link)))
                                      : NULL;
        if (part)
            pay(budget, draft, part);
    }
}

static void pay_for_early_parts(struct budget *budget, const struct draft *draft) {
    uint64_t size = 0, most = budget->left.bytes / LONG_PAGE_FRACTION;
    vec_each (part, &draft->parts)
        if ((size += part->text.size) <= most)
            pay(budget, draft, part);
}

/* Of a page that is split, the first part comes first, then those that something points at.
 * The later ones wait, so that one page cannot take all. */
static bool buy(struct budget *budget, struct subject *subject, bool *has_fitted) {
    struct report *report = budget->report;
    struct draft *draft = draft_at(report, subject->page);
    *has_fitted = draft->is_tried;
    if (draft->is_tried || !budget->left.files)
        return true;
    draft->is_tried = true;
    if (!pages_draft(&budget->pages, draft->subject))
        return false;
    vec_each (part, &draft->parts)
        part->is_dropped = true;
    *has_fitted = pay(budget, draft, draft->parts.items);
    if (!*has_fitted || draft->parts.count == 1)
        return true;
    pay_for_anchors(budget, draft, &report->urgent_links);
    pay_for_anchors(budget, draft, &report->wanted_links);
    pay_for_early_parts(budget, draft);
    return true;
}

static bool buy_lists(struct budget *budget) {
    vec_each (list, &budget->report->lists) {
        if (!budget->left.files)
            break;
        if (!lists_draft(budget->report, list))
            return false;
        struct draft *draft = draft_at(budget->report, list->path);
        vec_each (part, &draft->parts)
            part->is_dropped = true;
        if (pay(budget, draft, draft->parts.items))
            pay_for_early_parts(budget, draft);
    }
    return true;
}

static void buy_other_parts(struct budget *budget) {
    vec_each (draft, &budget->report->drafts.rendered)
        if (draft_is_kept(*draft))
            vec_each (part, &(*draft)->parts)
                pay(budget, *draft, part);
}

static double share_left(const struct budget *budget) {
    return (double)budget->left.bytes / (double)budget->whole.bytes +
           (double)budget->left.files / (double)budget->whole.files;
}

/* The queue that has had least goes next. It all ends once a few pages have not fitted. */
static bool share_out(struct budget *budget, struct queue *queues, size_t count) {
    enum { MOST_MISFITS = 3 };
    for (size_t misfits = 0; misfits < MOST_MISFITS * count;) {
        struct queue *poorest = NULL;
        for (struct queue *queue = queues; queue < queues + count; queue++)
            if (queue->next < queue->subjects.count && queue->bytes &&
                (!poorest || queue->spent < poorest->spent))
                poorest = queue;
        if (!poorest)
            break;
        double before = share_left(budget);
        uint64_t bytes_before = budget->left.bytes;
        bool has_fitted;
        if (!buy(budget, poorest->subjects.items[poorest->next++], &has_fitted))
            return false;
        poorest->spent += has_fitted ? before - share_left(budget) : 1;
        poorest->bytes -= min_u64(poorest->bytes, bytes_before - budget->left.bytes);
        misfits += !has_fitted;
    }
    return true;
}

static void queue_links(const struct report *report, const struct words *links,
                        struct queue *queue) {
    vec_each (link, links) {
        const struct draft *draft = draft_at(report, *link);
        if (draft && draft->subject)
            vec_push(&queue->subjects, draft->subject);
    }
}

enum {
    ASKED,
    URGENT,
    WANTED,
    IMAGES,
    FUNCTIONS,
    FILES,
    BARE_FUNCTIONS,
    BARE_FILES,
    IDLE_FILES,
    BLANK_FILES,
    QUEUES
};

static void fill_queues(struct report *report, struct queue queues[QUEUES]) {
    struct catalog *catalog = &report->catalog;
    vec_each (finding, &report->findings)
        site_insist(report, finding->link);
    queue_links(report, &report->urgent_links, &queues[URGENT]);
    queue_links(report, &report->wanted_links, &queues[WANTED]);
    vec_each (image, &catalog->ranked_images)
        if ((*image)->page)
            vec_push(&queues[IMAGES].subjects, *image);
    vec_each (item, &catalog->function_rows) {
        const struct function_subject *function = (struct function_subject *)*item;
        if (function->is.page && !function->copies.count)
            vec_push(&queues[function->is_asked_for                  ? ASKED
                             : catalog_has_source(catalog, function) ? FUNCTIONS
                                                                     : BARE_FUNCTIONS]
                          .subjects,
                     *item);
        struct subject *file =
            function->is_asked_for ? &catalog_file(catalog, function->record->file)->is : NULL;
        if (file && file->page)
            vec_push(&queues[ASKED].subjects, file);
    }
    vec_each (file, &catalog->ranked_files) {
        bool has_text = ((struct file_subject *)*file)->text.size;
        if ((*file)->page)
            vec_push(&queues[(*file)->weight > 0 ? (has_text ? FILES : BARE_FILES)
                                                 : (has_text ? IDLE_FILES : BLANK_FILES)]
                          .subjects,
                     *file);
    }
}

/* Where only samples tell, or not all that ran can have a page, cold code without source is not
 * worth the time that it takes. */
static void limit_queues(const struct budget *budget, struct queue queues[QUEUES]) {
    struct cost whole = budget->whole;
    size_t seen = 0;
    for (size_t i = 0; i < QUEUES; i++) {
        queues[i].bytes = UINT64_MAX;
        seen += IMAGES <= i && i <= BARE_FILES ? queues[i].subjects.count : 0;
    }
    if (seen > whole.files || !facts_have_trace(budget->report->profile))
        queues[BARE_FUNCTIONS].bytes = queues[BARE_FILES].bytes = whole.bytes / BARE_FRACTION;
    queues[BLANK_FILES].bytes = whole.bytes / BLANK_FILES_FRACTION;
}

static uint64_t left_for_pages(uint64_t whole, uint64_t spent) {
    return max_u64(whole - min_u64(whole, spent), whole / LEAST_FRACTION);
}

/* The index is not final yet, but it is about as long as it will be. */
static struct cost cost_of_the_rest(const struct report *report, size_t index_size) {
    struct cost cost = {folder_size_without(report->folder, PROFILE_NAME) +
                            view_printed_size(report->summary) + report->bytes_to_come +
                            LATER_BYTES,
                        folder_file_count(report->folder) + report->plots.all.count + LATER_FILES};
    size_t more_parts = index_size / (LONGEST_PAGE / 4);
    cost = (struct cost){cost.bytes + index_size, cost.files + more_parts};
    vec_each (draft, &report->drafts.rendered)
        vec_each (part, &(*draft)->parts)
            cost = (struct cost){cost.bytes + part->text.size, cost.files + 1};
    return cost;
}

static uint64_t count_without_page(const struct report *report, const struct queue *queue) {
    uint64_t count = 0;
    vec_each (subject, &queue->subjects)
        count += !draft_is_kept(draft_at(report, (*subject)->page));
    return count;
}

static void describe(const struct budget *budget, const struct queue queues[QUEUES]) {
    const struct report *report = budget->report;
    cJSON *pages = view_object(report->summary, "pages"), *limit = view_object(pages, "budget"),
          *left_out = view_object(pages, "left_out");
    view_number(limit, "megabytes", budget->whole.bytes / MEGABYTE);
    view_number(limit, "files", budget->whole.files);
    uint64_t images = count_without_page(report, &queues[IMAGES]),
             functions = count_without_page(report, &queues[FUNCTIONS]) +
                         count_without_page(report, &queues[BARE_FUNCTIONS]),
             files = count_without_page(report, &queues[FILES]) +
                     count_without_page(report, &queues[BARE_FILES]),
             idle_files = count_without_page(report, &queues[IDLE_FILES]) +
                          count_without_page(report, &queues[BLANK_FILES]);
    view_number(left_out, "images", images);
    view_number(left_out, "functions", functions);
    view_number(left_out, "files", files);
    view_number(left_out, "idle_files", idle_files);
    view_flag(report->view, "lacks_pages", images || functions || files || idle_files);
}

bool budget_spend(struct report *report) {
    const struct options *options = report->options;
    struct budget budget = {report,
                            .whole = {report_most_bytes(report),
                                      options->most_files ? options->most_files : DEFAULT_FILES},
                            .left = {UINT64_MAX, UINT64_MAX}};
    struct queue queues[QUEUES] = {0};
    bool ok = pages_start(&budget.pages, report);
    fill_queues(report, queues);
    limit_queues(&budget, queues);
    struct text index = {0};
    ok = ok && report_render(report, "index.html", report->view, &index);
    struct cost rest = cost_of_the_rest(report, index.size);
    text_free(&index);
    ok = ok && share_out(&budget, &queues[ASKED], 1);
    buy_other_parts(&budget);
    budget.left = (struct cost){left_for_pages(budget.whole.bytes, rest.bytes),
                                left_for_pages(budget.whole.files, rest.files)};
    ok = ok && share_out(&budget, &queues[URGENT], 1) && buy_lists(&budget) &&
         share_out(&budget, &queues[WANTED], IDLE_FILES - WANTED);
    buy_other_parts(&budget);
    ok = ok && share_out(&budget, &queues[IDLE_FILES], 1) &&
         share_out(&budget, &queues[BLANK_FILES], 1);
    describe(&budget, queues);
    for (size_t i = 0; i < QUEUES; i++)
        vec_free(&queues[i].subjects);
    pages_free(&budget.pages);
    return ok;
}
