/* Straight runs of code, each read once and linked to its successors. Each worker has its own. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_BLOCKS_H
#define TRACEMILL_DECODE_ETM_FLOW_BLOCKS_H

#include "pipeline/image/a64.h"
#include "stages/decode/context/modules.h"

enum { CACHE_LINE = 64 };

enum block_exit {
    EXIT_NEAR, /* a direct branch to `target`, in the same span of code */
    EXIT_FAR,  /* a direct branch out of the span */
    EXIT_INDIRECT,
    EXIT_ONWARD,    /* takes an atom, but is no branch: ISB, and on some units WFI */
    EXIT_CUT,       /* takes no atom: an exception or the end of the span came first */
    EXIT_DATA,      /* the next word is no instruction */
    EXIT_PATCHABLE, /* the next word may have been patched */
    EXIT_ABSENT,    /* there is no code here to read */
};

/* What changes how code splits into blocks, or what following their links does. */
enum block_variant {
    VARIANT_WFX_IS_P0 = 1, /* WFI and WFE take an atom */
    VARIANT_RETURN_STACK = 2,
    VARIANT_UNCHECKED = 4,
    VARIANT_LIMIT = 8,
};

struct block {
    /* Both are by outcome, 1 being taken. */
    struct block *next[2]; /* NULL until linked, and where there is more to do than count */
    uint64_t count[2];
    struct module *module;
    uint64_t address;  /* in the module */
    uint64_t target;   /* the same; valid for EXIT_NEAR and EXIT_FAR */
    uint32_t size;     /* in bytes */
    uint8_t last_size; /* of the last instruction */
    uint8_t exit;      /* enum block_exit */
    uint8_t set;       /* enum instruction_set */
    bool is_conditional : 1, is_call : 1, is_return : 1, is_exception_return : 1;
};

/* In millicycles. */
struct block_cycles {
    uint64_t each;  /* of each instruction */
    uint64_t rest;  /* more, of the last one */
    uint64_t timed; /* how many runs those are of */
};

/* A chunk is aligned to its size, so that a block leads to its cycles and needs no room for them.
 */
enum { BLOCK_CHUNK_SIZE = 1 << 16, CHUNK_BLOCKS = BLOCK_CHUNK_SIZE / sizeof(struct block) - 1 };

struct block_chunk {
    struct block blocks[CHUNK_BLOCKS];
    struct block_cycles *cycles; /* NULL until one of them is timed */
};

struct blocks {
    struct table by_address;
    struct table milestones; /* in long blocks: up to where the code has no exit */
    VEC(struct block_chunk *) chunks;
    size_t count;
};

/* The A64 block that starts at a location. */
struct block *blocks_at(struct blocks *blocks, struct location location, unsigned variant);
/* The one block that is like `model`, for a range whose bounds were worked out elsewhere. */
struct block *blocks_like(struct blocks *blocks, const struct block *model);
/* By number, from 0 to `count`. */
struct block *blocks_get(const struct blocks *blocks, size_t number);
void blocks_free(struct blocks *blocks);

/* NULL if no block near it was timed. */
const struct block_cycles *blocks_get_cycles(const struct blocks *blocks, size_t number);
uint64_t block_t32_instructions(const struct block *block);

static inline uint64_t block_instructions(const struct block *block) {
    return block->set == SET_T32 ? block_t32_instructions(block) : block->size / A64_WIDTH;
}

static inline struct block_cycles *block_cycles(struct block *block) {
    size_t number = (uintptr_t)block % BLOCK_CHUNK_SIZE / sizeof *block;
    struct block_chunk *chunk = (struct block_chunk *)(block - number);
    if (!chunk->cycles)
        chunk->cycles = memory_zeroed(CHUNK_BLOCKS, sizeof *chunk->cycles);
    return &chunk->cycles[number];
}

static inline uint64_t block_end(const struct block *block) {
    return block->address + block->size;
}

static inline uint64_t block_last(const struct block *block) {
    return block_end(block) - block->last_size;
}

static inline bool block_takes_atom(const struct block *block) {
    return block->exit <= EXIT_ONWARD;
}

#endif
