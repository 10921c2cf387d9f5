#include "stages/symbolize/types/flow.h"

#include "pipeline/image/a64_encoding.h"
#include "stages/symbolize/types/execute.h"

enum { MOST_INSTRUCTIONS = 1 << 17, MOST_SWEEPS = 100, MOST_PAINTED = 1 << 25 };
/* The claims on registers are numbered. */
enum { NO_CLAIM, DISPUTED, FIRST_CLAIM, MOST_CLAIMS = UINT16_MAX };

enum mark { STARTS = 1, ENTERED = 2, WANTED = 4 };

#define NOWHERE SIZE_MAX

static const struct a64_encoding CBZ = {0xff000000, 0xb4000000}, CBNZ = {0xff000000, 0xb5000000};

/* Instructions are numbered through all the spans of the function. */
struct piece_of_code {
    uint64_t start, end;
    size_t first;
    const struct code_part *part;
};

struct block {
    uint64_t first, end, address;
    const struct code_part *part;
    struct value *values;        /* at its start; NULL until it is reached */
    bool is_entered;             /* by a direct branch, or from the instruction before */
    struct block *next, *target; /* each may be NULL */
    bool is_needed;              /* some path from it leads to a sampled access */
    bool is_sampled, is_pending, is_settled;
    bool learns; /* something that would have been of use earlier in it */
};

struct flow {
    struct machine machine;
    size_t width; /* of the values that are in use */
    VEC(struct piece_of_code) pieces;
    size_t count;
    uint8_t *marks; /* enum mark, by instruction */
    VEC(struct block) blocks;
    struct block switches; /* what holds at all indirect jumps */
    VEC(struct value) claims;
    uint16_t (*claimed)[REGISTERS]; /* by instruction */
};

static void find_pieces(struct flow *flow, const struct locals *locals) {
    struct address_set spans = {0};
    for (size_t i = 0; i < locals->code.count; i++) {
        struct address_span span = locals->spans.items[locals->code.first + i];
        if (span.start < span.end)
            address_set_add(&spans, span.start, span.end);
    }
    address_set_join(&spans);
    vec_each (span, &spans) {
        const struct code_part *part = code_part_at(locals->reader->typing->code, span->start);
        uint64_t count = part ? (min_u64(span->end, part->end) - span->start) / A64_WIDTH : 0;
        if (!count || span->start % A64_WIDTH || flow->count + count > MOST_INSTRUCTIONS)
            continue;
        vec_push(&flow->pieces, (struct piece_of_code){span->start, span->start + count * A64_WIDTH,
                                                       flow->count, part});
        flow->count += count;
    }
    vec_free(&spans);
}

static const struct piece_of_code *piece_at(const struct flow *flow, uint64_t address) {
    size_t rank = vec_rank(&flow->pieces, start, address);
    return flow->pieces.count && rank && address < flow->pieces.items[rank - 1].end
               ? &flow->pieces.items[rank - 1]
               : NULL;
}

static size_t number_of(const struct flow *flow, uint64_t address) {
    const struct piece_of_code *piece = piece_at(flow, address);
    return piece ? piece->first + (address - piece->start) / A64_WIDTH : NOWHERE;
}

static struct block *block_at(const struct flow *flow, uint64_t address) {
    size_t rank = vec_rank(&flow->blocks, address, address);
    return rank && flow->blocks.items[rank - 1].address == address ? &flow->blocks.items[rank - 1]
                                                                   : NULL;
}

static bool is_jump(struct a64_instruction branch) {
    return (branch.flow == A64_DIRECT || branch.flow == A64_INDIRECT) && !branch.is_call;
}

static struct a64_instruction classify(uint32_t word) {
    return a64_may_branch(word) ? a64_classify(word) : (struct a64_instruction){A64_STRAIGHT};
}

/* Notes the words of the frame that general registers are stored to. The pairs that a prologue
 * saves hold nothing that is known. */
static void note_spill(struct table *slots, uint32_t word) {
    struct transfer store;
    if (!a64_is(word, A64_LOADS_AND_STORES) || !a64_is_based_on_stack(word) ||
        !transfer_decode(word, &store) || store.size != sizeof(uint64_t) ||
        transfer_saves_pair(&store))
        return;
    for (unsigned i = 0; i < store.count; i++)
        if (store.stored[i] != NO_REGISTER)
            table_at(slots, store.base, store.offset + i * store.size);
}

