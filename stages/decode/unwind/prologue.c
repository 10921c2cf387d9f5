#include "stages/decode/unwind/prologue.h"

#include "pipeline/base/memory.h"
#include "pipeline/image/a64.h"

enum { FIRST_SAVED = 19, SAVED_COUNT = REGISTER_SP - FIRST_SAVED, MOST_WORDS = 1 << 14 };

#define POP_FRAME_RECORD 0xa840781dU /* ldp x29, x30 */

/* Positions on the stack are offsets from the SP that the function was entered with. */
struct walker {
    uint64_t word;
    int64_t sp, fp;
    bool sp_is_lost, fp_is_own, is_settled;
    unsigned constant_register; /* a large frame's size goes through one; 1 more than its number */
    int64_t constant;
    uint32_t changed;           /* a bit for each register that no longer has its first value */
    int64_t slots[SAVED_COUNT]; /* where each first value is stored; 0 if it is not */
};

struct walkers {
    struct walker *items;
    size_t count, capacity;
};

static unsigned bits(uint32_t word, unsigned low, unsigned count) {
    return word >> low & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned low, unsigned count) {
    return (int64_t)bits(word, low, count) - ((int64_t)bits(word, low + count - 1, 1) << count);
}

static void overwrite(struct walker *walker, unsigned number) {
    walker->changed |= 1U << number;
    walker->fp_is_own &= number != REGISTER_FP;
    if (walker->constant_register == number + 1)
        walker->constant_register = 0;
}

/* `slot` is 0 for memory that is not known to be the stack. */
static void transfer(struct walker *walker, unsigned number, bool is_load, int64_t slot) {
    if (is_load)
        overwrite(walker, number);
    if (number < FIRST_SAVED || number == REGISTER_SP)
        return;
    int64_t *saved = &walker->slots[number - FIRST_SAVED];
    if (is_load && slot && slot == *saved) {
        *saved = 0;
        walker->changed &= ~(1U << number);
        walker->is_settled = false;
    } else if (!is_load && slot < 0 && !(walker->changed >> number & 1)) {
        *saved = slot;
    }
}

struct access {
    int64_t offset;
    bool is_load, is_pair, is_wide, writes_back, is_post_indexed;
};

static struct access read_access(uint32_t word) {
    if ((word & 0x3a000000) == 0x28000000) {
        unsigned size = bits(word, 26, 1) ? 4U << bits(word, 30, 2) : 4U << bits(word, 31, 1);
        return (struct access){signed_bits(word, 15, 7) * size,
                               bits(word, 22, 1),
                               true,
                               bits(word, 31, 1),
                               bits(word, 23, 1),
                               bits(word, 23, 2) == 1};
    }
    struct access access = {.is_load = bits(word, 22, 2) != 0};
    if ((word & 0x3b000000) == 0x39000000) {
        access.offset = 8 * (int64_t)bits(word, 10, 12);
        access.is_wide = bits(word, 30, 2) == 3;
    } else if ((word & 0x3b200000) == 0x38000000) {
        access.offset = signed_bits(word, 12, 9);
        access.is_wide = bits(word, 30, 2) == 3;
        access.writes_back = bits(word, 10, 1);
        access.is_post_indexed = bits(word, 10, 2) == 1;
    }
    return access;
}

static void run_access(struct walker *walker, uint32_t word) {
    struct access access = read_access(word);
    unsigned base = bits(word, 5, 5);
    bool on_stack =
        base == REGISTER_SP ? !walker->sp_is_lost : base == REGISTER_FP && walker->fp_is_own;
    int64_t slot = (base == REGISTER_SP ? walker->sp : walker->fp) +
                   (access.is_post_indexed ? 0 : access.offset);
    /* Taking the frame record back shows where SP is, whatever moved it. */
    if (!on_stack && base == REGISTER_SP && walker->fp_is_own &&
        (word & 0xfe407c1f) == POP_FRAME_RECORD) {
        walker->sp += walker->fp - slot;
        walker->sp_is_lost = false;
        slot = walker->fp;
        on_stack = true;
    }
    on_stack &= access.is_wide;
    if (!bits(word, 26, 1)) {
        transfer(walker, bits(word, 0, 5), access.is_load, on_stack ? slot : 0);
        if (access.is_pair)
            transfer(walker, bits(word, 10, 5), access.is_load, on_stack ? slot + 8 : 0);
    }
    if (access.writes_back && base == REGISTER_SP)
        walker->sp += access.offset;
}

