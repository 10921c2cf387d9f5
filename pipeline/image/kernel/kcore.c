#include "pipeline/image/kernel/kcore.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/kernel/module.h"
#include "pipeline/image/kernel/trampoline.h"

#include <elf.h>

/* Patching changes a few words in a hundred of a kernel. Loading a module also relocates it. */
enum { MOST_CHANGED_PERCENT = 10, MOST_RELOCATED_PERCENT = 50 };

/* These are freed once the kernel or the module has started, so the core has rubbish there. */
static bool is_freed(const struct section *section) {
    return string_starts_with(section->name, ".init") || string_starts_with(section->name, ".exit");
}

/* Returns how many words it changed.*/
static uint64_t copy_changes(uint8_t *to, struct bytes from) {
    uint64_t changed = 0;
    for (size_t at = 0; at + A64_WIDTH <= from.size; at += A64_WIDTH) {
        if (load_u32(to + at) != load_u32(from.data + at)) {
            memcpy(to + at, from.data + at, A64_WIDTH);
            changed++;
        }
    }
    return changed;
}

struct image *kcore_overlay(const struct image *core, const struct image *file, uint64_t slide) {
    struct image *image = image_writable_copy(file);
    if (!image)
        return NULL;
    uint64_t words = 0, changed = 0;
    bool notes_differ = false;
    vec_each (section, &image->sections) {
        struct bytes ran =
            bytes_slice(image_bytes_at(core, section->address + slide), 0, section->content.size);
        if (section->type == SHT_NOTE && section->flags & SHF_ALLOC && file->type != ET_REL &&
            ran.size)
            notes_differ |= memcmp(ran.data, section->content.data, ran.size) != 0;
        if (!(section->flags & SHF_EXECINSTR) || !(section->flags & SHF_ALLOC) || is_freed(section))
            continue;
        uint64_t changes = copy_changes((uint8_t *)section->content.data, ran);
        if (file->type != ET_REL || !kernel_module_holds_veneers(section)) {
            words += ran.size / A64_WIDTH;
            changed += changes;
        }
    }
    if (!words || notes_differ ||
        changed * 100 >
            words * (file->type == ET_REL ? MOST_RELOCATED_PERCENT : MOST_CHANGED_PERCENT)) {
        image_close(image);
        return NULL;
    }
    image->original = file;
    image->is_from_kcore = true;
    return image;
}

/* It lies past _etext, so a core that stops there lacks it. */
static void add_trampoline(struct image *image, const struct image *core) {
    struct trampoline trampoline = trampoline_find(core);
    uint64_t offset = trampoline.address - image->entry;
    struct bytes rest = image_bytes_at(core, image->entry),
                 code = bytes_slice(rest, offset, trampoline.size);
    if (!code.size || offset < image->content.size)
        return;
    image->content = bytes_slice(rest, 0, offset + code.size);
    vec_push(&image->segments,
             (struct segment){trampoline.address, offset, code.size, code.size, true});
    vec_push(&image->given_symbols,
             (struct symbol){trampoline.address, code.size, "tramp_vectors", STT_FUNC, STB_LOCAL,
                             (uint16_t)image->sections.count});
    vec_push(&image->sections,
             (struct section){".entry.tramp.text", trampoline.address, code.size,
                              SHF_ALLOC | SHF_EXECINSTR, SHT_PROGBITS, .content = code});
}

struct image *kcore_extract(const struct image *core, const struct kallsyms *kallsyms,
                            const char *module) {
    uint64_t start, end;
    if (!kallsyms_bounds(kallsyms, module, &start, &end))
        return NULL;
    if (!*module) {
        /* Between _etext and the start-up code lies data. */
        uint64_t text = kallsyms_address_of(kallsyms, module, "_stext");
        start = text ? text : start;
        end = start;
        vec_each (symbol, kallsyms)
            if (symbol->address <= end && !*symbol->module)
                end = max_u64(end, span_end(symbol->address, symbol->size));
    }
    struct bytes code = bytes_slice(image_bytes_at(core, start), 0, end - start);
    if (!code.size)
        return NULL;
    uint64_t base = *module ? start : 0;
    struct image *image = image_of_code(code, start - base, core->location);
    image->is_from_kcore = true;
    vec_each (symbol, kallsyms)
        if (symbol->module == module && symbol->address - start < code.size)
            vec_push(&image->given_symbols,
                     (struct symbol){symbol->address - base, symbol->size, symbol->name, STT_FUNC,
                                     symbol->is_global ? STB_GLOBAL : STB_LOCAL, 1});
    if (!*module)
        add_trampoline(image, core);
    return image;
}

bool kcore_is_of_other_build(const struct image *core, uint64_t text, const char *build_id) {
    enum { ID_SIZE = 20 };
    static const char header[] = "\4\0\0\0\x14\0\0\0\3\0\0\0GNU";
    /* One of the notes is the vdso's, so a single one says nothing about the kernel's. Those of
     * modules lie in other segments, and the copy of a kernel that LLD linked ends before any. */
    unsigned others = 0;
    struct bytes rest = *build_id ? image_bytes_at(core, text) : (struct bytes){0};
    for (const uint8_t *note;
         rest.size && (note = memmem(rest.data, rest.size, header, sizeof header)); others++) {
        rest = bytes_slice(rest, (size_t)(note - rest.data) + sizeof header, UINT64_MAX);
        if (string_equals(intern_hex(bytes_slice(rest, 0, ID_SIZE)), build_id))
            return false;
    }
    return others > 1;
}