static void find_blocks(struct flow *flow, size_t entry) {
    uint8_t *marks = flow->marks = memory_zeroed(flow->count + 1, 1);
    struct table slots = {0};
    marks[entry] = STARTS | ENTERED;
    vec_each (piece, &flow->pieces) {
        size_t number = piece->first;
        marks[number] |= STARTS;
        for (uint64_t at = piece->start; at < piece->end; at += A64_WIDTH, number++) {
            uint32_t word = code_word(piece->part, at);
            struct a64_instruction branch = classify(word);
            note_spill(&slots, word);
            if (!is_jump(branch))
                continue;
            size_t target = number_of(flow, at + (uint64_t)branch.displacement);
            if (branch.flow == A64_DIRECT && target != NOWHERE)
                marks[target] = STARTS | ENTERED;
            marks[number + 1] |= branch.is_conditional ? STARTS | ENTERED : STARTS;
        }
    }
    vec_each (piece, &flow->pieces) {
        size_t number = piece->first;
        for (uint64_t at = piece->start; at < piece->end; at += A64_WIDTH, number++) {
            if (marks[number] == STARTS && code_word(piece->part, at) == A64_NOP) { /* padding */
                marks[number + 1] |= STARTS;
                continue;
            }
            if (marks[number])
                vec_push(&flow->blocks, (struct block){number, number, at, piece->part,
                                                       .is_entered = marks[number] & ENTERED});
            vec_last(&flow->blocks)->end++;
        }
    }
    flow->machine.slot_limit = min_u64(slots.count, MOST_SLOTS);
    table_free(&slots);
    flow->width = REGISTERS + flow->machine.slot_limit;
}

static uint64_t last_address(const struct block *block) {
    return block->address + (block->end - block->first - 1) * A64_WIDTH;
}

static void mark_wanted(struct flow *flow, const struct piece_of_code *piece) {
    const struct address_set *wanted = &flow->machine.locals->reader->typing->wanted;
    size_t rank = vec_rank(wanted, start, piece->start);
    for (size_t i = rank - !!rank; i < wanted->count && wanted->items[i].start < piece->end; i++)
        for (uint64_t at = max_u64(wanted->items[i].start, piece->start);
             at < min_u64(wanted->items[i].end, piece->end); at++)
            if (at % A64_WIDTH == 0)
                flow->marks[piece->first + (at - piece->start) / A64_WIDTH] |= WANTED;
}

static void link_block(struct flow *flow, struct block *block) {
    enum { IP0 = 16, IP1 = 17 }; /* for tail calls */
    uint64_t address = last_address(block);
    uint32_t word = code_word(block->part, address);
    struct a64_instruction branch = classify(word);
    unsigned target = a64_get(word, A64_RN);
    if (!is_jump(branch) || branch.is_conditional)
        block->next = block_at(flow, address + A64_WIDTH);
    if (is_jump(branch) && branch.flow == A64_DIRECT)
        block->target = block_at(flow, address + (uint64_t)branch.displacement);
    else if (is_jump(branch) && !branch.is_return && target != IP0 && target != IP1)
        block->target = &flow->switches;
    for (size_t number = block->first; number < block->end; number++)
        block->is_sampled |= flow->marks[number] & WANTED;
    block->is_needed = block->is_sampled;
}

static bool is_needed(const struct block *block) {
    return block && block->is_needed;
}

/* An indirect jump may lead wherever nothing else does. */
static void link_blocks(struct flow *flow) {
    vec_each (piece, &flow->pieces)
        mark_wanted(flow, piece);
    vec_each (block, &flow->blocks)
        link_block(flow, block);
    bool has_grown = true;
    for (unsigned sweep = 0; has_grown; sweep++) {
        has_grown = false;
        for (size_t i = flow->blocks.count; i--;) {
            struct block *block = &flow->blocks.items[i];
            bool leads_on =
                is_needed(block->next) || is_needed(block->target) || sweep == MOST_SWEEPS;
            has_grown |= leads_on && !block->is_needed;
            block->is_needed |= leads_on;
            has_grown |= block->is_needed && !block->is_entered && !flow->switches.is_needed;
            flow->switches.is_needed |= block->is_needed && !block->is_entered;
        }
    }
}

/* Two variables in one register are one address. The outer type says more. */
static uint16_t stronger(const struct flow *flow, uint16_t old, uint16_t new) {
    if (old == NO_CLAIM || old == DISPUTED)
        return old ? old : new;
    struct value left = flow->claims.items[old], right = flow->claims.items[new];
    if (value_implies(left, right))
        return old;
    if (value_implies(right, left))
        return new;
    if (type_equals(left.type, right.type)) /* the start of an array, and its end */
        return !left.offset ? old : !right.offset ? new : DISPUTED;
    bool is_struct = left.type->kind == TYPE_STRUCT;
    return is_struct == (right.type->kind == TYPE_STRUCT) ? (is_struct ? DISPUTED : old)
           : is_struct                                    ? old
                                                          : new;
}

