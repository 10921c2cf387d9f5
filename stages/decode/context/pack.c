#include "stages/decode/context/pack.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/this_machine.h"

enum { PIECE_SIZE = 1 << 20 };

struct packed {
    const char *name;
    struct bytes content;
};

struct pack {
    struct finder *finder;
    const char *recording;
    VEC(struct packed) files;
};

/* By build ID as perf's own cache does, or else by path. */
static void add_file(struct pack *pack, const char *id, const char *leaf, const char *path,
                     struct bytes content) {
    const char *name = build_id_is_valid(id)
                           ? intern_format(".build-id/%.2s/%s/%s", id, id + 2, leaf)
                           : image_archive_name(pack->recording, path);
    if (content.size)
        vec_push(&pack->files, (struct packed){name, content});
}

static void add_module(struct pack *pack, const struct module *module) {
    const struct image *image = module->finding.image;
    const char *path = path_before_deletion(module->path);
    add_file(pack, module->build_id, string_equals(path, VDSO_PATH) ? "vdso" : "elf", path,
             module->finding.file);
    if (!image || image_has_dwarf(image) || module->is_jitdump)
        return;
    const struct image *debug = finder_find_debug_file(pack->finder, module->path, image);
    if (debug)
        add_file(pack, image->build_id, "debug", path_below(DEBUG_ROOT, path), debug->content);
}

/* The files of --load are named on the command line again, and a snapshot folder holds its own. */
static bool is_firmware(const struct options *options, const struct module *module) {
    const char *path;
    uint64_t address;
    vec_each (load, &options->loads)
        if (options_split_load(*load, &path, &address) && path == module->path)
            return true;
    return options_split_load(module->path, &path, &address) && module->finding.image &&
           module->finding.image->is_raw;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const struct packed *)left)->name, ((const struct packed *)right)->name);
}

void pack_write(struct decode_context *context, struct writer *out) {
    struct modules *modules = &context->modules;
    struct pack pack = {modules->finder, intern(context->recording.id)};
    for (struct table_entry *entry = NULL; (entry = table_next(&modules->by_name, entry));) {
        const struct module *module = entry->pointer;
        if (module->is_described && !is_firmware(context->options, module))
            add_module(&pack, module);
    }
    if (!finder_has_kcore(pack.finder))
        add_file(&pack, "", NULL, KALLSYMS_PATH, finder_kallsyms_text(pack.finder));
    for (struct complaint complaint; finder_take_complaint(pack.finder, &complaint);)
        problem_write(out, complaint.cause, complaint.details);
    vec_sort(&pack.files, compare_names);
    vec_each (file, &pack.files)
        for (size_t at = 0; at < file->content.size; at += PIECE_SIZE)
            writer_emit(out, packed_file, file->name, file->content.size, at,
                        bytes_slice(file->content, at, PIECE_SIZE));
    vec_free(&pack.files);
}
