#include "stages/symbolize/types/machine.h"

#include "pipeline/base/text.h"
#include "stages/symbolize/types/containers.h"

enum { POINTER_SIZE = 8 };

static bool is_whole_unknown(struct value value) {
    return value.kind == VALUE_NUMBER && value.stride == 1 && !value.is_either && value.origin;
}

static void apply(struct value *value, struct value learned) {
    if (!is_whole_unknown(*value) || value->origin != learned.origin)
        return;
    learned.origin = 0;
    learned.is_stale = value->is_stale;
    *value = value_moved(learned, value->offset);
}

void machine_learn(struct machine *machine, struct value unknown, struct value pointer) {
    if (!is_whole_unknown(unknown))
        return;
    pointer = value_moved(pointer, -unknown.offset);
    pointer.origin = unknown.origin;
    for (size_t i = 0; i < REGISTERS + machine->slot_count; i++)
        apply(&machine->values[i], pointer);
    if (machine->learned_count < MOST_LEARNED)
        machine->learned[machine->learned_count++] = pointer;
}

struct value machine_get(struct machine *machine, unsigned number) {
    if (number == NO_REGISTER)
        return value_constant(0);
    struct value *value = &machine->values[number];
    if (value->kind == VALUE_NUMBER && value->stride && !value->origin) {
        value->origin = (uint32_t)(machine->address / A64_WIDTH * REGISTERS + number);
        for (size_t i = 0; i < machine->learned_count; i++)
            apply(value, machine->learned[i]);
    }
    struct value read = *value;
    read.is_stale = false;
    return read;
}

struct value machine_get_or_sp(struct machine *machine, unsigned number) {
    return number == STACK_POINTER ? machine->values[number] : machine_get(machine, number);
}

void machine_set_or_sp(struct machine *machine, unsigned number, struct value value) {
    machine->values[number] = value;
    machine->written |= 1U << number;
    if (value.kind != VALUE_FRAME || value.stride)
        return;
    if (number == FRAME_POINTER)
        machine->frame_pointer = value.offset;
    if (number == STACK_POINTER && (int64_t)value.offset < (int64_t)machine->stack_pointer)
        machine->stack_pointer = value.offset;
}

void machine_set(struct machine *machine, unsigned number, struct value value) {
    if (number != NO_REGISTER)
        machine_set_or_sp(machine, number, value);
}

static struct value shifted(struct value value, unsigned shift) {
    return shift ? value_product(value, value_constant(1ULL << shift)) : value;
}

struct value machine_address(struct machine *machine, const struct transfer *transfer) {
    if (transfer->is_literal)
        return (struct value){.offset = machine->address + transfer->offset, .kind = VALUE_ADDRESS};
    struct value address =
        value_moved(machine_get_or_sp(machine, transfer->base), transfer->offset);
    if (transfer->vector_stride)
        return value_sum(address, (struct value){.stride = transfer->vector_stride});
    return value_sum(address, shifted(machine_get(machine, transfer->index), transfer->shift));
}

static uint64_t start_in_frame(const struct machine *machine, const struct claim *claim) {
    return claim->offset + (claim->base == STACK_POINTER   ? machine->stack_pointer
                            : claim->base == FRAME_POINTER ? machine->frame_pointer
                                                           : 0);
}

static int compare_larger_first(const void *left, const void *right) {
    const struct claim *a = *(const struct claim *const *)left,
                       *b = *(const struct claim *const *)right;
    int order = compare_u64(b->size, a->size);
    return order ? order : compare_u64(table_key(a), table_key(b));
}

/* A list that ends in NULL. */
static const struct claim **claims_over(struct machine *machine, uint64_t offset) {
    struct table_entry *known =
        table_at(&machine->frame_variables, offset,
                 table_hash(machine->stack_pointer, machine->frame_pointer));
    if (known->pointer)
        return known->pointer;
    VEC(const struct claim *) over = {0};
    vec_each (claim, &machine->locals->in_frame)
        if (offset - start_in_frame(machine, claim) < claim->size)
            vec_push(&over, claim);
    vec_sort(&over, compare_larger_first);
    vec_push(&over, NULL);
    return known->pointer = over.items;
}