/* ADD and SUB with an immediate, which MOV to and from SP are too. */
static void run_addition(struct walker *walker, uint32_t word) {
    unsigned to = bits(word, 0, 5), from = bits(word, 5, 5);
    int64_t amount = (int64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);
    int64_t sum =
        (from == REGISTER_SP ? walker->sp : walker->fp) + (bits(word, 30, 1) ? -amount : amount);
    bool is_known =
        from == REGISTER_SP ? !walker->sp_is_lost : from == REGISTER_FP && walker->fp_is_own;
    overwrite(walker, to);
    if (to == REGISTER_SP) {
        walker->is_settled = false;
        walker->sp = sum;
        walker->sp_is_lost = !is_known;
    } else if (to == REGISTER_FP) {
        walker->fp = sum;
        walker->fp_is_own = is_known;
    }
}

static bool sets_sp(uint32_t word) {
    bool is_extended_sum = (word & 0x3fe00000) == 0x0b200000,
         is_masking = (word & 0x7f800000) == 0x12000000,
         adds_vectors = (word & 0xffa0f800) == 0x04205000;
    return bits(word, 0, 5) == REGISTER_SP && (is_extended_sum || is_masking || adds_vectors);
}

static void move_sp(struct walker *walker, uint32_t word) {
    bool by_constant =
        (word & 0xbfe0ffff) == 0x8b2063ff && bits(word, 16, 5) + 1 == walker->constant_register;
    if (by_constant)
        walker->sp += bits(word, 30, 1) ? -walker->constant : walker->constant;
    walker->sp_is_lost |= !by_constant;
    walker->is_settled = false;
}

