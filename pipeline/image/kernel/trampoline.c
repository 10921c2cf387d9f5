#include "pipeline/image/kernel/trampoline.h"

#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"

/* A vector table has 16 slots, and those for exceptions from EL0 are its second half. */
enum { PAGE_SIZE = 0x1000, TABLE_SIZE = 0x800, FROM_EL0 = 0x400, SLOT_SIZE = 0x80 };
enum { LONGEST_RETURN = 0x400 };

#define MSR_TPIDRRO_EL0_X30 0xd51bd07eU
#define MSR_TTBR1_EL1_X30 0xd518203eU
#define MSR_VBAR_EL1_X30 0xd518c01eU

static const struct a64_encoding MOVN = {0xff800000, 0x92800000}, MOVZ = {0xff800000, 0xd2800000},
                                 MOVK = {0xff800000, 0xf2800000};
static const struct a64_field IMM16 = {5, 16}, HW = {21, 2};

/* Only these vectors free a register and then change the kernel's page tables. */
static bool starts_with_vectors(struct bytes code) {
    struct bytes slot = bytes_slice(code, FROM_EL0, SLOT_SIZE);
    if (slot.size < SLOT_SIZE || load_u32(slot.data) != MSR_TPIDRRO_EL0_X30)
        return false;
    for (size_t at = 0; at < SLOT_SIZE; at += A64_WIDTH)
        if (load_u32(slot.data + at) == MSR_TTBR1_EL1_X30)
            return true;
    return false;
}

struct trampoline trampoline_find(const struct image *image) {
    vec_each (segment, &image->segments) {
        struct bytes code =
            bytes_slice(image->content, segment->offset, segment->executable ? segment->size : 0);
        for (uint64_t at = -segment->address % PAGE_SIZE; at < code.size; at += PAGE_SIZE) {
            uint64_t size = 0;
            while (starts_with_vectors(bytes_slice(code, at + size, TABLE_SIZE)))
                size += TABLE_SIZE;
            if (size)
                return (struct trampoline){
                    segment->address + at,
                    min_u64((size / PAGE_SIZE + 1) * PAGE_SIZE, code.size - at), size};
        }
    }
    return (struct trampoline){0};
}

void trampoline_read_alias(struct trampoline *trampoline, struct bytes code) {
    uint64_t value = 0;
    for (size_t at = 0; at + A64_WIDTH <= min_u64(code.size, LONGEST_RETURN); at += A64_WIDTH) {
        uint32_t word = load_u32(code.data + at);
        unsigned shift = IMM16.width * a64_get(word, HW);
        uint64_t part = (uint64_t)a64_get(word, IMM16) << shift;
        if (a64_is(word, MOVK)) {
            value = (value & ~((uint64_t)UINT16_MAX << shift)) | part;
        } else if (trampoline_may_hold(value) && value % TABLE_SIZE == 0) {
            /* Newer kernels state the way out itself. Older ones go on to add its offset. */
            trampoline->alias = value - (word == MSR_VBAR_EL1_X30 ? trampoline->vectors_size : 0);
            return;
        } else {
            value = a64_is(word, MOVN) ? ~part : a64_is(word, MOVZ) ? part : 0;
        }
    }
}

uint64_t trampoline_unalias(const struct trampoline *trampoline, uint64_t address, bool *is_guess) {
    uint64_t offset = address - trampoline->alias;
    *is_guess = offset >= trampoline->size;
    /* The last table is the one for a core that needs no other mitigation. */
    if (*is_guess)
        offset = address % PAGE_SIZE +
                 (trampoline->vectors_size - (address & FROM_EL0 ? 1 : 0)) / PAGE_SIZE * PAGE_SIZE;
    return offset < trampoline->size ? trampoline->address + offset : 0;
}