static void paint_claims(struct flow *flow, const struct locals *locals) {
    struct table numbers = {0};
    uint64_t painted = 0;
    flow->claimed = memory_zeroed(flow->count, sizeof *flow->claimed);
    vec_reserve(&flow->claims, FIRST_CLAIM);
    flow->claims.count = FIRST_CLAIM;
    vec_each (claim, &locals->in_registers) {
        struct table_entry *entry = table_at(&numbers, table_key(claim->type), claim->offset);
        if (!entry->number && flow->claims.count < MOST_CLAIMS) {
            entry->number = flow->claims.count;
            vec_push(&flow->claims,
                     (struct value){claim->type, -claim->offset, .kind = VALUE_POINTER});
        }
        uint16_t new = (uint16_t)entry->number, last_old = NO_CLAIM, last_result = new;
        for (size_t i = 0; new &&i < claim->where.count && ++painted < MOST_PAINTED; i++) {
            struct address_span span = locals->spans.items[claim->where.first + i];
            const struct piece_of_code *piece = piece_at(flow, span.start);
            size_t number = number_of(flow, span.start);
            for (uint64_t at = span.start; piece && at < min_u64(span.end, piece->end);
                 at += A64_WIDTH, painted++) {
                uint16_t *cell = &flow->claimed[number++][claim->base];
                if (*cell != last_old)
                    last_result = stronger(flow, last_old = *cell, new);
                *cell = last_result;
            }
        }
    }
    table_free(&numbers);
}

/* gcc also says that a null pointer is wherever there is a 0, and that a pointer to the first of
 * several variables is the address from which it reaches them all. */
static void take_claim(struct machine *machine, unsigned number, struct value claim) {
    struct value *value = &machine->values[number];
    if (value_is_constant(*value) && !value->is_stale)
        return;
    struct value typed = machine_typed(machine, *value);
    if (value->kind == VALUE_FRAME && number == FRAME_POINTER)
        return;
    if (typed.kind != VALUE_POINTER) {
        machine_learn(machine, *value, claim);
        *value = claim;
    } else if (!value_implies(typed, claim)) {
        /* If it has moved on by whole elements, it is in an array. */
        typed.stride = type_size(typed.type);
        typed.is_either = false;
        bool is_in_array =
            typed.stride &&
            (claim.type->kind == TYPE_STRUCT || type_equals(typed.type, claim.type)) &&
            value_implies(typed, claim);
        *value = is_in_array ? typed : claim;
    }
    value->is_stale = false;
}

static void take_claims(struct flow *flow, size_t number, bool is_first) {
    const uint16_t *now = flow->claimed[number], *before = flow->claimed[number - !is_first];
    uint32_t written = is_first ? UINT32_MAX : flow->machine.written;
    if (memcmp(now, before, sizeof *flow->claimed) != 0)
        for (unsigned i = 0; i < STACK_POINTER; i++)
            written |= (uint32_t)(now[i] != before[i]) << i;
    for (; written; written &= written - 1) {
        unsigned i = (unsigned)__builtin_ctz(written);
        if (now[i] >= FIRST_CLAIM)
            take_claim(&flow->machine, i, flow->claims.items[now[i]]);
    }
}

/* Nothing is known of it, whatever else comes. */
static bool is_past_joining(const struct value *value) {
    return value->stride == 1 && value->kind == VALUE_NUMBER && !value->offset &&
           !value->is_either && !value->is_stale;
}

static void reach(struct flow *flow, struct block *block, const struct value *values,
                  bool is_loop) {
    if (!block || !block->is_needed || block->is_settled)
        return;
    if (!block->values) {
        block->values = memory_copy(values, flow->width * sizeof *values);
        block->is_pending = true;
        return;
    }
    for (size_t i = 0; i < flow->width; i++) {
        if (is_past_joining(&block->values[i]) || value_is_same(&block->values[i], &values[i]))
            continue;
        struct value joined = machine_join(&flow->machine, block->values[i], values[i], is_loop);
        block->is_pending |= !value_is_same(&block->values[i], &joined);
        block->values[i] = joined;
    }
}

/* `visit` may be NULL. Returns the last word. */
static uint32_t run(struct flow *flow, const struct block *block, flow_visitor *visit) {
    struct machine *machine = &flow->machine;
    uint32_t word = 0;
    memcpy(machine->values, block->values, flow->width * sizeof *machine->values);
    for (size_t number = block->first; number < block->end; number++) {
        machine->address = block->address + (number - block->first) * A64_WIDTH;
        word = code_word(block->part, machine->address);
        take_claims(flow, number, number == block->first);
        if (visit && flow->marks[number] & WANTED)
            visit(machine, word);
        execute(machine, word);
    }
    return word;
}