static void run_straight(struct walker *walker, uint32_t word) {
    bool computes = (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000,
         reads_system_register = (word & 0xfff00000) == 0xd5300000;
    if ((word & 0xbf800000) == 0x91000000)
        run_addition(walker, word);
    else if ((word & 0x0a000000) == 0x08000000)
        run_access(walker, word);
    else if (sets_sp(word))
        move_sp(walker, word);
    else if (computes || reads_system_register)
        overwrite(walker, bits(word, 0, 5));
    if ((word & 0xffe00000) == 0xd2800000) { /* MOVZ */
        walker->constant_register = bits(word, 0, 5) + 1;
        walker->constant = bits(word, 5, 16);
    }
}

static uint32_t word_at(struct bytes code, uint64_t word) {
    return load_u32(code.data + word * A64_WIDTH);
}

static bool is_about_to_set_fp(struct bytes code, struct walker walker) {
    for (; walker.word < code.size / A64_WIDTH && !walker.fp_is_own; walker.word++) {
        if (a64_classify(word_at(code, walker.word)).flow != A64_STRAIGHT)
            return false;
        run_straight(&walker, word_at(code, walker.word));
    }
    return walker.fp_is_own;
}

/* Another way may lead here through a call, so a register that is stored is not trusted. */
static void describe(struct bytes code, const struct walker *walker, struct frame_state *state) {
    bool is_at_call = a64_classify(word_at(code, walker->word)).is_call;
    bool has_link = !walker->slots[REGISTER_LR - FIRST_SAVED] || is_about_to_set_fp(code, *walker);
    *state = (struct frame_state){
        .hides_caller = has_link && !(walker->changed & (1U << REGISTER_LR | 1U << REGISTER_FP)),
        .is_changing = !walker->is_settled && !is_at_call,
        .has_row = !walker->sp_is_lost || walker->fp_is_own,
        .row = {walker->sp_is_lost ? REGISTER_FP : REGISTER_SP,
                (uint64_t) - (walker->sp_is_lost ? walker->fp : walker->sp),
                .return_register = REGISTER_LR}};
    for (unsigned number = FIRST_SAVED; number < REGISTER_SP; number++) {
        int64_t slot = walker->slots[number - FIRST_SAVED];
        if (slot || walker->changed >> number & 1 || (number == REGISTER_LR && is_at_call))
            state->row.rules[number] = (struct register_rule){
                .value = (int32_t)slot, .how = slot ? RECOVER_AT_OFFSET : RECOVER_NEVER};
    }
    state->has_row &= state->row.rules[REGISTER_LR].how != RECOVER_NEVER;
}

struct search {
    struct bytes code;
    uint64_t goal;
    uint8_t seen[MOST_WORDS / 8];
    /* A call may never return, and then what follows it has another frame: so those ways wait. */
    struct walkers ways, ways_after_calls;
    struct walker at_table_jump;
    bool has_table_jump;
};

/* Follows one way as far as it is new. True if it reaches the goal. */
static bool walk(struct search *search, struct walker *walker) {
    for (; walker->word < search->code.size / A64_WIDTH; walker->word++) {
        if (walker->word == search->goal)
            return true;
        uint8_t *seen = &search->seen[walker->word / 8], bit = (uint8_t)(1U << walker->word % 8);
        if (*seen & bit)
            return false;
        *seen |= bit;
        uint32_t word = word_at(search->code, walker->word);
        struct a64_instruction instruction = a64_classify(word);
        if (instruction.is_call) {
            overwrite(walker, REGISTER_LR);
            walker->is_settled = true;
            walker->word++;
            vec_push(&search->ways_after_calls, *walker);
            return false;
        }
        if (instruction.flow == A64_DIRECT) {
            vec_push(&search->ways, *walker);
            vec_last(&search->ways)->word += (uint64_t)(instruction.displacement / A64_WIDTH);
        } else if (instruction.flow != A64_INDIRECT) {
            run_straight(walker, word);
            continue;
        } else if (!instruction.is_return &&
                   (!search->has_table_jump || walker->sp < search->at_table_jump.sp)) {
            search->at_table_jump = *walker;
            search->has_table_jump = true;
        }
        if (!instruction.is_conditional)
            return false;
    }
    return false;
}

static bool reach(struct search *search, struct walker *walker) {
    while (!walk(search, walker)) {
        struct walkers *next = search->ways.count ? &search->ways : &search->ways_after_calls;
        if (!next->count)
            return false;
        *walker = next->items[--next->count];
    }
    return true;
}

static bool ends_flow(struct bytes code, uint64_t word) {
    struct a64_instruction instruction = a64_classify(word_at(code, word));
    return (instruction.flow == A64_DIRECT || instruction.flow == A64_INDIRECT) &&
           !instruction.is_conditional && !instruction.is_call;
}

/* The cases of a switch are reached through a table: any code that nothing else leads to. */
static bool reach_by_table(struct search *search, struct walker *walker) {
    for (uint64_t word = 1; search->has_table_jump && word < search->code.size / A64_WIDTH;
         word++) {
        *walker = search->at_table_jump;
        walker->word = word;
        if (ends_flow(search->code, word - 1) && reach(search, walker))
            return true;
    }
    return false;
}

bool prologue_follow(struct bytes code, uint64_t offset, struct frame_state *state) {
    struct search search = {bytes_slice(code, 0, (uint64_t)MOST_WORDS * A64_WIDTH),
                            offset / A64_WIDTH};
    struct walker walker = {0};
    bool is_reached = reach(&search, &walker) || reach_by_table(&search, &walker);
    if (is_reached)
        describe(search.code, &walker, state);
    vec_free(&search.ways);
    vec_free(&search.ways_after_calls);
    return is_reached;
}
