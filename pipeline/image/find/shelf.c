#include "pipeline/image/find/shelf.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/image/find/archive.h"
#include "pipeline/image/jitdump.h"

#include <elf.h>
#include <errno.h>

static bool is_elf(struct bytes content) {
    return bytes_start_with(content, ELFMAG, SELFMAG);
}

static struct shelved read_file(const char *path) {
    struct shelved file = {0};
    if (!file_map(path, &file.content) && errno != ENODEV && errno != EIO) { /* as for /proc */
        file.failure =
            errno == ENOMEM
                ? "is too large to map into the memory that this process may have (ulimit -v)"
                : intern_format("cannot be read: %s", strerror(errno));
        return file;
    }
    if (!is_elf(file.content) && !jitdump_starts(file.content)) {
        file_unmap(file.content);
        const char *cause = file_unpack(path, &file.content);
        file.failure = cause                ? intern_format("cannot be unpacked: %s", cause)
                       : !file.content.size ? "is empty"
                                            : NULL;
    }
    file.image = image_borrow(file.content, path);
    if (file.image && file.image->is_cut) {
        image_close(file.image);
        file.image = NULL;
    } else if (file.image) {
        file.image->borrows_content = false;
    }
    return file;
}

const struct shelved *shelf_open(struct shelf *shelf, const char *path) {
    static const struct shelved absent;
    const struct table_entry *known = table_find(&shelf->files, table_key(path), 0);
    if (known)
        return known->pointer;
    if (!file_is_regular(path))
        return &absent;
    struct shelved file = read_file(path);
    return table_at(&shelf->files, table_key(path), 0)->pointer = memory_copy(&file, sizeof file);
}

const char *shelved_flaw(const struct shelved *file) {
    struct bytes content = file->content;
    if (file->failure || !content.size || file->image)
        return file->failure;
    if (!is_elf(content))
        return "is not an ELF file";
    return content.size > EI_DATA && content.data[EI_DATA] == ELFDATA2MSB
               ? "is a big-endian ELF file, and only little-endian ones are read"
               : "is an ELF file that is cut short or damaged";
}

const struct image *shelf_keep(struct shelf *shelf, struct image *image) {
    if (image)
        vec_push(&shelf->made, image);
    return image;
}

void shelf_free(struct shelf *shelf) {
    for (struct table_entry *entry = NULL; (entry = table_next(&shelf->files, entry));) {
        struct shelved *file = entry->pointer;
        if (!file->image)
            file_unmap(file->content);
        image_close(file->image);
    }
    table_free_pointers(&shelf->files);
    vec_each (image, &shelf->made)
        image_close(*image);
    vec_free(&shelf->made);
}
