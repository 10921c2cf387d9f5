#include "pipeline/image/find/kernel_files.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/kernel/kcore.h"
#include "pipeline/image/kernel/module.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

/* Some unzippers, and git without core.symlinks, make a link into a file that holds its target. */
static const char *core_folder(const char *folder) {
    const char *path = path_below(folder, "kcore_dir");
    struct bytes link;
    if (!file_map(path, &link))
        return path;
    const char *target = link.size && link.size < PATH_MAX
                             ? intern_format("%s/%.*s", folder, (int)link.size, link.data)
                             : path;
    file_unmap(link);
    return file_is_directory(target) ? path_absolute(target) : path;
}

void kernel_files_init(struct kernel_files *files, const char *origin) {
    /* The user may have named perf's folder, or the data file in it. */
    const char *folder = file_is_directory(origin) ? origin : path_directory(origin);
    const char *path = path_below(core_folder(folder), "kcore");
    bool is_own = folder == origin || strcmp(path_basename(origin), "data") == 0;
    *files =
        (struct kernel_files){*origin && is_own && file_exists(path_directory(path)) ? path : NULL};
    if (!file_exists(path))
        kernel_files_refuse_core(files, file_is_directory(path_directory(path))
                                            ? "it is missing"
                                            : "kcore_dir is not a folder");
}

void kernel_files_free(struct kernel_files *files) {
    vec_each (image, &files->made)
        image_close(*image);
    vec_free(&files->made);
    image_close(files->core);
    kallsyms_free(&files->kallsyms);
}

bool kernel_files_take_kallsyms(struct kernel_files *files, struct bytes text) {
    kallsyms_free(&files->kallsyms);
    kallsyms_parse(&files->kallsyms, text);
    files->kallsyms_text = files->kallsyms.count ? text : (struct bytes){0};
    return files->kallsyms.count;
}

bool kernel_files_read_kallsyms(struct kernel_files *files, struct search_path *search_path,
                                const char *path) {
    const struct shelved *file = shelf_open(&search_path->shelf, intern(path));
    if (file->content.size && kernel_files_take_kallsyms(files, file->content))
        return true;
    if (!file->content.size && !file->failure)
        return false;
    const char *flaw =
        file->failure ? file->failure
        : string_starts_with(files->kallsyms.text, "00000000")
            ? "has only zeros for addresses: kernel.kptr_restrict hid them from its reader"
        : memchr(file->content.data, 0, file->content.size)
            ? "is no list of symbols: it is binary, or UTF-16 with no byte-order mark"
            : "has no line of the form ADDRESS TYPE NAME for any code";
    search_path_complain(search_path, CAUSE_UNUSABLE_NAMES,
                         intern_format("%s was not used: it %s.", path, flaw),
                         "Copy it as root in the boot that is recorded: "
                         "`sudo cat /proc/kallsyms > kallsyms`, and give that to --kallsyms.",
                         .image_path = KERNEL_PATH, .subject = path);
    return false;
}

const struct kallsyms *kernel_files_kallsyms(struct kernel_files *files,
                                             struct search_path *search_path) {
    const char *given = search_path->options->kallsyms;
    if (files->has_read_kallsyms)
        return &files->kallsyms;
    files->has_read_kallsyms = true;
    bool has_own =
        files->core_path &&
        kernel_files_read_kallsyms(files, search_path,
                                   path_below(path_directory(files->core_path), "kallsyms"));
    if (has_own && given &&
        !file_is_same(given, path_below(path_directory(files->core_path), "kallsyms")))
        search_path_complain(
            search_path, CAUSE_UNUSED_FILE,
            intern_format("--kallsyms %s was not used: the recording has its own, in kcore_dir.",
                          given),
            "Leave the option out.", .subject = "--kallsyms");
    if (has_own)
        kallsyms_add_modules(
            &files->kallsyms,
            shelf_open(&search_path->shelf, path_below(path_directory(files->core_path), "modules"))
                ->content);
    else if (given)
        kernel_files_read_kallsyms(files, search_path, given);
    return &files->kallsyms;
}

void kernel_files_refuse_core(struct kernel_files *files, const char *cause) {
    if (files->core_path)
        files->refusal = intern_format("%s was not used: %s.", files->core_path, cause);
    files->core_path = NULL;
}

static const struct image *open_core(struct kernel_files *files, const struct kallsyms *kallsyms) {
    if (files->core_path && !files->core)
        files->core = image_open(files->core_path);
    uint64_t text = files->core_path ? kallsyms_address_of(kallsyms, intern(""), "_stext") : 0;
    if (!files->core)
        kernel_files_refuse_core(files,
                                 files->core_path && access(files->core_path, R_OK) != 0
                                     ? intern_format("it cannot be read: %s", strerror(errno))
                                     : "it is not an ELF file");
    else if (!text)
        kernel_files_refuse_core(files, "the kallsyms beside it is missing, or has no addresses");
    else if (!image_bytes_at(files->core, text).size)
        kernel_files_refuse_core(files,
                                 "it is cut short, or of another boot than the kallsyms beside it");
    return files->core_path ? files->core : NULL;
}

static const struct image *keep(struct kernel_files *files, struct image *image) {
    if (image)
        vec_push(&files->made, image);
    return image;
}

static struct finding from_core_alone(struct kernel_files *files, struct finding finding,
                                      const char *module, const char *build_id) {
    if (!*module && kcore_is_of_other_build(files->core,
                                            kallsyms_address_of(&files->kallsyms, module, "_stext"),
                                            build_id)) {
        kernel_files_refuse_core(files, "it is of another build than the kernel that was recorded");
        return finding;
    }
    const struct image *image = keep(files, kcore_extract(files->core, &files->kallsyms, module));
    return image ? (struct finding){image, IMAGE_VERIFIED, image_identity(image), finding.refused}
                 : finding;
}

struct finding kernel_files_merge(struct kernel_files *files, struct search_path *search_path,
                                  struct finding finding, const char *module,
                                  const char *build_id) {
    if (!files->core_path && !(finding.image && *module))
        return finding;
    const struct kallsyms *kallsyms = kernel_files_kallsyms(files, search_path);
    if (finding.image && finding.image->type == ET_REL) {
        const struct image *linked =
            keep(files, kernel_module_link(finding.image, kallsyms, module));
        finding.image = linked ? linked : finding.image;
    }
    const struct image *core = open_core(files, kallsyms);
    if (!core)
        return finding;
    if (!finding.image)
        return from_core_alone(files, finding, module, build_id);

    uint64_t slide, end;
    if (!*module)
        slide = kallsyms_address_of(kallsyms, module, "_stext") -
                image_symbol_address(finding.image, "_stext");
    else if (!kallsyms_bounds(kallsyms, module, &slide, &end) || !image_bytes_at(core, slide).size)
        return finding;
    const struct image *merged = keep(files, kcore_overlay(core, finding.image, slide));
    if (merged)
        return (struct finding){merged, IMAGE_VERIFIED, finding.identity, finding.refused,
                                .file = finding.file};
    /* They differ, and the one that no build ID vouches for gives way. */
    if (finding.status == IMAGE_UNVERIFIED)
        return from_core_alone(files,
                               (struct finding){NULL, IMAGE_WRONG,
                                                image_identity_of_absent(module, build_id),
                                                finding.image->location},
                               module, build_id);
    if (!*module)
        kernel_files_refuse_core(files, "it is of another build than the kernel that was recorded");
    return finding;
}
