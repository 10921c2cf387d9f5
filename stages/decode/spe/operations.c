/* Words for the payload of the operation packet. */
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"
#include "stages/decode/spe/packets.h"

/* Each row adds its word if the class is its own and `payload & mask` is `value`. */
static const struct rule {
    uint8_t operation_class, mask, value;
    const char *word;
} rules[] = {
    {0, 0xf9, 0x01, "conditional"},
    {0, 0xfa, 0x02, "floating-point"},
    {0, 0xfc, 0x04, "simd"},
    {0, 0x89, 0x08, "sve"},
    {0, 0x89, 0x88, "sme"},
    {0, 0x0b, 0x0a, "floating-point"},
    {0, 0x8d, 0x0c, "predicated"},
    {1, 0xfe, 0x04, "simd-fp"},
    {1, 0xfe, 0x10, "unspecified"},
    {1, 0xfe, 0x14, "allocation-tag"},
    {1, 0xfe, 0x20, "memory-copy"},
    {1, 0xff, 0x25, "memory-set"},
    {1, 0xfe, 0x30, "system-register"},
    {1, 0xe6, 0x06, "atomic"},
    {1, 0xea, 0x0a, "exclusive"},
    {1, 0xf2, 0x12, "acquire-release"},
    {1, 0x0a, 0x08, "sve"},
    {1, 0x0e, 0x0c, "predicated"},
    {1, 0x8a, 0x88, "gather-scatter"},
    {1, 0xfa, 0x40, "gcs"},
    {1, 0xfe, 0x44, "common"},
    {2, 0x01, 0x01, "conditional"},
    {2, 0x02, 0x02, "indirect"},
    {2, 0x04, 0x04, "gcs"},
    {2, 0x18, 0x08, "call"},
    {2, 0x18, 0x10, "return"},
};

/* 0 unless it is a vector operation. */
static unsigned vector_bits(unsigned operation_class, unsigned payload) {
    unsigned length = payload >> 4 & 7;
    if (operation_class == 0 && (payload & 0x89) == 0x88)
        return 128U << (2 * length + (payload >> 2 & 1));
    bool is_sve = (operation_class == 0 && (payload & 0x89) == 0x08) ||
                  (operation_class == 1 && (payload & 0x0a) == 0x08);
    return is_sve ? 32U << length : 0;
}

const char *packets_detail(const struct packets *record) {
    struct text words = {0};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (rule->operation_class == record->operation_class &&
            (record->operation & rule->mask) == rule->value)
            text_format(&words, "%s%s", words.size ? " " : "", rule->word);
    unsigned bits = vector_bits(record->operation_class, record->operation);
    if (bits)
        text_format(&words, " %u-bit", bits);
    const char *detail = intern(text_string(&words));
    text_free(&words);
    return detail;
}
