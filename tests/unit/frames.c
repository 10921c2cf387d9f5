/* The quick copy of whole frames against the byte-by-byte split of any frame. */
#include "stages/decode/etm/demux/frames.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ID = 0x12, FRAMES = 9, ROUNDS = 20000 };

static void both_ways_give_the_same_bytes(void **state) {
    (void)state;
    unsigned seed = 1;
    size_t copied_frames = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint8_t frames[FRAMES * FRAME_SIZE], quick[sizeof frames + 2 * FRAME_SIZE];
        for (size_t i = 0; i < sizeof frames; i++) {
            int dice = rand_r(&seed);
            frames[i] = (uint8_t)(i % 2 || dice % 97 == 0 ? dice >> 8
                                  : dice % 41 == 0        ? ID * 2 + 1
                                                          : dice >> 8 & ~1);
        }
        size_t size = 0, at = 0,
               count = frames_copy_own((struct bytes){frames, sizeof frames}, ID, quick, &size);
        unsigned id = ID;
        for (size_t frame = 0; frame < count; frame++) {
            struct frame_byte bytes[FRAME_PAYLOAD];
            for (size_t i = 0, end = frame_split(frames + frame * FRAME_SIZE, &id, bytes); i < end;
                 i++) {
                assert_int_equal(bytes[i].id, ID);
                assert_int_equal(bytes[i].value, quick[at++]);
            }
        }
        assert_int_equal(at, size);
        copied_frames += count;
    }
    assert_true(copied_frames > ROUNDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_ways_give_the_same_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
