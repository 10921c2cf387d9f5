#include "stages/decode/etm/flow/blocks.h"

#include "pipeline/image/t32.h"

/* No compiler emits a million instructions without a branch, so a longer walk is in data. */
enum { MAX_BLOCK_SIZE = 4 << 20 };
/* A walk notes how far it got at each such stretch, so that no code is read over and over. */
enum { MILESTONE_SIZE = 1024 };
/* Keys keep a module's address in the low bits of a word, and the block's kind above them. */
enum { KIND_SHIFT = 56 };
/* UDF, the permanently undefined instruction, is zero but for its immediate (Arm DDI 0487). */
enum { UDF_IMMEDIATE_BITS = 16 };

struct block *blocks_get(const struct blocks *blocks, size_t number) {
    return &blocks->chunks.items[number / CHUNK_BLOCKS]->blocks[number % CHUNK_BLOCKS];
}

const struct block_cycles *blocks_get_cycles(const struct blocks *blocks, size_t number) {
    const struct block_cycles *cycles = blocks->chunks.items[number / CHUNK_BLOCKS]->cycles;
    return cycles ? &cycles[number % CHUNK_BLOCKS] : NULL;
}

uint64_t block_t32_instructions(const struct block *block) {
    struct bytes code = bytes_slice(module_code_at(block->module, block->address), 0, block->size);
    uint64_t count = 0;
    for (size_t at = 0; at + T32_HALFWORD <= code.size; count++)
        at += t32_width(load_u16(code.data + at));
    return count;
}

static struct block *add_block(struct blocks *blocks, const struct block *model) {
    if (blocks->count % CHUNK_BLOCKS == 0) {
        vec_push(&blocks->chunks, memory_aligned(BLOCK_CHUNK_SIZE, BLOCK_CHUNK_SIZE));
        (*vec_last(&blocks->chunks))->cycles = NULL;
    }
    struct block *block = blocks_get(blocks, blocks->count++);
    *block = *model;
    return block;
}

static void end_with(struct block *block, struct a64_instruction last) {
    block->last_size = A64_WIDTH;
    block->size += A64_WIDTH;
    block->is_conditional = last.is_conditional;
    block->is_call = last.is_call;
    block->is_return = last.is_return;
    block->is_exception_return = last.is_exception_return;
    block->exit = last.flow == A64_INDIRECT ? EXIT_INDIRECT : EXIT_ONWARD;
    if (last.flow == A64_DIRECT) {
        block->target = block_last(block) + (uint64_t)last.displacement;
        block->exit =
            module_is_near(block->module, block->address, block->target) ? EXIT_NEAR : EXIT_FAR;
    }
}

/* Reads on until the block has `size` bytes. True if it has found the block's exit first. */
static bool read_until(struct block *block, struct bytes code, size_t size, unsigned variant) {
    const struct address_set *doubtful = &block->module->doubtful;
    for (; block->size < size; block->size += A64_WIDTH) {
        if (block->size + A64_WIDTH > code.size) {
            block->exit = block->size ? EXIT_CUT : EXIT_ABSENT;
            return true;
        }
        if (doubtful->count && !(variant & VARIANT_UNCHECKED) &&
            address_set_has(doubtful, block_end(block))) {
            block->exit = EXIT_PATCHABLE;
            return true;
        }
        uint32_t word = load_u32(code.data + block->size);
        bool is_undefined = word >> UDF_IMMEDIATE_BITS == 0 && !(variant & VARIANT_UNCHECKED);
        if (is_undefined || block->size >= MAX_BLOCK_SIZE) {
            block->exit = EXIT_DATA;
            return true;
        }
        if (!a64_may_branch(word))
            continue;
        struct a64_instruction instruction = a64_classify(word);
        if (instruction.flow != A64_STRAIGHT &&
            (instruction.flow != A64_WAIT || variant & VARIANT_WFX_IS_P0)) {
            end_with(block, instruction);
            return true;
        }
    }
    return false;
}

static void read_block(struct blocks *blocks, struct block *block, unsigned variant) {
    struct bytes code = module_code_at(block->module, block->address);
    VEC(uint64_t) passed = {0};
    /* A milestone is where its bytes lie, which tells apart the spans that overlap. */
    uintptr_t start = (uintptr_t)code.data;
    uint64_t owner = table_key(block->module) ^ (uint64_t)variant << KIND_SHIFT;
    for (;;) {
        size_t to_next = MILESTONE_SIZE - (start + block->size) % MILESTONE_SIZE;
        if (read_until(block, code, block->size + to_next, variant))
            break;
        vec_push(&passed, start + block->size);
        const struct table_entry *known =
            table_find(&blocks->milestones, owner, *vec_last(&passed));
        if (known)
            block->size = (uint32_t)min_u64(min_u64(known->number - start, MAX_BLOCK_SIZE),
                                            code.size / A64_WIDTH * A64_WIDTH);
    }
    uint64_t reached = start + block->size - block->last_size;
    for (size_t i = 0; block->size > 2 * MILESTONE_SIZE && i < passed.count; i++) {
        struct table_entry *milestone = table_at(&blocks->milestones, owner, passed.items[i]);
        milestone->number = max_u64(milestone->number, max_u64(reached, passed.items[i]));
    }
    vec_free(&passed);
}

struct block *blocks_at(struct blocks *blocks, struct location location, unsigned variant) {
    uint64_t kind = location.is_in_file ? variant : VARIANT_LIMIT;
    struct table_entry *entry = table_at(
        &blocks->by_address, table_key(location.module) ^ kind << KIND_SHIFT, location.address);
    if (!entry->pointer) {
        struct block block = {
            .module = location.module, .address = location.address, .exit = EXIT_ABSENT};
        if (location.is_in_file)
            read_block(blocks, &block, variant);
        entry->pointer = add_block(blocks, &block);
    }
    return entry->pointer;
}

struct block *blocks_like(struct blocks *blocks, const struct block *model) {
    /* The block that stands for the start address is half of the key. */
    const struct block *start =
        blocks_at(blocks, (struct location){model->module, model->address}, 0);
    uint64_t shape = (uint64_t)model->size << 16 | (uint64_t)model->set << 8 |
                     (uint64_t)model->exit << 1 | model->is_conditional;
    struct table_entry *entry = table_at(&blocks->by_address, table_key(start), shape);
    if (!entry->pointer)
        entry->pointer = add_block(blocks, model);
    return entry->pointer;
}

void blocks_free(struct blocks *blocks) {
    vec_each (chunk, &blocks->chunks) {
        free((*chunk)->cycles);
        free(*chunk);
    }
    vec_free(&blocks->chunks);
    table_free(&blocks->by_address);
    table_free(&blocks->milestones);
}
