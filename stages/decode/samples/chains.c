#include "stages/decode/samples/chains.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/a64.h"
#include "stages/decode/samples/cuts.h"
#include "stages/decode/unwind/registers.h"

#include <elf.h>

enum { MOST_FRAMES = 4096 };

/* mov x8, #139 (rt_sigreturn); svc #0 */
#define SIGNAL_RETURN 0xd4000001d2801168ULL

/* The addresses that the kernel collected, by whose they are. */
struct recorded_chain {
    struct bytes kernel, user;
    bool is_deferred;
};

void chains_init(struct chains *chains, struct decode_context *context, struct paths *paths) {
    const char *machine = intern(context->recording.architecture);
    chains->context = context;
    chains->paths = paths;
    chains->layouts.modules = &context->modules;
    chains->is_arm64 =
        !*machine || string_equals(machine, "aarch64") || string_equals(machine, "arm64");
    chains->is_arm = chains->is_arm64 || string_starts_with(machine, "arm");
    chains->is_from_simpleperf =
        string_starts_with(intern(context->recording.recorder), "simpleperf");
}

void chains_free(struct chains *chains) {
    layouts_free(&chains->layouts);
    vec_free(&chains->steps);
}

static struct sighting *sight(struct chains *chains, uint64_t address) {
    struct sighting *slot =
        &chains->recent[table_hash(address, chains->view) % COUNT_OF(chains->recent)];
    if (slot->address != address || slot->view != chains->view) {
        const struct mapping *mapping =
            decode_context_mapping_at(chains->context, chains->space, address, chains->place);
        /* simpleperf's maps of dex files and of JIT code are not executable. */
        if (mapping && !mapping->executable && !mapping->module->is_kernel &&
            !mapping->module->is_anonymous && !chains->is_from_simpleperf)
            mapping = NULL;
        *slot =
            (struct sighting){chains->view, address,
                              modules_locate(&chains->context->modules, mapping, address), mapping};
    }
    return slot;
}

/* Callers with no name are told apart only by their image, which keeps the tree small. */
static uint32_t step_at(struct chains *chains, uint64_t address, bool is_innermost) {
    struct sighting *at = sight(chains, address);
    if (!at->steps[is_innermost]) {
        const struct module *module = at->location.module;
        bool is_file = at->mapping && !module->is_kernel && !module->is_anonymous;
        uint64_t bare = is_file ? address - at->mapping->start + at->mapping->offset : address;
        at->steps[is_innermost] =
            layouts_lack_bounds(&chains->layouts, at->location)
                ? paths_unbounded_step(chains->paths,
                                       (struct location){at->location.module,
                                                         is_innermost ? at->location.address : 0,
                                                         true})
                : paths_code_step(chains->paths, at->location, is_innermost ? bare : 0);
    }
    return at->steps[is_innermost];
}

uint32_t chains_exact_step(struct chains *chains, uint64_t address) {
    return step_at(chains, address, true);
}

static void add_frame(struct chains *chains, uint64_t address) {
    uint32_t step = step_at(chains, address, !chains->steps.count);
    vec_push(&chains->steps, step);
}

static void add_cut(struct chains *chains, const struct cut *cut) {
    vec_push(&chains->steps, paths_cut_step(chains->paths, cut));
}

static struct bytes code_at(struct chains *chains, uint64_t address) {
    struct location location = sight(chains, address)->location;
    return location.is_in_file ? module_code_at(location.module, location.address)
                               : (struct bytes){0};
}

static bool has_signal_return(struct chains *chains, uint64_t address) {
    struct bytes code = code_at(chains, address);
    return code.size >= 8 && load_u64(code.data) == SIGNAL_RETURN;
}

/* The vdso calls nothing, so even without its file a return into it is the end of a handler. */
static bool is_signal_return(struct chains *chains, uint64_t address) {
    struct location location = sight(chains, address)->location;
    return location.is_in_file ? has_signal_return(chains, address)
                               : string_equals(location.module->path, "[vdso]");
}

/* This bit selects TTBR1, the kernel's half, and no signature covers it. */
enum { VA_RANGE_BIT = 55 };

/* The recording does not say how many bits an address has, so the widest that is mapped wins. */
static uint64_t strip_signature(struct chains *chains, uint64_t address) {
    static const unsigned widths[] = {52, 48, 47, 42, 39, 36};
    for (size_t i = 0; i < COUNT_OF(widths) && !(address >> VA_RANGE_BIT & 1); i++) {
        uint64_t stripped = address & ((1ULL << widths[i]) - 1);
        if (sight(chains, stripped)->mapping)
            return stripped;
    }
    return address;
}

/* An address inside the call. A Thumb return address has its low bit set, and its call may be two
 * bytes long. simpleperf has stepped back already. */
static uint64_t call_before(const struct chains *chains, uint64_t address, bool is_a64) {
    uint64_t step = is_a64 ? A64_WIDTH : chains->is_arm ? 2 : 1;
    return (address & -step) - (chains->is_from_simpleperf ? 0 : step);
}

