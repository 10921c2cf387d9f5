/* The index of an address space against a plain search of its mappings. */
#include "stages/decode/context/space.h"

#include <setjmp.h>
#include <stdarg.h>

#undef fail
#include <cmocka.h>

enum { ADDRESSES = 64, ROUNDS = 200 };

static void the_newest_mapping_of_each_address_is_found(void **state) {
    (void)state;
    unsigned seed = 1;
    for (unsigned count = 0; count < ROUNDS; count++) {
        struct space space = {0};
        for (uint64_t place = 1; place <= count; place++) {
            uint64_t start = (uint64_t)rand_r(&seed) % ADDRESSES;
            vec_push(&space.mappings,
                     (struct mapping){place, 0, start, start + (uint64_t)rand_r(&seed) % 20});
        }
        space_index(&space);
        for (uint64_t address = 0; address < 2 * ADDRESSES; address++) {
            const struct mapping *newest = NULL;
            vec_each (mapping, &space.mappings) {
                newest = address >= mapping->start && address < mapping->end ? mapping : newest;
                assert_ptr_equal(space_mapping_at(&space, address, mapping->place), newest);
            }
        }
        space_free(&space);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_newest_mapping_of_each_address_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
