/* Call frame information: the unwind tables in .eh_frame and .debug_frame. The files are not
 * trusted. Reading them here keeps libdwarf, and its two different interfaces, out of decode.
 */
#ifndef TRACEMILL_IMAGE_CFI_H
#define TRACEMILL_IMAGE_CFI_H

#include "pipeline/image/debug_section.h"

/* A Common Information Entry: what the FDEs of a table share. */
struct cfi_cie {
    uint64_t code_alignment_factor, data_alignment_factor, return_register;
    uint8_t pointer_encoding; /* DW_EH_PE_* */
    bool has_augmentation;
    struct bytes program; /* initial_instructions */
};

/* A Frame Description Entry: the call frame instructions of one function. */
struct cfi_entry {
    uint64_t start, end;
    size_t cie; /* an index into `cies` */
    struct bytes program;
};

/* A zeroed one is empty. It points into its images. */
struct cfi {
    VEC(struct cfi_cie) cies;
    VEC(struct cfi_entry) entries; /* by their start */
    struct debug_section debug_frame;
};

/* Reads as far as the table makes sense. */
void cfi_read_eh_frame(struct cfi *cfi, const struct image *image);
void cfi_read_debug_frame(struct cfi *cfi, const struct image *image);
void cfi_free(struct cfi *cfi);

/* NULL if no entry holds the address. */
const struct cfi_entry *cfi_entry_at(const struct cfi *cfi, uint64_t address);

/* Signed LEB128, in two's complement. */
static inline uint64_t cursor_signed_varint(struct cursor *cursor) {
    size_t left = cursor->left;
    uint64_t value = cursor_varint(cursor), bits = 7 * (left - cursor->left);
    return bits && bits < 64 && value >> (bits - 1) & 1 ? value | UINT64_MAX << bits : value;
}

#endif
