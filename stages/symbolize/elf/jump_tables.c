/* Both compilers check the index, load a distance from the table, and add it to a label:
 *
 *     cmp  w0, #LAST          adrp x1, TABLE                  adr x2, LABEL
 *     b.hi DEFAULT            add  x1, x1, :lo12:TABLE        add x2, x2, w0, sxtb #2
 *                             ldrb w0, [x1, w0, uxtw]         br  x2
 *
 * The steps may be far apart, so each value is followed back along every path to its use. */
#include "stages/symbolize/elf/jump_tables.h"

#include "pipeline/image/a64_encoding.h"
#include "stages/symbolize/elf/effects.h"

static const struct a64_encoding BR = {0xfffffc1f, 0xd61f0000},
                                 ADR_OR_ADRP = {0x1f000000, 0x10000000},
                                 ADD_IMMEDIATE = {0xffc00000, 0x91000000},
                                 ADD_EXTENDED = {0xffe00000, 0x8b200000},
                                 ADD_LSL = {0xffe00000, 0x8b000000}, MOV = {0x7fe0ffe0, 0x2a0003e0},
                                 LOAD_INDEXED = {0x3f200c00, 0x38200800},
                                 SUBS_IMMEDIATE = {0x7fc00000, 0x71000000},
                                 B_COND = {0xff000010, 0x54000000},
                                 LDR_FROM_STACK = {0xffc003e0, 0xf94003e0},
                                 STR_TO_STACK = {0xffc003e0, 0xf90003e0};
static const struct a64_field SIZE = {30, 2}, OPC = {22, 2}, IS_SCALED = {12, 1}, COND = {0, 4},
                              IMM3 = {10, 3}, IMM6 = {10, 6}, EXTEND_SIZE = {13, 2},
                              EXTEND_IS_SIGNED = {15, 1};

#define UNKNOWN UINT64_MAX

enum { COND_CS = 2, COND_CC = 3, COND_HI = 8, COND_LS = 9 };
enum { OPC_LOAD = 1, OPC_LOAD_SIGNED = 2 };
enum { ZERO_REGISTER = 31, FIRST_SLOT = 32 }; /* a place is a register, or a word of the stack */
enum { MAX_CHECK_DISTANCE = 32, MAX_CHECK_STEPS = 1000, MAX_COPIES = 4 };

/* Between instructions, which are numbered from the function's first. */
struct jump {
    uint64_t to, from;
};

struct flow {
    const struct function_code *function;
    size_t count;
    VEC(struct jump) jumps; /* the direct ones, by target */
    uint32_t *visits, visit;
    VEC(size_t) pending;
};

static uint64_t address_of(const struct flow *flow, size_t at) {
    return flow->function->start + at * A64_WIDTH;
}

static uint32_t word_at(const struct flow *flow, size_t at) {
    return code_word(flow->function->part, address_of(flow, at));
}

static void find_jumps(struct flow *flow) {
    for (size_t at = 0; at < flow->count; at++) {
        struct a64_instruction branch = a64_classify(word_at(flow, at));
        uint64_t to = at + (uint64_t)(branch.displacement / A64_WIDTH);
        if (branch.flow == A64_DIRECT && !branch.is_call && to < flow->count)
            vec_push(&flow->jumps, (struct jump){to, at});
    }
    vec_sort(&flow->jumps, compare_leading_u64);
    flow->visits = memory_zeroed(flow->count, sizeof *flow->visits);
}

static uint8_t marks_at(const struct flow *flow, size_t at) {
    return code_marks(flow->function->part, address_of(flow, at));
}

/* Not from the padding after a jump. */
static bool is_fallen_into(const struct flow *flow, size_t at) {
    while (at && word_at(flow, at - 1) == A64_NOP && !(marks_at(flow, at - 1) & WORD_TARGET))
        at--;
    return at && !(marks_at(flow, at - 1) & (WORD_NO_FALL_THROUGH | WORD_DATA));
}

/* Gives the instructions that lead straight to `at`, one for each `*cursor` from 0. */
static bool next_before(const struct flow *flow, size_t at, size_t *cursor, size_t *before) {
    if (!(*cursor)++) {
        *before = at - 1;
        if (is_fallen_into(flow, at))
            return true;
        ++*cursor;
    }
    size_t index = (at ? vec_rank(&flow->jumps, to, at - 1) : 0) + *cursor - 2;
    if (index >= flow->jumps.count || flow->jumps.items[index].to != at)
        return false;
    *before = flow->jumps.items[index].from;
    return true;
}

struct writers {
    size_t *items;
    size_t count, capacity;
};

/* The instructions whose value of a register reaches `use`. A path that starts at another case
 * of a table ends nowhere, and is left out: a compiler makes all paths agree. */
