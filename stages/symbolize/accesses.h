/* The instructions that SPE saw load or store, by image. A zeroed one is empty. */
#ifndef TRACEMILL_SYMBOLIZE_ACCESSES_H
#define TRACEMILL_SYMBOLIZE_ACCESSES_H

#include "pipeline/base/address_set.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/record.h"

struct accesses {
    struct table by_image;
};

void accesses_take(struct accesses *accesses, const struct spe_instruction_record *instruction);
/* Call after the last record. The set lasts until accesses_free(). */
const struct address_set *accesses_of(struct accesses *accesses, const char *identity);
/* Leaves it empty. */
void accesses_free(struct accesses *accesses);

#endif
