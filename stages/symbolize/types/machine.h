/* Runs one function's instructions on what is known of their operands. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_MACHINE_H
#define TRACEMILL_SYMBOLIZE_TYPES_MACHINE_H

#include "stages/symbolize/types/locals.h"
#include "stages/symbolize/types/transfer.h"
#include "stages/symbolize/types/values.h"

/* A slot is a word of the frame to which a pointer was spilled. */
enum { MOST_SLOTS = 48, MOST_LEARNED = 16 };

struct machine {
    const struct locals *locals;
    struct value values[REGISTERS + MOST_SLOTS];
    uint64_t slot_offsets[MOST_SLOTS];
    size_t slot_count, slot_limit;
    /* From the stack pointer at the entry, once the frame is set up. */
    uint64_t stack_pointer, frame_pointer;
    struct table frame_variables; /* an offset, the two above → the claims on it, owned */
    /* Pointers, each with the origin of the number that it is. Origins last for one block. */
    struct value learned[MOST_LEARNED];
    size_t learned_count;

    uint64_t address; /* of the instruction */
    uint32_t written; /* a bit for each register that it set */
};

/* Register 31 reads as 0, and takes no value. */
struct value machine_get(struct machine *machine, unsigned number);
void machine_set(struct machine *machine, unsigned number, struct value value);
/* Here it is the stack pointer. */
struct value machine_get_or_sp(struct machine *machine, unsigned number);
void machine_set_or_sp(struct machine *machine, unsigned number, struct value value);

/* The address that a load or store would use now. */
struct value machine_address(struct machine *machine, const struct transfer *transfer);
void machine_transfer(struct machine *machine, const struct transfer *transfer);
/* Turns the address of a variable, global or in the frame, into a pointer to its type. Any other
 * value stays as it is. */
struct value machine_typed(struct machine *machine, struct value value);
/* Where a pointer leads for the load or store at hand: in its type, or in a structure around it. */
struct field_place machine_field(const struct machine *machine, struct value pointer, uint64_t size,
                                 bool wants_path);
/* A variable has shown that a register, of which nothing was known, is that pointer. So are its
 * copies, and so it is from the start if the same instructions are run again. */
void machine_learn(struct machine *machine, struct value unknown, struct value pointer);
/* `is_loop` says that `right` came by a branch backwards. */
struct value machine_join(struct machine *machine, struct value left, struct value right,
                          bool is_loop);

#endif