static struct writers find_writers(struct flow *flow, size_t use, unsigned number) {
    struct writers writers = {0};
    flow->visit++;
    vec_push(&flow->pending, use);
    while (flow->pending.count) {
        size_t at = flow->pending.items[--flow->pending.count];
        for (size_t cursor = 0, before; next_before(flow, at, &cursor, &before);) {
            if (flow->visits[before] == flow->visit)
                continue;
            flow->visits[before] = flow->visit;
            if (effects_may_write(word_at(flow, before), number))
                vec_push(&writers, before);
            else
                vec_push(&flow->pending, before);
        }
    }
    return writers;
}

static bool find_only_writer(struct flow *flow, size_t use, unsigned number, size_t *writer) {
    struct writers writers = find_writers(flow, use, number);
    bool is_one = writers.count == 1;
    *writer = is_one ? writers.items[0] : 0;
    vec_free(&writers);
    return is_one;
}

/* The address that a register holds at `use`; UNKNOWN unless it is always the same. */
static uint64_t find_address(struct flow *flow, size_t use, unsigned number, unsigned copies) {
    if (copies > MAX_COPIES || number == ZERO_REGISTER)
        return UNKNOWN;
    struct writers writers = find_writers(flow, use, number);
    uint64_t common = UNKNOWN;
    vec_each (writer, &writers) {
        uint32_t word = word_at(flow, *writer);
        uint64_t value = UNKNOWN;
        if (a64_is(word, ADR_OR_ADRP)) {
            value = a64_pc_relative_address(word, address_of(flow, *writer));
        } else if (a64_is(word, MOV) && a64_get(word, A64_SF)) {
            value = find_address(flow, *writer, a64_get(word, A64_RM), copies + 1);
        } else if (a64_is(word, ADD_IMMEDIATE)) {
            value = find_address(flow, *writer, a64_get(word, A64_RN), copies + 1);
            value += value != UNKNOWN ? a64_get(word, A64_IMM12) : 0;
        }
        common = writer == writers.items || value == common ? value : UNKNOWN;
        if (common == UNKNOWN)
            break;
    }
    vec_free(&writers);
    return common;
}

/* What is known on one path back from the load. */
struct check {
    unsigned index; /* its place */
    enum { SEEKING_BRANCH, SEEKING_COMPARE, SEEKING_COPY } stage;
    unsigned compared; /* its place */
    uint64_t entries;  /* if the two turn out to be one value */
    unsigned distance;
};

/* Moves a place to where its value was before `word`. False if `word` makes the value. */
static bool trace_back(uint32_t word, unsigned *place) {
    unsigned slot = FIRST_SLOT + a64_get(word, A64_IMM12);
    if (*place >= FIRST_SLOT) {
        if (a64_is(word, STR_TO_STACK) && slot == *place)
            *place = a64_get(word, A64_RT);
        return a64_is(word, STR_TO_STACK) || !effects_may_store(word);
    }
    if (!effects_may_write(word, *place))
        return true;
    *place = a64_is(word, MOV) ? a64_get(word, A64_RM) : slot;
    return a64_is(word, MOV) || a64_is(word, LDR_FROM_STACK);
}

/* False if the index cannot be followed through the instruction. */
static bool step_back(struct check *check, uint32_t word, bool was_taken) {
    unsigned condition = a64_get(word, COND);
    if (!trace_back(word, &check->index) || a64_classify(word).is_call)
        return false;
    if (check->stage == SEEKING_COPY)
        return trace_back(word, &check->compared);
    if (check->stage == SEEKING_COMPARE && effects_may_set_flags(word)) {
        check->stage = SEEKING_COPY;
        check->compared = a64_get(word, A64_RN);
        check->entries += a64_get(word, A64_IMM12);
        return a64_is(word, SUBS_IMMEDIATE);
    }
    bool includes_limit = condition == (was_taken ? COND_LS : COND_HI);
    if (check->stage == SEEKING_BRANCH && a64_is(word, B_COND) &&
        (includes_limit || condition == (was_taken ? COND_CC : COND_CS))) {
        check->stage = SEEKING_COMPARE;
        check->entries = includes_limit;
    }
    return true;
}

/* Raises `*entries` to what each path to `at` allows. False if one does not check the index. */
static bool count_entries(const struct flow *flow, size_t at, struct check known, uint64_t *entries,
                          unsigned *steps) {
    if (known.stage == SEEKING_COPY && known.index == known.compared) {
        *entries = max_u64(*entries, known.entries);
        return true;
    }
    if (!at || ++known.distance > MAX_CHECK_DISTANCE || ++*steps > MAX_CHECK_STEPS)
        return false;
    bool has_path = false;
    for (size_t cursor = 0, before; next_before(flow, at, &cursor, &before);) {
        struct check check = known;
        uint32_t word = word_at(flow, before);
        if (!step_back(&check, word, before != at - 1) ||
            !count_entries(flow, before, check, entries, steps))
            return false;
        has_path = true;
    }
    return has_path;
}