/* False if no call can have left this return address. */
static bool add_user_caller(struct chains *chains, uint64_t address, bool is_a64) {
    uint64_t call = call_before(chains, address, is_a64);
    bool is_aligned = !is_a64 || chains->is_from_simpleperf || address % A64_WIDTH == 0;
    if (is_a64 && is_aligned && is_signal_return(chains, address))
        call = address;
    const struct mapping *mapping = sight(chains, call)->mapping;
    if (!mapping || mapping->module->is_kernel || !is_aligned)
        return false;
    add_frame(chains, call);
    return true;
}

/* After an exception's own frames comes the instruction that it interrupted, not a call. */
static bool was_interrupted(struct chains *chains, uint64_t callee, uint64_t address) {
    struct bytes code = code_at(chains, address - A64_WIDTH);
    if (code.size >= A64_WIDTH)
        return !a64_classify(load_u32(code.data)).is_call;
    struct location location = sight(chains, callee)->location;
    const struct name *name = names_at(&location.module->names, location.address);
    return name && string_starts_with(name->text, "el1");
}

static void add_kernel_frames(struct chains *chains, const struct sampler_record *sampler,
                              uint64_t first, struct bytes chain) {
    add_frame(chains, first);
    /* Where the kernel itself asks for a sample, it starts the chain with the asking function
     * twice. */
    bool may_repeat = chains->is_arm64 &&
                      (sampler->kind == MEASURE_TRACEPOINT || sampler->flags & SAMPLER_IS_SWITCH);
    uint64_t callee = first;
    for (size_t at = 8; at < chain.size; at += 8) {
        uint64_t address = load_u64(chain.data + at);
        if (!address || (at == 8 && may_repeat && address == first))
            continue;
        bool is_exact = chains->is_arm64 && !chains->is_from_simpleperf &&
                        was_interrupted(chains, callee, address);
        callee = is_exact ? address : call_before(chains, address, chains->is_arm64);
        add_frame(chains, callee);
    }
}

/* False if the chain was cut. */
static bool follow_frame_pointers(struct chains *chains, uint64_t first, struct bytes chain,
                                  const struct registers *registers, bool is_a64) {
    if (is_a64 && chain.size &&
        layouts_frame_at(&chains->layouts, sight(chains, first)->location)->hides_caller) {
        bool has_link = registers->known >> REGISTER_LR & 1;
        chains->lacks_caller = !has_link;
        if (has_link)
            add_user_caller(chains, strip_signature(chains, registers->values[REGISTER_LR]), true);
    }
    for (size_t at = 8; at < chain.size; at += 8) {
        uint64_t address = load_u64(chain.data + at);
        if (!address)
            break;
        if (!add_user_caller(chains, is_a64 ? strip_signature(chains, address) : address, is_a64))
            return false;
    }
    return true;
}

/* simpleperf unwound the stack as it recorded, so each address is a frame, mapped or not. That of
 * a Java method is in its dex file, where instructions are two bytes apart. */
static void add_unwound_callers(struct chains *chains, struct bytes chain, bool is_a64) {
    for (size_t at = 8; at < chain.size; at += 8) {
        uint64_t address = load_u64(chain.data + at);
        const struct mapping *mapping = sight(chains, address)->mapping;
        add_frame(chains, call_before(chains, address, is_a64 && mapping && mapping->executable));
    }
}

/* NULL if the outermost frame was reached. The frame at `pc` has been added. */
static const struct cut *unwind(struct chains *chains, struct registers *registers) {
    bool is_exact = true;
    while (chains->steps.count < MOST_FRAMES) {
        uint64_t pc = registers->pc, sp = registers->values[REGISTER_SP];
        bool is_signal =
            is_exact ? has_signal_return(chains, pc) || has_signal_return(chains, pc - A64_WIDTH)
                     : is_signal_return(chains, pc);
        struct location location = sight(chains, is_exact ? pc : pc - A64_WIDTH)->location;
        const struct frame_facts *facts = layouts_frame_at(&chains->layouts, location);
        if (!is_signal && !facts->has_row)
            return location.is_in_file ? &cut_by_missing_table : &cut_by_missing_binary;
        enum unwinding result = is_signal ? registers_leave_signal(registers)
                                          : registers_unwind(registers, &facts->row);
        if (result != UNWOUND)
            return result == UNWOUND_ALL      ? NULL
                   : result == UNWIND_DAMAGED ? &cut_by_damage
                                              : &cut_by_copy;
        if (!registers->pc)
            return NULL;
        registers->pc = strip_signature(chains, registers->pc);
        /* Only a function that has made no call can do without a frame. */
        if (!is_signal && !is_exact && registers->values[REGISTER_SP] <= sp &&
            facts->row.rules[facts->row.return_register].how != RECOVER_REGISTER)
            return &cut_by_damage;
        if (is_signal)
            add_frame(chains, registers->pc);
        else if (!add_user_caller(chains, registers->pc, true))
            return &cut_by_damage;
        is_exact = is_signal;
    }
    return &cut_by_damage;
}

