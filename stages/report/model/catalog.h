/* The images, files and functions of a report: how much each matters, and which have pages. */
#ifndef TRACEMILL_REPORT_MODEL_CATALOG_H
#define TRACEMILL_REPORT_MODEL_CATALOG_H

#include "pipeline/analysis/group_by.h"
#include "pipeline/analysis/lookup.h"
#include "pipeline/analysis/spans.h"
#include "pipeline/base/table.h"
#include "stages/report/model/verdicts.h"

/* What the three kinds have in common. */
struct subject {
    const char *name;
    const struct coverage_record *coverage; /* all zeros where there is no such record */
    enum coverage_level level;
    double weight;     /* its share of what was recorded; 0 if nothing was seen in it */
    const char *page;  /* relative to the report folder; NULL if it can have none */
    struct cJSON *row; /* its entry in summary.json; NULL if it is not listed */
};

/* The listed subjects of one kind, the heaviest first. Each is the start of its larger struct. */
struct ranking {
    struct subject **items;
    size_t count, capacity;
};

/* Code in which something was seen. */
struct mark {
    uint64_t address, end;
    double weight;
};

struct function_subject {
    struct subject is;
    const struct function_record *record;
    struct image_subject *image;
    VEC(struct mark) marks;
    VEC(uint64_t) points;           /* the addresses that tables link to */
    VEC(struct mark) windows;       /* what its page lists, in order and apart */
    bool is_asked_for;              /* by --function */
    struct function_subject *whole; /* that it is a copy or a piece of; or NULL */
    /* Only of a whole, whose record, image and page are those of the first. */
    struct ranking copies;
};

/* A function of the source with several symbols, or with one of another name. */
struct joined_function {
    struct function_subject function;
    struct coverage_record coverage;
};

struct image_subject {
    struct subject is;
    const struct image_record *record;
    struct function_slice records;
    struct function_subject *functions; /* one for each of `records` */
    struct row_slice rows;
    struct inlined_slice inlined;
    struct spans spans;
};

struct file_subject {
    struct subject is;
    struct bytes text;
    struct line_slice lines;
    struct line_branch_slice branches;
    struct outcomes outcomes;
    VEC(size_t) line_starts;
};

struct catalog {
    const struct profile *profile;
    VEC(struct image_subject) images;
    struct table images_by_identity, files_by_path;
    struct table groups;       /* those asked for so far */
    struct table frames_by_id; /* filled when it is first needed */
    VEC(struct joined_function *) joined;
    VEC(void *) joined_sums;
    struct ranking ranked_images, ranked_files;
    struct ranking ranked_functions; /* a whole stands for its copies */
    struct ranking function_rows;    /* the wholes and their copies too */
};

void catalog_init(struct catalog *catalog, const struct profile *profile);
/* Says that the code in `mark` matters. Its weight is its share of one kind of count. */
void catalog_mark(struct image_subject *image, struct mark mark);
/* Asks for a page that lists this instruction, however little it weighs. */
void catalog_point_at(const struct image_subject *image, uint64_t address);
/* Asks for a page with all of each function that matches. False if none does. */
bool catalog_ask_for(struct catalog *catalog, const char *glob);
/* Ranks the subjects and names their pages, once all weights are known. */
void catalog_settle(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* copies.c: part of catalog_init(). */
void catalog_join_copies(struct catalog *catalog);
/* What is known of all its copies, inlined ones too. NULL without source. */
const struct source_function_record *catalog_source_of(const struct catalog *catalog,
                                                       const struct function_subject *function);

/* These take interned strings. NULL if there is no such image or function. */
struct image_subject *catalog_image(const struct catalog *catalog, const char *identity);
struct function_subject *catalog_function_at(const struct image_subject *image, uint64_t address);
/* Adds the file if it is new, which is of use only before catalog_settle(). */
struct file_subject *catalog_file(struct catalog *catalog, const char *path);
/* Whether the text of its file is at hand. */
bool catalog_has_source(struct catalog *catalog, const struct function_subject *function);
/* The row of the line table that holds `address`, or NULL. */
const struct row_record *catalog_row_at(const struct image_subject *image, uint64_t address);

/* The figures of a line, or NULL. */
const struct line_record *catalog_line_at(const struct file_subject *file, uint64_t line);
struct line_branch_slice catalog_branches_at(const struct file_subject *file, uint64_t line);
size_t catalog_line_count(struct file_subject *file);
/* A line, counted from 1, with its end. Empty if its text is not at hand. */
struct bytes catalog_line_text(struct file_subject *file, uint64_t line);

/* group_by() on the profile's records of one type, worked out once. `event` is interned, or NULL.
 */
const struct groups *catalog_groups(struct catalog *catalog, enum record_type type,
                                    const char *event, unsigned keys);
/* These give a record of that type, or NULL where there are no such facts. */
const void *catalog_sum_of(struct catalog *catalog, enum record_type type, const char *event,
                           const struct subject *subject);
const void *catalog_sum_of_line(struct catalog *catalog, enum record_type type, const char *event,
                                const struct file_subject *file, uint64_t line);

#endif
