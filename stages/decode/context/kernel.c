#include "stages/decode/context/kernel.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/kernel/patch_sites.h"

void kernel_note_map(struct modules *modules, const struct map_record *map) {
    const char *symbol = map->path + strlen(KERNEL_PATH);
    /* simpleperf names no symbol, and starts its map at the kernel's first. */
    modules->kernel.symbol = *symbol ? symbol : NULL;
    modules->kernel.address = *symbol ? map->offset : map->start;
    modules->kernel.build_id = map->build_id;
    if (!*symbol || !map->offset || !finder_has_kcore(modules->finder))
        return;
    uint64_t address =
        kallsyms_address_of(finder_kallsyms(modules->finder, map->build_id), intern(""), symbol);
    if (address && address != map->offset)
        finder_refuse_kcore(modules->finder, "it is of another boot than the recording");
}

/* The kernel's address of a symbol in the recorded boot; 0 if unknown. */
static uint64_t reference(struct modules *modules, const char **symbol) {
    *symbol = modules->kernel.symbol;
    if (*symbol && modules->kernel.address)
        return modules->kernel.address;
    *symbol = "_stext";
    const struct names *own = &modules_named(modules, KERNEL_PATH, "")->given;
    vec_each (name, own)
        if (string_equals(name->text, *symbol))
            return name->start;
    return kallsyms_address_of(finder_kallsyms(modules->finder, NULL), intern(""), *symbol);
}

bool kernel_slide(struct modules *modules, const struct image *image, uint64_t *slide) {
    *slide = 0;
    if (image->is_from_kcore && !image->original)
        return true;
    const char *symbol;
    uint64_t address = reference(modules, &symbol), in_file = image_symbol_address(image, symbol);
    *slide = address ? address - in_file : 0;
    return in_file && (address || modules->kernel.address == in_file ||
                       modules->kernel.address == image_symbol_address(image, "_text"));
}

void kernel_add_names(struct modules *modules, struct module *module) {
    const struct kallsyms *kallsyms = finder_kallsyms(modules->finder, modules->kernel.build_id);
    const char *none = intern(""), *tag = kernel_module_name(module->path), *symbol;
    uint64_t address = reference(modules, &symbol),
             listed = kallsyms_address_of(kallsyms, none, symbol);
    /* A list from another boot of the same kernel fits it once it is moved, but not its modules. */
    uint64_t slide = address && listed ? address - listed : 0;
    modules->kernel.names_were_moved |= slide != 0;
    vec_each (entry, kallsyms)
        if (entry->module == (tag ? tag : none) && !(tag && slide))
            vec_push(&module->names,
                     (struct name){entry->address + slide, entry->size, entry->name,
                                   (uint64_t)(entry->name[0] != '_') << 1 | entry->is_global});
}

void kernel_find_doubts(const struct modules *modules, struct module *module, uint64_t slide) {
    if (!module->finding.image->is_from_kcore)
        patch_sites_find(module->finding.image, &module->doubtful);
    if (string_equals(module->path, KERNEL_PATH))
        vec_each (poke, &modules->kernel.pokes)
            address_set_add(&module->doubtful, poke->start - slide, poke->end - slide);
    address_set_join(&module->doubtful);
}

void kernel_report_refusals(const struct modules *modules, struct profile *out) {
    const char *refusal = finder_kcore_refusal(modules->finder);
    if (refusal)
        problem_add(out, CAUSE_KCORE_REFUSED, refusal,
                    "Keep the kcore_dir that `perf record --kcore` wrote with its own data file.",
                    .image_path = KERNEL_PATH);
    if (modules->kernel.names_were_moved)
        problem_add(out, CAUSE_MOVED_KALLSYMS,
                    "The kallsyms file is of another boot. Its names are right only if it is of "
                    "the same kernel build, and it cannot name modules.",
                    "Pass --vmlinux, or copy /proc/kallsyms in the boot that is recorded.",
                    .image_path = KERNEL_PATH);
}
