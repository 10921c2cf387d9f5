#include "stages/symbolize/types/naming.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/names.h"
#include "stages/symbolize/types/atomics.h"
#include "stages/symbolize/types/layouts.h"
#include "stages/symbolize/types/library.h"

/* A global variable is the only name that its structure may have. */
static struct type *named_after_variable(const struct machine *machine, struct type *type,
                                         uint64_t address) {
    const struct data_object *symbol =
        data_object_at(machine->locals->reader->typing->objects, address);
    if (type->kind != TYPE_STRUCT || type->name || !symbol->is_symbol)
        return type;
    return type_or_named(type, intern_format("typeof(%s)", name_demangle(intern(symbol->name))),
                         (struct die_place){0});
}

static struct field_place find_place(struct machine *machine, struct value address, uint64_t size) {
    struct value typed = machine_typed(machine, address);
    if (typed.kind == VALUE_FRAME)
        return (struct field_place){UNNAMED_STACK};
    if (typed.kind == VALUE_ADDRESS)
        return (struct field_place){UNNAMED_CONSTANT};
    if (typed.kind != VALUE_POINTER)
        return (struct field_place){typed.reason ? typed.reason : UNNAMED_NO_VARIABLE};
    struct field_place place =
        library_look_through(machine_field(machine, typed, size, true), size);
    if (!place.reason && address.kind == VALUE_ADDRESS)
        place.type = named_after_variable(machine, place.type, address.offset);
    /* A local number or pointer is in the frame only for want of a register. */
    if (address.kind == VALUE_FRAME && typed.type->kind != TYPE_STRUCT &&
        typed.type->kind != TYPE_ARRAY)
        place.reason = UNNAMED_STACK;
    return place;
}

void naming_add_access(struct machine *machine, uint32_t word) {
    struct type_reader *reader = machine->locals->reader;
    struct data_access_record access = {reader->typing->identity, machine->address,
                                        .reason = UNNAMED_INSTRUCTION};
    struct transfer transfer;
    access.helper = atomics_callee(reader->typing, machine->address, word, &transfer);
    if (access.helper || transfer_decode(word, &transfer)) {
        struct value address = machine_address(machine, &transfer);
        struct field_place place = find_place(machine, address, transfer.size);
        access.size = transfer.size * transfer.count;
        access.is_in_frame = address.kind == VALUE_FRAME;
        access.reason = place.reason;
        if (!place.reason) {
            access.type = type_name(place.type);
            access.layout = layout_keep(place.type);
            access.field = place.path;
            access.offset = place.offset;
            access.stride = place.stride;
            access.choices = place.choices;
            access.element = place.element ? type_name(place.element) : NULL;
            access.element_field = place.element_path;
            access.element_offset = place.element_offset;
        }
    }
    profile_put(&reader->found, RECORD_DATA_ACCESS, &access);
}