struct jump_table {
    uint64_t address, entries, label;
    size_t branch;
    unsigned entry_size, shift;
    bool is_signed;
};

/* From the load of an entry, and the addition that makes a target of it. */
static bool read_form(uint32_t load, uint32_t add, struct jump_table *table) {
    unsigned size = a64_get(load, SIZE), opc = a64_get(load, OPC);
    bool is_extended = a64_is(add, ADD_EXTENDED);
    table->entry_size = 1U << size;
    table->shift = a64_get(add, is_extended ? IMM3 : IMM6);
    table->is_signed = is_extended ? a64_get(add, EXTEND_IS_SIGNED) : opc == OPC_LOAD_SIGNED;
    return a64_is(load, LOAD_INDEXED) && table->entry_size <= sizeof(uint32_t) &&
           (opc == OPC_LOAD || opc == OPC_LOAD_SIGNED) && (!size || a64_get(load, IS_SCALED)) &&
           (!is_extended || a64_get(add, EXTEND_SIZE) == size);
}

static bool find_table(struct flow *flow, size_t branch, struct jump_table *table) {
    size_t add_at, load_at;
    if (!find_only_writer(flow, branch, a64_get(word_at(flow, branch), A64_RN), &add_at))
        return false;
    uint32_t add = word_at(flow, add_at);
    if (!(a64_is(add, ADD_EXTENDED) || a64_is(add, ADD_LSL)) ||
        !find_only_writer(flow, add_at, a64_get(add, A64_RM), &load_at))
        return false;
    uint32_t load = word_at(flow, load_at);
    *table = (struct jump_table){.branch = branch};
    if (!read_form(load, add, table))
        return false;
    table->address = find_address(flow, load_at, a64_get(load, A64_RN), 0);
    table->label = find_address(flow, add_at, a64_get(add, A64_RN), 0);
    unsigned steps = 0;
    if (!count_entries(flow, load_at, (struct check){a64_get(load, A64_RM)}, &table->entries,
                       &steps))
        table->entries = 0;
    return table->address != UNKNOWN && table->label != UNKNOWN;
}

static uint64_t target_of(const struct jump_table *table, const uint8_t *entry) {
    uint64_t distance = 0, sign = table->is_signed ? 1ULL << (8 * table->entry_size - 1) : 0;
    for (unsigned i = 0; i < table->entry_size; i++)
        distance |= (uint64_t)entry[i] << 8 * i;
    return table->label + (((distance ^ sign) - sign) << table->shift);
}

static void write_targets(const char *identity, const struct flow *flow,
                          const struct jump_table *table, struct writer *out) {
    const struct function_code *function = flow->function;
    struct bytes entries = image_bytes_at(function->image, table->address);
    VEC(uint64_t) targets = {0};
    /* clang puts the cases that cannot happen just after the function. */
    bool is_sound = entries.size / table->entry_size >= table->entries;
    for (uint64_t i = 0; is_sound && i < table->entries; i++) {
        uint64_t target = target_of(table, entries.data + i * table->entry_size);
        is_sound = target >= function->start && target <= function->end && !(target % A64_WIDTH);
        if (target != function->end)
            vec_push(&targets, target);
    }
    vec_sort(&targets, compare_leading_u64);
    for (size_t i = 0; is_sound && i < targets.count; i++)
        if (!i || targets.items[i] != targets.items[i - 1])
            writer_emit(out, jump_target, identity, address_of(flow, table->branch),
                        targets.items[i]);
    vec_free(&targets);
}

void jump_tables_write(const char *identity, const struct function_code *function,
                       struct writer *out) {
    struct flow flow = {function, (function->end - function->start) / A64_WIDTH};
    VEC(struct jump_table) tables = {0};
    for (size_t at = 0; at < flow.count; at++) {
        struct jump_table table;
        if (!(marks_at(&flow, at) & WORD_NO_FALL_THROUGH) || !a64_is(word_at(&flow, at), BR))
            continue;
        if (!flow.visits)
            find_jumps(&flow);
        if (find_table(&flow, at, &table))
            vec_push(&tables, table);
    }
    vec_sort(&tables, compare_leading_u64);
    vec_each (table, &tables) {
        /* If it would run into the next table, the check was the program's own, and wider. */
        size_t before_end =
            vec_rank(&tables, address, table->address + table->entries * table->entry_size - 1);
        if (table->entries && before_end && tables.items[before_end - 1].address == table->address)
            write_targets(identity, &flow, table, out);
    }
    vec_free(&tables);
    vec_free(&flow.jumps);
    vec_free(&flow.pending);
    free(flow.visits);
}
