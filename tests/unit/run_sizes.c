/* Every form that this machine can run, against runs whose sizes are known as they are made. */
#include "stages/decode/etm/fast/run_sizes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROUNDS = 3000, MOST_BYTES = 300, ROOM = 64 };

static void each_form_gives_the_size_of_each_run(void **state) {
    (void)state;
    static const struct {
        uint8_t header, size;
    } addresses[] = {{0x90, 1}, {0x91, 1}, {0x92, 1}, {0x95, 2}, {0x95, 3}, {0x9a, 5}, {0x9d, 9}};
    unsigned seed = 1;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint8_t bytes[MOST_BYTES + 2 * ROOM] = {0}, expected[sizeof bytes] = {0};
        size_t count = 0;
        while (count < round % MOST_BYTES) {
            size_t start = count,
                   kind = (size_t)rand_r(&seed) % (sizeof addresses / sizeof *addresses);
            for (int atoms = rand_r(&seed) % 9; atoms; atoms--)
                bytes[count++] = (uint8_t)(0xc0 | rand_r(&seed));
            size_t header = count;
            bytes[count++] = addresses[kind].header;
            while (count < header + addresses[kind].size)
                bytes[count++] = (uint8_t)rand_r(&seed);
            if (addresses[kind].header == 0x95)
                bytes[header + 1] =
                    (uint8_t)((bytes[header + 1] & 0x7f) | (addresses[kind].size - 2) << 7);
            for (size_t at = start; at <= header; at++)
                expected[at] = (uint8_t)(count - at);
        }
        for (enum vector_form form = 0; form < FORM_COUNT; form++) {
            uint8_t sizes[sizeof bytes] = {0};
            if (!vector_form_works(form))
                continue;
            run_sizes_find(form, bytes, count, sizes);
            for (size_t at = 0; at < count; at++)
                if (expected[at])
                    assert_int_equal(sizes[at], expected[at]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_form_gives_the_size_of_each_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
