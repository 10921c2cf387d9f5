#include "stages/decode/unwind/prologue.h"

#include "pipeline/base/memory.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"

/* A callee saves x19 to x30, by the procedure call standard AAPCS64. */
enum { FIRST_SAVED = 19, SAVED_COUNT = REGISTER_SP - FIRST_SAVED, MOST_WORDS = 1 << 14 };

/* Encodings are from the Arm Architecture Reference Manual, DDI 0487. */
static const struct a64_encoding LOAD_STORE_PAIR = {0x3a000000, 0x28000000};
static const struct a64_encoding LOAD_STORE_UNSIGNED_OFFSET = {0x3b000000, 0x39000000};
static const struct a64_encoding LOAD_STORE_IMM9 = {0x3b200000, 0x38000000};
static const struct a64_encoding LDP_X29_X30 = {0xfe407c1f, 0xa840781d};
static const struct a64_encoding DATA_PROCESSING_IMMEDIATE = {0x1c000000, 0x10000000};
static const struct a64_encoding DATA_PROCESSING_REGISTER = {0x0e000000, 0x0a000000};
static const struct a64_encoding ADD_SUB_IMMEDIATE_64 = {0xbf800000, 0x91000000};
static const struct a64_encoding ADD_SUB_EXTENDED_REGISTER = {0x3fe00000, 0x0b200000};
static const struct a64_encoding ADD_SUB_SP_SP_XM = {0xbfe0ffff, 0x8b2063ff};
static const struct a64_encoding ADDVL_ADDPL = {0xffa0f800, 0x04205000};
static const struct a64_encoding AND_IMMEDIATE = {0x7f800000, 0x12000000};
static const struct a64_encoding MOVZ_64_UNSHIFTED = {0xffe00000, 0xd2800000};
static const struct a64_encoding MRS = {0xfff00000, 0xd5300000};

/* Of loads and stores. V marks SIMD and floating-point registers; an OPC of 0 is a store. */
static const struct a64_field V = {26, 1}, SIZE = {30, 2}, OPC = {22, 2};
static const struct a64_field IMM9 = {12, 9}, INDEXING = {10, 2};
static const struct a64_field PAIR_OPC = {30, 2}, PAIR_IS_64 = {31, 1}, PAIR_L = {22, 1};
static const struct a64_field IMM7 = {15, 7}, PAIR_INDEXING = {23, 2};
enum { SIZE_64 = 3, POST_INDEXED = 1, WRITES_BACK = 1 << 0 /* pre- and post-indexed */ };
/* Of ADD and SUB, and of MOVZ. */
static const struct a64_field IS_SUB = {30, 1}, SH = {22, 1}, IMM16 = {5, 16};

/* The state on one way through a function. Positions on the stack are offsets from the SP that the
 * function was entered with. */
struct walker {
    uint64_t word;   /* the number of the next instruction to run */
    int64_t sp;      /* valid unless `sp_is_lost` */
    int64_t fp;      /* valid if `fp_is_own` */
    bool sp_is_lost; /* SP moved by an amount that is known only at run time */
    bool fp_is_own;  /* FP was set from SP in this function, and not overwritten since */
    bool is_settled; /* a call was made, and since then SP has not moved and nothing was restored */
    /* A large frame's size goes through a register: 1 more than its number, or 0 for none. */
    unsigned constant_register;
    int64_t constant;           /* valid if there is a `constant_register` */
    uint32_t changed;           /* a bit for each register that no longer has its first value */
    int64_t slots[SAVED_COUNT]; /* where each first value is stored; 0 if it is not */
};

struct walkers {
    struct walker *items;
    size_t count, capacity;
};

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
    if (a64_is(word, LOAD_STORE_PAIR)) {
        unsigned size =
            a64_get(word, V) ? 4U << a64_get(word, PAIR_OPC) : 4U << a64_get(word, PAIR_IS_64);
        return (struct access){a64_get_signed(word, IMM7) * size,
                               a64_get(word, PAIR_L),
                               true,
                               a64_get(word, PAIR_IS_64),
                               a64_get(word, PAIR_INDEXING) & WRITES_BACK,
                               a64_get(word, PAIR_INDEXING) == POST_INDEXED};
    }
    struct access access = {.is_load = a64_get(word, OPC) != 0};
    if (a64_is(word, LOAD_STORE_UNSIGNED_OFFSET)) {
        access.offset = 8 * (int64_t)a64_get(word, A64_IMM12);
        access.is_wide = a64_get(word, SIZE) == SIZE_64;
    } else if (a64_is(word, LOAD_STORE_IMM9)) {
        access.offset = a64_get_signed(word, IMM9);
        access.is_wide = a64_get(word, SIZE) == SIZE_64;
        access.writes_back = a64_get(word, INDEXING) & WRITES_BACK;
        access.is_post_indexed = a64_get(word, INDEXING) == POST_INDEXED;
    }
    return access;
}

