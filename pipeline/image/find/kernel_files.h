/* Makes one image of the kernel, or of a module, from its file and from kcore. For the finder. */
#ifndef TRACEMILL_IMAGE_FIND_KERNEL_FILES_H
#define TRACEMILL_IMAGE_FIND_KERNEL_FILES_H

#include "pipeline/image/find/finding.h"
#include "pipeline/image/find/search_path.h"
#include "pipeline/image/kernel/kallsyms.h"

struct kernel_files {
    const char *core_path; /* NULL if the recording has no kcore, or it was refused */
    struct image *core;
    struct kallsyms kallsyms;
    struct bytes kallsyms_text; /* borrowed; empty if no list was of use */
    bool has_read_kallsyms;
    const char *refusal; /* why kcore was refused, as a sentence */
    VEC(struct image *) made;
};

void kernel_files_init(struct kernel_files *files, const char *origin);
void kernel_files_free(struct kernel_files *files);
/* Reads the recording's own kallsyms, or else the one of --kallsyms. */
const struct kallsyms *kernel_files_kallsyms(struct kernel_files *files,
                                             struct search_path *search_path);
/* These take the list in place of none, and are false if it is of no use. The first complains. */
bool kernel_files_read_kallsyms(struct kernel_files *files, struct search_path *search_path,
                                const char *path);
bool kernel_files_take_kallsyms(struct kernel_files *files, struct bytes text);
void kernel_files_refuse_core(struct kernel_files *files, const char *cause);

/* `finding` is what the search for the file gave. `module` is empty for the kernel itself. */
struct finding kernel_files_merge(struct kernel_files *files, struct search_path *search_path,
                                  struct finding finding, const char *module, const char *build_id);

#endif
