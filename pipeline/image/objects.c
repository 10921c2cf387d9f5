#include "pipeline/image/objects.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <ar.h>
#include <libelf.h>

#define THIN_ARCHIVE_MAGIC "!<thin>\n"
#define LLVM_BITCODE_MAGIC "BC\xc0\xde"

static bool starts_with(struct bytes content, const char *magic) {
    return bytes_start_with(content, magic, strlen(magic));
}

static bool holds_gimple(const struct image *image) {
    vec_each (section, &image->sections)
        if (string_starts_with(section->name, ".gnu.lto_"))
            return true;
    return false;
}

static void note_fault(struct objects *objects, enum object_fault fault, const char *member) {
    if (objects->faulty_count++)
        return;
    objects->fault = fault;
    objects->faulty_member = intern(member);
}

/* False if it is no object at all. */
static bool add_object(struct objects *objects, struct bytes content, const char *member) {
    if (starts_with(content, LLVM_BITCODE_MAGIC)) {
        note_fault(objects, OBJECT_LTO, member);
        return true;
    }
    struct image *image = image_borrow(content, member);
    if (!image || image->type != ET_REL) {
        image_close(image);
        return false;
    }
    bool is_arm = image->machine == EM_AARCH64 || image->machine == EM_ARM;
    if (is_arm && image_has_dwarf(image)) {
        vec_push(&objects->images, image);
        return true;
    }
    if (!is_arm)
        note_fault(objects, OBJECT_NOT_ARM, member);
    else if (holds_gimple(image))
        note_fault(objects, OBJECT_LTO, member);
    else if (image_has_code(image))
        note_fault(objects, OBJECT_NO_DWARF, member);
    image_close(image);
    return true;
}

static void add_members(struct objects *objects) {
    elf_version(EV_CURRENT);
    Elf *archive = elf_memory((char *)objects->content.data, objects->content.size);
    uint64_t end = SARMAG;
    for (Elf_Cmd next = ELF_C_READ_MMAP; archive && next != ELF_C_NULL;) {
        Elf *member = elf_begin(-1, next, archive);
        const Elf_Arhdr *header = member ? elf_getarhdr(member) : NULL;
        if (header) {
            uint64_t start = (uint64_t)elf_getbase(member);
            struct bytes content = bytes_slice(objects->content, start, (uint64_t)header->ar_size);
            end = start + (uint64_t)header->ar_size;
            /* The archive's own tables have names that start with a slash. */
            if (header->ar_name[0] != '/' && !add_object(objects, content, header->ar_name) &&
                starts_with(content, ELFMAG))
                note_fault(objects, OBJECT_DAMAGED, header->ar_name);
        }
        next = header ? elf_next(member) : ELF_C_NULL;
        elf_end(member);
    }
    elf_end(archive);
    if (end + end % 2 != objects->content.size)
        note_fault(objects, OBJECT_DAMAGED, "");
}

struct objects *objects_open(const char *path) {
    struct objects *objects = memory_zeroed(1, sizeof *objects);
    bool is_known = file_map(path, &objects->content);
    if (is_known && starts_with(objects->content, ARMAG))
        add_members(objects);
    else if (is_known && starts_with(objects->content, THIN_ARCHIVE_MAGIC))
        note_fault(objects, OBJECT_THIN, "");
    else if (is_known)
        is_known = add_object(objects, objects->content, "");
    if (is_known)
        return objects;
    objects_close(objects);
    return NULL;
}

void objects_close(struct objects *objects) {
    if (!objects)
        return;
    vec_each (image, &objects->images)
        image_close(*image);
    vec_free(&objects->images);
    file_unmap(objects->content);
    free(objects);
}

const char *objects_identity(const struct objects *objects) {
    return image_identity(&(struct image){.build_id = "", .content = objects->content});
}