/* Whether the word is that one of CBZ and CBNZ, on a null pointer. The other way is then closed for
 * now: what a load through the pointer gave would spoil a loop that walks a list. */
static bool tests_null(const struct machine *machine, uint32_t word, struct a64_encoding test) {
    return a64_is(word, test) && value_is_null(machine->values[a64_get(word, A64_RT)]);
}

/* A loop's pointer starts as a copy of one that no variable may tell of. */
static void learn_from(struct flow *flow, const struct block *next) {
    const uint16_t *claimed = flow->claimed[next->first];
    for (unsigned i = 0; i < STACK_POINTER; i++)
        if (claimed[i] >= FIRST_CLAIM)
            machine_learn(&flow->machine, flow->machine.values[i], flow->claims.items[claimed[i]]);
}

static void run_on(struct flow *flow, struct block *block) {
    struct machine *machine = &flow->machine;
    block->is_pending = false;
    uint32_t word = run(flow, block, NULL);
    block->learns = machine->learned_count;
    const struct block *only = block->next && block->target ? NULL
                               : block->next                ? block->next
                                                            : block->target;
    if (only && only != &flow->switches)
        learn_from(flow, only);
    machine->learned_count = 0;
    for (size_t i = 0; i < flow->width; i++)
        machine->values[i].origin = 0;
    if (!tests_null(machine, word, CBZ))
        reach(flow, block->next, machine->values, false);
    if (block->target && !tests_null(machine, word, CBNZ))
        reach(flow, block->target, machine->values, block->target->address <= machine->address);
}

/* False if it did not come to rest. */
static bool settle(struct flow *flow) {
    for (unsigned sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        bool has_run = false;
        vec_each (block, &flow->blocks) {
            has_run |= block->is_pending;
            if (block->is_pending)
                run_on(flow, block);
        }
        if (!has_run)
            return true;
        vec_each (block, &flow->blocks)
            if (flow->switches.is_pending && !block->is_entered)
                reach(flow, block, flow->switches.values, false);
        flow->switches.is_pending = false;
    }
    return false;
}

static void start_from(struct flow *flow, struct block *block, bool is_entry) {
    struct value values[COUNT_OF(flow->machine.values)];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = value_unknown(UNNAMED_NO_VARIABLE);
    values[STACK_POINTER] =
        (struct value){.offset = is_entry ? 0 : flow->machine.stack_pointer, .kind = VALUE_FRAME};
    if (!is_entry && flow->machine.frame_pointer)
        values[FRAME_POINTER] =
            (struct value){.offset = flow->machine.frame_pointer, .kind = VALUE_FRAME};
    reach(flow, block, values, false);
}

static void visit_all(struct flow *flow, flow_visitor *visit, uint64_t entry) {
    start_from(flow, block_at(flow, entry), true);
    bool is_sound = settle(flow);
    /* Exceptions lead to the rest. What is not known there must not spoil the usual paths. */
    vec_each (block, &flow->blocks)
        block->is_settled = block->values;
    vec_each (block, &flow->blocks)
        if (block->is_needed && !block->is_entered && !block->values)
            start_from(flow, block, false);
    is_sound &= settle(flow);
    vec_each (block, &flow->blocks) {
        if (!block->is_sampled)
            continue;
        if (!is_sound || !block->values) { /* then only its own claims count */
            free(block->values);
            *block = (struct block){block->first, block->end,        block->address,
                                    block->part,  .is_needed = true, .learns = true};
            start_from(flow, block, block->address == entry);
        }
        if (block->learns)
            run(flow, block, NULL);
        run(flow, block, visit);
        flow->machine.learned_count = 0;
    }
}

void flow_follow(const struct locals *locals, flow_visitor *visit) {
    struct flow flow = {{locals}};
    uint64_t entry = locals->code.count ? locals->spans.items[locals->code.first].start : 0;
    find_pieces(&flow, locals);
    if (number_of(&flow, entry) != NOWHERE) {
        find_blocks(&flow, number_of(&flow, entry));
        link_blocks(&flow);
        paint_claims(&flow, locals);
        visit_all(&flow, visit, entry);
    }
    vec_each (block, &flow.blocks)
        free(block->values);
    free(flow.switches.values);
    free(flow.claimed);
    free(flow.marks);
    vec_free(&flow.blocks);
    vec_free(&flow.pieces);
    vec_free(&flow.claims);
    table_free_pointers(&flow.machine.frame_variables);
}
