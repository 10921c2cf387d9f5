/* The executable parts of an image, with what is known of each word. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_CODE_H
#define TRACEMILL_SYMBOLIZE_ELF_CODE_H

#include "pipeline/image/a64.h"
#include "pipeline/image/image.h"

enum word_mark {
    WORD_DATA = 1,   /* a literal pool or a table */
    WORD_TARGET = 2, /* of a direct branch */
    WORD_ENTRY = 4,  /* of a call, or the start of an unwind entry */
    WORD_CONDITIONAL = 8,
    WORD_NO_FALL_THROUGH = 16,
};

struct code_part {
    uint64_t start, end;
    const uint8_t *bytes;
    uint8_t *marks; /* enum word_mark, for each word */
};

struct code {
    VEC(struct code_part) parts; /* in order, and apart */
    bool is_a64;                 /* if not, no word has a mark */
};

/* The bytes are borrowed from `image`. */
void code_read(struct code *code, const struct image *image, const struct symbols *symbols,
               bool is_a64);
void code_free(struct code *code);
/* NULL if there is no code at that address. */
const struct code_part *code_part_at(const struct code *code, uint64_t address);

static inline uint8_t code_marks(const struct code_part *part, uint64_t address) {
    return part->marks[(address - part->start) / A64_WIDTH];
}

/* Zero for the cut word at the end of a part. */
static inline uint32_t code_word(const struct code_part *part, uint64_t address) {
    return part->end - address < A64_WIDTH ? 0 : load_u32(part->bytes + (address - part->start));
}

#endif
