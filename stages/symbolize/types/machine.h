/* Runs one function's instructions on what is known of their operands. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_MACHINE_H
#define TRACEMILL_SYMBOLIZE_TYPES_MACHINE_H

#include "stages/symbolize/types/locals.h"
#include "stages/symbolize/types/transfer.h"
#include "stages/symbolize/types/values.h"

/* A slot is a word of the frame to which a pointer was spilled. */
enum { MOST_SLOTS = 48 };

struct machine {
    const struct locals *locals;
    struct value values[REGISTERS + MOST_SLOTS];
    uint64_t slot_offsets[MOST_SLOTS];
    size_t slot_count, slot_limit;
    /* From the stack pointer at the entry, once the frame is set up. */
    uint64_t stack_pointer, frame_pointer;
    struct table frame_variables; /* an instruction, an offset → the claim on it */

    uint64_t address; /* of the instruction */
    uint32_t written; /* a bit for each register that it set */
};

/* Register 31 reads as 0 and takes no value; use `values` for the stack pointer. */
struct value machine_get(struct machine *machine, unsigned number);
/* Here it is the stack pointer. */
void machine_set_or_sp(struct machine *machine, unsigned number, struct value value);
void machine_set(struct machine *machine, unsigned number, struct value value);

/* The address that a load or store would use now. */
struct value machine_address(struct machine *machine, const struct transfer *transfer);
void machine_transfer(struct machine *machine, const struct transfer *transfer);
/* Turns the address of a variable, global or in the frame, into a pointer to its type. Any other
 * value stays as it is. */
struct value machine_typed(struct machine *machine, struct value value);
/* `is_loop` says that `right` came by a branch backwards. */
struct value machine_join(struct machine *machine, struct value left, struct value right,
                          bool is_loop);

#endif