static void run_access(struct walker *walker, uint32_t word) {
    struct access access = read_access(word);
    unsigned base = a64_get(word, A64_RN);
    bool on_stack =
        base == REGISTER_SP ? !walker->sp_is_lost : base == REGISTER_FP && walker->fp_is_own;
    int64_t slot = (base == REGISTER_SP ? walker->sp : walker->fp) +
                   (access.is_post_indexed ? 0 : access.offset);
    /* Taking the frame record back shows where SP is, whatever moved it. */
    if (!on_stack && base == REGISTER_SP && walker->fp_is_own && a64_is(word, LDP_X29_X30)) {
        walker->sp += walker->fp - slot;
        walker->sp_is_lost = false;
        slot = walker->fp;
        on_stack = true;
    }
    on_stack &= access.is_wide;
    if (!a64_get(word, V)) {
        transfer(walker, a64_get(word, A64_RT), access.is_load, on_stack ? slot : 0);
        if (access.is_pair)
            transfer(walker, a64_get(word, A64_RT2), access.is_load, on_stack ? slot + 8 : 0);
    }
    if (access.writes_back && base == REGISTER_SP)
        walker->sp += access.offset;
}

/* ADD and SUB with an immediate, which MOV to and from SP are too. */
static void run_addition(struct walker *walker, uint32_t word) {
    unsigned to = a64_get(word, A64_RD), from = a64_get(word, A64_RN);
    int64_t amount = (int64_t)a64_get(word, A64_IMM12) << A64_IMM12.width * a64_get(word, SH);
    int64_t sum = (from == REGISTER_SP ? walker->sp : walker->fp) +
                  (a64_get(word, IS_SUB) ? -amount : amount);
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
    bool is_extended_sum = a64_is(word, ADD_SUB_EXTENDED_REGISTER),
         is_masking = a64_is(word, AND_IMMEDIATE), adds_vectors = a64_is(word, ADDVL_ADDPL);
    return a64_get(word, A64_RD) == REGISTER_SP && (is_extended_sum || is_masking || adds_vectors);
}

static void move_sp(struct walker *walker, uint32_t word) {
    bool by_constant =
        a64_is(word, ADD_SUB_SP_SP_XM) && a64_get(word, A64_RM) + 1 == walker->constant_register;
    if (by_constant)
        walker->sp += a64_get(word, IS_SUB) ? -walker->constant : walker->constant;
    walker->sp_is_lost |= !by_constant;
    walker->is_settled = false;
}

static void run_straight(struct walker *walker, uint32_t word) {
    bool computes =
             a64_is(word, DATA_PROCESSING_IMMEDIATE) || a64_is(word, DATA_PROCESSING_REGISTER),
         reads_system_register = a64_is(word, MRS);
    if (a64_is(word, ADD_SUB_IMMEDIATE_64))
        run_addition(walker, word);
    else if (a64_is(word, A64_LOADS_AND_STORES))
        run_access(walker, word);
    else if (sets_sp(word))
        move_sp(walker, word);
    else if (computes || reads_system_register)
        overwrite(walker, a64_get(word, A64_RD));
    if (a64_is(word, MOVZ_64_UNSHIFTED)) {
        walker->constant_register = a64_get(word, A64_RD) + 1;
        walker->constant = a64_get(word, IMM16);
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
                .value = (int32_t)slot, .how = slot ? RECOVER_OFFSET : RECOVER_UNDEFINED};
    }
    state->has_row &= state->row.rules[REGISTER_LR].how != RECOVER_UNDEFINED;
}

struct search {
    struct bytes code;
    uint64_t goal;                /* the number of an instruction */
    uint8_t seen[MOST_WORDS / 8]; /* a bit for each instruction that a way has run */
    /* A call may never return, and then what follows it has another frame: so those ways wait. */
    struct walkers ways, ways_after_calls;
    struct walker at_table_jump; /* valid if `has_table_jump`: the one with the largest frame */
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
