#include "stages/decode/context/kernel.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/kernel/patch_sites.h"

void kernel_note_map(struct kernel *kernel, const struct map_record *map) {
    const char *symbol = map->path + strlen(KERNEL_PATH);
    /* simpleperf names no symbol, and starts its map at the kernel's first. */
    kernel->symbol = *symbol ? symbol : NULL;
    kernel->address = *symbol ? map->offset : map->start;
    kernel->build_id = map->build_id;
    if (!*symbol || !map->offset || !finder_has_kcore(kernel->finder))
        return;
    uint64_t address =
        kallsyms_address_of(finder_kallsyms(kernel->finder, map->build_id), intern(""), symbol);
    if (address && address != map->offset)
        finder_refuse_kcore(kernel->finder, "it is of another boot than the recording");
}

/* The kernel's address of a symbol in the recorded boot; 0 if unknown. */
static uint64_t reference(struct kernel *kernel, const char **symbol) {
    *symbol = kernel->symbol;
    if (*symbol && kernel->address)
        return kernel->address;
    *symbol = "_stext";
    vec_each (name, kernel->given)
        if (string_equals(name->text, *symbol))
            return name->start;
    return kallsyms_address_of(finder_kallsyms(kernel->finder, NULL), intern(""), *symbol);
}

static void find_trampoline(struct kernel *kernel, const struct image *image) {
    kernel->trampoline = trampoline_find(image);
    if (!kernel->trampoline.size)
        return;
    uint64_t exit = image->is_raw ? kallsyms_address_of(finder_kallsyms(kernel->finder, NULL),
                                                        intern(""), "ret_to_user")
                                  : image_symbol_address(image, "ret_to_user");
    trampoline_read_alias(&kernel->trampoline, image_bytes_at(image, exit));
}

bool kernel_may_alias(const struct kernel *kernel, uint64_t address) {
    /* Modules and BPF programs lie within 2 GB of the kernel. */
    const uint64_t near = 1ULL << 31;
    return kernel->module && trampoline_may_hold(address) &&
           address - kernel->address + near > 2 * near;
}

uint64_t kernel_unalias(struct kernel *kernel, uint64_t address) {
    bool is_guess;
    uint64_t own = trampoline_unalias(&kernel->trampoline, address, &is_guess);
    if (!own || !kernel->module->code.count)
        return 0;
    if (is_guess)
        kernel->trampoline_was_guessed = true;
    return own;
}

bool kernel_slide(struct kernel *kernel, const struct image *image, uint64_t *slide) {
    *slide = 0;
    find_trampoline(kernel, image);
    if (image->is_from_kcore && !image->original)
        return true;
    const char *symbol;
    uint64_t address = reference(kernel, &symbol), in_file = image_symbol_address(image, symbol);
    *slide = address ? address - in_file : 0;
    return in_file && (address || kernel->address == in_file ||
                       kernel->address == image_symbol_address(image, "_text"));
}

void kernel_add_names(struct kernel *kernel, struct module *module) {
    const struct kallsyms *kallsyms = finder_kallsyms(kernel->finder, kernel->build_id);
    const char *none = intern(""), *tag = kernel_module_name(module->path), *symbol;
    uint64_t address = reference(kernel, &symbol),
             listed = kallsyms_address_of(kallsyms, none, symbol);
    /* A list from another boot of the same kernel fits it once it is moved, but not its modules. */
    uint64_t slide = address && listed ? address - listed : 0;
    kernel->names_were_moved |= slide != 0;
    vec_each (entry, kallsyms)
        if (entry->module == (tag ? tag : none) && !(tag && slide))
            vec_push(&module->names,
                     (struct name){entry->address + slide, entry->size, entry->name,
                                   (uint64_t)(entry->name[0] != '_') << 1 | entry->is_global});
}

void kernel_find_doubts(const struct kernel *kernel, struct module *module, uint64_t slide) {
    if (!module->finding.image->is_from_kcore)
        patch_sites_find(module->finding.image, &module->doubtful);
    if (string_equals(module->path, KERNEL_PATH))
        vec_each (poke, &kernel->pokes)
            address_set_add(&module->doubtful, poke->start - slide, poke->end - slide);
    address_set_join(&module->doubtful);
}

void kernel_report_refusals(const struct kernel *kernel, struct profile *out) {
    const char *refusal = finder_kcore_refusal(kernel->finder);
    if (refusal)
        problem_add(out, CAUSE_KCORE_REFUSED, refusal,
                    "Keep the kcore_dir that `perf record --kcore` wrote with its own data file.",
                    .image_path = KERNEL_PATH);
    if (kernel->trampoline_was_guessed)
        problem_add(
            out, CAUSE_GUESSED_TRAMPOLINE,
            "KPTI's entry trampoline ran at an address that the kernel's code does not state, "
            "so it was placed by its offset in the page. Its counts may belong to another of its "
            "vector tables.",
            "Check that --vmlinux is the very kernel that ran.", .image_path = KERNEL_PATH);
    if (kernel->names_were_moved)
        problem_add(out, CAUSE_MOVED_KALLSYMS,
                    "The kallsyms file is of another boot. Its names are right only if it is of "
                    "the same kernel build, and it cannot name modules.",
                    "Pass --vmlinux, or copy /proc/kallsyms in the boot that is recorded.",
                    .image_path = KERNEL_PATH);
}