/* The largest that holds the offset, since a pointer to one of its members is a claim too. */
static const struct claim *frame_variable(struct machine *machine, uint64_t offset) {
    const struct claim **claim = claims_over(machine, offset);
    while (*claim && !locals_spans_hold(machine->locals, (*claim)->where, machine->address))
        claim++;
    return *claim;
}

static bool can_be_indexed(struct type *type, uint64_t stride) {
    return type && (type->kind == TYPE_ARRAY || stride < type_size(type));
}

static struct value typed_at(struct machine *machine, struct value value) {
    uint64_t start = 0;
    struct type *type = NULL;
    if (value.kind == VALUE_ADDRESS) {
        type = locals_global(machine->locals, value.offset, &start);
    } else {
        const struct claim *claim = frame_variable(machine, value.offset);
        type = claim ? claim->type : NULL;
        start = claim ? start_in_frame(machine, claim) : 0;
    }
    if (!can_be_indexed(type, value_reach(value).stride))
        return value;
    return (struct value){type, value.offset - start, value.stride, .kind = VALUE_POINTER,
                          .is_either = value.is_either};
}

struct value machine_typed(struct machine *machine, struct value value) {
    if (value.kind != VALUE_ADDRESS && value.kind != VALUE_FRAME)
        return value;
    struct value typed = typed_at(machine, value);
    if (typed.kind != VALUE_POINTER && value.stride && !value.is_either) /* as `table[count - 1]` */
        typed = typed_at(machine, value_moved(value, value_reach(value).stride));
    return typed.kind == VALUE_POINTER ? typed : value;
}

static bool is_in_one_variable(const struct machine *machine, struct value left,
                               struct value right) {
    const struct data_objects *objects = machine->locals->reader->typing->objects;
    return data_object_at(objects, left.offset) == data_object_at(objects, right.offset);
}

struct value machine_join(struct machine *machine, struct value left, struct value right,
                          bool is_loop) {
    enum { LONGEST_STEP = 1024 };
    bool is_step = is_loop && right.offset - left.offset + LONGEST_STEP <= 2 * LONGEST_STEP;
    bool is_apart = left.kind == VALUE_ADDRESS && right.kind == VALUE_ADDRESS && !is_step &&
                    !is_in_one_variable(machine, left, right);
    if (!is_apart &&
        (left.kind == right.kind || left.kind == VALUE_NUMBER || right.kind == VALUE_NUMBER))
        return value_join(left, right);
    if (left.is_stale != right.is_stale)
        return left.is_stale ? right : left;
    left = machine_typed(machine, left);
    right = machine_typed(machine, right);
    return left.kind == VALUE_POINTER && right.kind == VALUE_POINTER
               ? value_join(left, right)
               : value_unknown(UNNAMED_PATHS_DIFFER);
}

static struct value *find_slot(struct machine *machine, uint64_t offset) {
    for (size_t i = 0; i < machine->slot_count; i++)
        if (machine->slot_offsets[i] == offset)
            return &machine->values[REGISTERS + i];
    return NULL;
}

static void store_in_frame(struct machine *machine, const struct transfer *transfer,
                           uint64_t offset, struct value value) {
    uint64_t size = transfer->size;
    for (size_t i = 0; i < machine->slot_count; i++)
        if (machine->slot_offsets[i] - offset < size ||
            offset - machine->slot_offsets[i] < POINTER_SIZE)
            machine->values[REGISTERS + i] = value_unknown(UNNAMED_NO_VARIABLE);
    /* A constant would be stale as soon as a callee had the slot's address. */
    if (size != POINTER_SIZE || value_is_constant(value) ||
        (value.kind == VALUE_NUMBER && transfer_saves_pair(transfer)))
        return;
    if (!find_slot(machine, offset) && machine->slot_count < machine->slot_limit)
        machine->slot_offsets[machine->slot_count++] = offset;
    struct value *slot = find_slot(machine, offset);
    if (slot)
        *slot = value;
}

