#include "stages/extract/perf/spe_header.h"

#define MAGIC_CPU 0x1010101010101010ULL

enum { VERSION_1_SIZE = 16, FIXED_WORDS = 4, PACKET_INSTRUCTION_ADDRESS = 0xb0 };

void spe_header_read(struct spe_header *header, struct cursor words) {
    header->is_present = true;
    if (words.left <= VERSION_1_SIZE) {
        table_at(&header->pmu_types, cursor_u64(&words), 0);
        return;
    }
    cursor_u64(&words);
    uint64_t fixed_words = min_u64(cursor_u64(&words), UINT16_MAX);
    table_at(&header->pmu_types, cursor_u64(&words), 0);
    uint64_t cpus = cursor_u64(&words);
    cursor_take(&words, 8 * (max_u64(fixed_words, FIXED_WORDS) - FIXED_WORDS));
    for (; cpus && cursor_u64(&words) == MAGIC_CPU; cpus--) {
        struct spe_unit_record unit = {.cpu = cursor_u64(&words)};
        struct cursor parameters =
            cursor_over(cursor_take(&words, 8 * min_u64(cursor_u64(&words), UINT16_MAX)));
        unit.midr = cursor_u64(&parameters);
        table_at(&header->pmu_types, cursor_u64(&parameters), 0);
        unit.minimum_interval = cursor_u64(&parameters);
        vec_push(&header->units, unit);
    }
}

bool spe_header_has_pmu(const struct spe_header *header, uint32_t type) {
    return type && table_find(&header->pmu_types, type, 0);
}

void spe_header_write(const struct spe_header *header, const char *cpu_id, struct writer *out) {
    vec_each (unit, &header->units)
        writer_emit(out, spe_unit, unit->cpu, unit->midr, unit->minimum_interval,
                    header->is_on_other_clock);
    if (header->is_present && !header->units.count)
        writer_emit(out, spe_unit, NO_ID, cpu_id ? strtoull(cpu_id, NULL, 16) : 0,
                    .is_on_other_clock = header->is_on_other_clock);
}

void spe_header_free(struct spe_header *header) {
    table_free(&header->pmu_types);
    vec_free(&header->units);
}

bool spe_starts(struct bytes buffer) {
    size_t at = 0;
    while (at < buffer.size && !buffer.data[at])
        at++;
    return at < buffer.size && buffer.data[at] == PACKET_INSTRUCTION_ADDRESS;
}