static struct recorded_chain split_chain(struct bytes chain, bool starts_in_kernel) {
    struct recorded_chain parts = {0};
    struct bytes *part = starts_in_kernel ? &parts.kernel : &parts.user;
    for (size_t at = 0; at + 8 <= chain.size; at += 8) {
        uint64_t word = load_u64(chain.data + at);
        if (word >= CONTEXT_LOWEST) {
            parts.is_deferred |= word == CONTEXT_USER_DEFERRED;
            part = word == CONTEXT_KERNEL ? &parts.kernel
                   : word == CONTEXT_USER ? &parts.user
                                          : NULL;
            part = part && !part->size ? part : NULL;
        } else if (part && (word || part->size)) {
            *part = (struct bytes){part->size ? part->data : chain.data + at, part->size + 8};
        }
    }
    return parts;
}

static uint64_t first_of(struct bytes chain) {
    return chain.size ? load_u64(chain.data) : 0;
}

/* Only a sample with registers says so itself. Otherwise the file that ran tells, or failing that
 * a Thumb return address in a chain that stays within 32 bits. */
static bool is_32_bit_task(struct chains *chains, const struct sample_record *sample,
                           uint64_t first, struct bytes chain) {
    if (sample->registers.size || first > UINT32_MAX)
        return sample->mode & MODE_32_BIT_TASK;
    const struct image *image = sight(chains, first)->location.module->finding.image;
    if (image)
        return image->machine == EM_ARM;
    uint64_t bits = 0;
    for (size_t at = 0; at < chain.size; at += 8)
        bits |= load_u64(chain.data + at);
    return bits <= UINT32_MAX && bits & 1;
}

static const struct cut *add_user_frames(struct chains *chains,
                                         const struct sampler_record *sampler,
                                         const struct sample_record *sample, uint64_t first,
                                         struct bytes chain) {
    struct registers registers;
    registers_load(&registers, sampler->register_mask, sample->registers, sample->stack);
    bool is_a64 = chains->is_arm64 && !is_32_bit_task(chains, sample, first, chain);
    bool has_stack = sampler->flags & SAMPLER_HAS_STACKS && sample->registers.size &&
                     (chain.size <= 8 || (is_a64 && sample->stack.size));
    if (has_stack && chains->is_arm64 && registers.pc)
        first = registers.pc;
    if (first && chains->steps.count && !sight(chains, first)->mapping)
        return &cut_by_exec;
    if (first)
        add_frame(chains, first);
    if (sampler->flags & SAMPLER_BRANCHES_ARE_CALLS && chain.size <= 8) {
        for (size_t at = 0; at + BRANCH_ENTRY_SIZE <= sample->branches.size;
             at += BRANCH_ENTRY_SIZE)
            add_frame(chains, load_u64(sample->branches.data + at));
        return NULL;
    }
    if (has_stack)
        return !is_a64 ? &cut_by_architecture : registers.pc ? unwind(chains, &registers) : NULL;
    if (chains->is_from_simpleperf && sampler->flags & SAMPLER_HAS_STACKS) {
        add_unwound_callers(chains, chain, is_a64);
        return NULL;
    }
    return follow_frame_pointers(chains, first, chain, &registers, is_a64) ? NULL
           : is_a64                                                        ? &cut_by_frame_pointer
                    : &cut_by_foreign_frame_pointer;
}

void chains_follow(struct chains *chains, const struct sampler_record *sampler,
                   const struct sample_record *sample) {
    chains->steps.count = 0;
    chains->lacks_caller = false;
    uint64_t mode = sample->mode & ~(uint64_t)MODE_32_BIT_TASK;
    if (mode == MODE_GUEST) {
        add_cut(chains, &cut_guest);
        return;
    }
    struct recorded_chain chain = split_chain(sample->chain, mode == MODE_KERNEL);
    uint64_t kernel =
        mode == MODE_KERNEL && sample->address ? sample->address : first_of(chain.kernel);
    uint64_t user = mode == MODE_USER && sample->address ? sample->address : first_of(chain.user);
    if (kernel)
        add_kernel_frames(chains, sampler, kernel, chain.kernel);
    else if (!sample->address &&
             (mode == MODE_KERNEL || sampler->kind == MEASURE_TRACEPOINT || !user))
        add_cut(chains, sampler->kind == MEASURE_OFF_CPU ? &cut_no_wait_stack : &cut_no_address);
    const struct cut *cut = add_user_frames(chains, sampler, sample, user, chain.user);
    if (!cut && chain.is_deferred)
        cut = &cut_by_deferral;
    else if (!cut && (chain.kernel.size + chain.user.size) / 8 == sampler->longest_chain)
        cut = &cut_by_limit;
    if (cut)
        add_cut(chains, cut);
}