struct field_place machine_field(const struct machine *machine, struct value pointer, uint64_t size,
                                 bool wants_path) {
    struct field_place place = fields_find(pointer.type, value_reach(pointer), size, wants_path);
    if (place.reason != UNNAMED_OUTSIDE &&
        (place.reason != UNNAMED_INDEX || pointer.offset < type_size(pointer.type)))
        return place;
    pointer = container_around(machine->locals, machine->address, pointer);
    return fields_find(pointer.type, value_reach(pointer), size, wants_path);
}

static struct value load_field(struct machine *machine, struct value address) {
    address = machine_typed(machine, address);
    if (address.kind != VALUE_POINTER)
        return value_unknown(address.kind == VALUE_NUMBER ? address.reason : UNNAMED_NO_VARIABLE);
    struct field_place place = machine_field(machine, address, POINTER_SIZE, false);
    return place.reason ? value_unknown(place.reason)
           : place.leaf ? value_of_type(place.leaf)
                        : value_unknown(UNNAMED_UNTYPED);
}

static struct value load(struct machine *machine, struct value address) {
    const struct typing *typing = machine->locals->reader->typing;
    if (address.kind == VALUE_FRAME && !address.stride) {
        const struct value *slot = find_slot(machine, address.offset);
        struct value declared = load_field(machine, address);
        bool says_more = slot && (declared.kind == VALUE_NUMBER ||
                                  (slot->kind == VALUE_POINTER && value_implies(*slot, declared)));
        return says_more ? *slot : declared;
    }
    if (address.kind != VALUE_ADDRESS)
        return load_field(machine, address);
    const struct table_entry *entry = table_find(&typing->got, address.offset, 0);
    if (entry && !address.stride)
        return (struct value){.offset = entry->number, .kind = VALUE_ADDRESS};
    const char *name =
        typing->is_kernel ? data_object_at(typing->objects, address.offset)->name : NULL;
    if (name && string_equals(name, "__per_cpu_offset"))
        return (struct value){.kind = VALUE_PER_CPU};
    return load_field(machine, address);
}

/* What is stored in a pointer has its type, as what malloc() has returned. */
static void learn_from_store(struct machine *machine, struct value address, unsigned number) {
    struct value stored = machine_get(machine, number);
    if (!is_whole_unknown(stored) || address.kind == VALUE_NUMBER)
        return;
    address = machine_typed(machine, address);
    struct field_place place =
        address.kind == VALUE_POINTER
            ? fields_find(address.type, value_reach(address), POINTER_SIZE, false)
            : (struct field_place){0};
    struct value declared = value_of_type(place.is_in_union ? NULL : place.leaf);
    if (declared.kind == VALUE_POINTER)
        machine_learn(machine, stored, declared);
}

void machine_transfer(struct machine *machine, const struct transfer *transfer) {
    struct value address = machine_address(machine, transfer);
    struct value step = value_moved(machine_get(machine, transfer->step_register), transfer->step);
    for (unsigned i = 0; i < transfer->count; i++) {
        if (transfer->size == POINTER_SIZE && transfer->stored[i] != NO_REGISTER &&
            !transfer_saves_pair(transfer))
            learn_from_store(machine, address, transfer->stored[i]);
        if (transfer->writes_memory && address.kind == VALUE_FRAME && !address.stride)
            store_in_frame(machine, transfer, address.offset,
                           machine_get(machine, transfer->stored[i]));
        if (transfer->loaded[i] != NO_REGISTER)
            machine_set(machine, transfer->loaded[i],
                        transfer->size == POINTER_SIZE ? load(machine, address)
                                                       : value_unknown(UNNAMED_UNTYPED));
        address.offset += transfer->size;
    }
    machine_set(machine, transfer->status, value_unknown(UNNAMED_UNTYPED));
    if (step.offset || step.stride)
        machine_set_or_sp(machine, transfer->base,
                          value_sum(machine->values[transfer->base], step));
}
