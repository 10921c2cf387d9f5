#include "stages/aggregate/coverage/stretches.h"

#include "pipeline/analysis/lookup.h"
#include "pipeline/image/a64.h"

/* A word that ran is traced code, whatever the filter and the symbols say. */
void stretches_find(struct stretches *stretches, const struct function_record *function,
                    uint64_t end, const struct spans *ran, const struct address_set *traced) {
    bool all_traced = address_set_covers(traced, function->address, end);
    size_t words = min_u64(function->code.size, end - function->address) / A64_WIDTH;
    struct stretch *last = NULL;
    stretches->count = 0;
    for (uint64_t address = function->address; words--; address += A64_WIDTH) {
        uint64_t count = ran->count ? spans_count_at(ran, address) : 0;
        bool is_traced = count || all_traced || address_set_has(traced, address);
        if (!count && lookup_is_filler(function, address)) {
            last = NULL;
        } else if (last && last->executed == count && last->total == is_traced) {
            last->instructions++;
        } else {
            vec_push(stretches, (struct stretch){function->image, address, 1, A64_WIDTH, count,
                                                 count > 0, is_traced, !is_traced});
            last = vec_last(stretches);
        }
    }
}

struct facts stretches_as_facts(const struct stretches *stretches) {
    static const struct field fields[] = {
        FACT_KEY(struct stretch, image),        FACT_KEY(struct stretch, address),
        FACT_KEY(struct stretch, instructions), FACT_KEY(struct stretch, width),
        FACT_SUM(struct stretch, executed),     FACT_SUM(struct stretch, hit),
        FACT_SUM(struct stretch, total),        FACT_SUM(struct stretch, not_traced),
    };
    static const struct record_layout layout = {"stretch", fields, COUNT_OF(fields),
                                                sizeof(struct stretch)};
    return (struct facts){&layout, stretches->items, stretches->count};
}
