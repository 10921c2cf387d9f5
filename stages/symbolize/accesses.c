#include "stages/symbolize/accesses.h"

static struct address_set *set_of(struct accesses *accesses, const char *identity) {
    struct table_entry *entry = table_at(&accesses->by_image, table_key(identity), 0);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct address_set));
    return entry->pointer;
}

void accesses_take(struct accesses *accesses, const struct spe_instruction_record *instruction) {
    if (instruction->loads || instruction->stores)
        address_set_add(set_of(accesses, instruction->image), instruction->address,
                        span_end(instruction->address, 1));
}

const struct address_set *accesses_of(struct accesses *accesses, const char *identity) {
    struct address_set *set = set_of(accesses, identity);
    address_set_join(set);
    return set;
}

void accesses_free(struct accesses *accesses) {
    for (struct table_entry *entry = NULL; (entry = table_next(&accesses->by_image, entry));)
        vec_free((struct address_set *)entry->pointer);
    table_free_pointers(&accesses->by_image);
}
