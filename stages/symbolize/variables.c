#include "stages/symbolize/variables.h"

#include "pipeline/base/intern.h"

#include "pipeline/image/names.h"

void variables_write(const struct subject *subject, const struct data_objects *objects,
                     struct writer *out) {
    vec_each (object, objects)
        if (object->name && address_set_meets(&subject->touched_data, object->address, object->end))
            writer_emit(out, variable, subject->identity, object->address,
                        object->end - object->address,
                        object->is_symbol ? name_demangle(intern(object->name)) : object->name,
                        object->is_symbol);
}
