/* Each form first notes the size of the address packet at each byte, or ATOM. A second pass adds to
 * that the atoms before it. */
#include "stages/decode/etm/fast/run_sizes.h"

#include "stages/decode/etm/protocol/packets.h"

enum { ATOM = 0x80, MOST_ATOMS = 8 };

/* `address_sizes` is by the header's ADDRESS_FORM_MASK bits. A short address has one byte more if
 * the C bit after its header is set. */
typedef void size_finder(const uint8_t *address_sizes, const uint8_t *bytes, size_t count,
                         uint8_t *sizes);

static void find_portably(const uint8_t *address_sizes, const uint8_t *bytes, size_t count,
                          uint8_t *sizes) {
    unsigned size = 0;
    for (size_t i = count + MOST_ATOMS; i-- > 0;) {
        unsigned own =
            address_sizes[bytes[i] & ADDRESS_FORM_MASK] +
            (bytes[i] == HEADER_ADDRESS_SHORT ? (unsigned)bytes[i + 1] >> CONTINUED_BITS : 0);
        size = bytes[i] >= HEADER_FIRST_ATOMS ? size + 1 : own;
        sizes[i] = (uint8_t)size;
    }
}

#ifdef __x86_64__
#include <immintrin.h>

#define LOAD(at) _mm256_loadu_si256((const __m256i *)(at))
#define EACH(byte) _mm256_set1_epi8((char)(byte))

__attribute__((target("avx2"))) static void
find_with_avx2(const uint8_t *address_sizes, const uint8_t *bytes, size_t count, uint8_t *sizes) {
    __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)address_sizes));
    for (size_t i = 0; i < count + MOST_ATOMS; i += sizeof table) {
        __m256i header = LOAD(bytes + i);
        __m256i is_longer = _mm256_cmpeq_epi8(header, EACH(HEADER_ADDRESS_SHORT)) &
                            _mm256_cmpgt_epi8(EACH(0), LOAD(bytes + i + 1));
        __m256i size = _mm256_sub_epi8(_mm256_shuffle_epi8(table, header & EACH(ADDRESS_FORM_MASK)),
                                       is_longer);
        _mm256_storeu_si256((__m256i *)(sizes + i),
                            size | (header & _mm256_add_epi8(header, header) & EACH(ATOM)));
    }
    for (size_t i = 0; i < count; i += sizeof table) {
        __m256i size = LOAD(sizes + i + MOST_ATOMS);
#pragma GCC unroll 8
        for (size_t ahead = MOST_ATOMS; ahead > 0; ahead--)
            size = _mm256_blendv_epi8(LOAD(sizes + i + ahead - 1), _mm256_add_epi8(size, EACH(1)),
                                      LOAD(sizes + i + ahead - 1));
        _mm256_storeu_si256((__m256i *)(sizes + i), size);
    }
}
#endif

#ifdef __aarch64__
#include <arm_neon.h>

static void find_with_neon(const uint8_t *address_sizes, const uint8_t *bytes, size_t count,
                           uint8_t *sizes) {
    uint8x16_t table = vld1q_u8(address_sizes);
    for (size_t i = 0; i < count + MOST_ATOMS; i += sizeof table) {
        uint8x16_t header = vld1q_u8(bytes + i);
        uint8x16_t longer = vceqq_u8(header, vdupq_n_u8(HEADER_ADDRESS_SHORT)) &
                            vshrq_n_u8(vld1q_u8(bytes + i + 1), CONTINUED_BITS);
        vst1q_u8(sizes + i, (vqtbl1q_u8(table, header & vdupq_n_u8(ADDRESS_FORM_MASK)) + longer) |
                                (header & header << 1 & ATOM));
    }
    for (size_t i = 0; i < count; i += sizeof table) {
        uint8x16_t size = vld1q_u8(sizes + i + MOST_ATOMS);
#pragma GCC unroll 8
        for (size_t ahead = MOST_ATOMS; ahead > 0; ahead--) {
            uint8x16_t own = vld1q_u8(sizes + i + ahead - 1);
            size = vbslq_u8(vtstq_u8(own, vdupq_n_u8(ATOM)), size + 1, own);
        }
        vst1q_u8(sizes + i, size);
    }
}
#endif

bool vector_form_works(enum vector_form form) {
#if defined(__x86_64__)
    return form == FORM_PORTABLE || (form == FORM_AVX2 && __builtin_cpu_supports("avx2"));
#elif defined(__aarch64__)
    return form == FORM_PORTABLE || form == FORM_NEON;
#else
    return form == FORM_PORTABLE;
#endif
}

enum vector_form vector_form_best(void) {
    return vector_form_works(FORM_AVX2)   ? FORM_AVX2
           : vector_form_works(FORM_NEON) ? FORM_NEON
                                          : FORM_PORTABLE;
}

void run_sizes_find(enum vector_form form, const uint8_t *bytes, size_t count, uint8_t *sizes) {
    static size_finder *const forms[FORM_COUNT] = {
        [FORM_PORTABLE] = find_portably,
#if defined(__x86_64__)
        [FORM_AVX2] = find_with_avx2,
#elif defined(__aarch64__)
        [FORM_NEON] = find_with_neon,
#endif
    };
    uint8_t address_sizes[ADDRESS_FORMS];
    for (size_t i = 0; i < ADDRESS_FORMS; i++)
        address_sizes[i] = address_forms[i][0].size;
    forms[form](address_sizes, bytes, count, sizes);
}
