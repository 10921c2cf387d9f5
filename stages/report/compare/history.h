/* A folder with one file for each night. docs/nightly.md gives the format. */
#ifndef TRACEMILL_REPORT_COMPARE_HISTORY_H
#define TRACEMILL_REPORT_COMPARE_HISTORY_H

#include "pipeline/base/output_file.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/options.h"
#include "stages/report/model/figures.h"

struct night {
    uint64_t sequence;
    const char *id, *label;
    struct figures figures;        /* as stored; those of this run are at hand */
    const struct target **matches; /* for each of this run's targets */
};

/* A zeroed one is empty. */
struct history {
    VEC(struct night) nights;      /* the latest ones, in order, with this run among them */
    const struct figures *figures; /* this run's */
    size_t tonight;                /* this run's place in `nights` */
    size_t older;                  /* how many were too old to be read */
    struct words warnings;
    const char *note; /* for the terminal alone; may be NULL */
    bool is_locked, is_drafted;
    int lock;
    struct output_file draft;
};

/* Reads the folder and drafts this run's file. Other jobs wait until history_close().
 * If the night cannot be added, the rest is still read. */
bool history_open(struct history *history, const char *path, const struct profile *profile,
                  const struct figures *figures, const char *label, struct error *error);
bool history_commit(struct history *history, struct error *error);
/* Drops the draft if it was not committed. */
void history_close(struct history *history);

/* The label, with a commit's hash cut short. */
const char *night_short_label(const struct night *night);

/* The short label of the latest night of those recordings, and by choice not this run's; or NULL.
 */
const char *history_label_of(const struct history *history, const char *id);

/* A night is its recordings and its label. This is the former; a profile that names none is known
 * by its figures. Interned. */
const char *history_id(const struct profile *profile, const struct figures *figures);

/* One night's value of one of this run's readings; false if that night has none. */
bool history_amount(const struct history *history, size_t night, const struct target *target,
                    const struct reading *reading, struct amount *amount);
/* Whether that night was recorded and counted as this run was, and lost nothing of the reading. */
bool history_is_comparable(const struct history *history, size_t night,
                           const struct figures *figures, const struct target *target,
                           const struct reading *reading);
/* False if the target's figures in two nights are known to be sums over different runs. */
bool history_has_same_runs(const struct history *history, size_t night, size_t other_night,
                           const struct target *target);

/* night_file.c */
void night_print(const struct night *night, const struct figures *figures, struct text *out);
/* As a night's file would have it. Interned. */
const char *night_kept_label(const char *label);
/* Returns NULL, or what is wrong with the file. */
const char *night_parse(struct night *night, struct bytes content);

#endif
