/* The record stream against bytes written out by hand from docs/record-format.md. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/profile.h"
#include "pipeline/stream/reader.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>
#include <xxhash.h>

#undef fail
#include <cmocka.h>

static bool keep(void *profile, const struct record *record, struct error *error) {
    (void)error;
    profile_put(profile, record->type, &record->as);
    return true;
}

static bool read_with_checksum(const char *records, size_t size, struct profile *profile) {
    struct text stream = {0};
    text_add_bytes(&stream, records, size);
    uint64_t checksum = htole64(XXH3_64bits(stream.data, stream.size));
    text_add_bytes(&stream, "\x02\x08", 2);
    text_add_bytes(&stream, &checksum, sizeof checksum);
    int file = file_open_scratch();
    assert_true(file_write_all(file, stream.data, stream.size) && lseek(file, 0, SEEK_SET) == 0);
    struct error error;
    bool ok = reader_read(file, "stream", keep, profile, &error);
    close(file);
    text_free(&stream);
    profile_merge(profile);
    return ok;
}

#define START                                                                                      \
    "\x89TMR\r\n\x1a\x01"                                                                          \
    "\x01\x01n"
#define READ(records, profile) read_with_checksum(records, sizeof(records) - 1, profile)

static void unknown_records_and_fields_are_skipped_and_absent_ones_are_zero(void **state) {
    (void)state;
    struct profile profile = {0};
    assert_true(READ(START "\x08\x03\x01\xac\x02"     /* counter n, 300 */
                           "\xe8\x07\x02xy"           /* type 1000 */
                           "\x08\x04\x01\x05\x07\x07" /* n, 5, and two more fields */
                           "\x08\x01\x01",            /* n, with no value */
                     &profile));
    assert_int_equal(profile_counter(&profile, "n"), 305);
    profile_free(&profile);
}

static void a_string_that_was_never_defined_is_an_error(void **state) {
    (void)state;
    struct profile profile = {0};
    assert_false(READ(START "\x08\x02\x02\x01", &profile));
    profile_free(&profile);
}

static void a_later_version_is_an_error(void **state) {
    (void)state;
    struct profile profile = {0};
    assert_false(READ("\x89TMR\r\n\x1a\x03", &profile));
}

/* Runs of rising addresses, as inputs come, and of any length down to 1. */
static void counts_add_up_in_whatever_order_they_come(void **state) {
    (void)state;
    enum { ADDRESSES = 3000 };
    for (unsigned seed = 1; seed <= 12; seed++) {
        uint64_t expected[ADDRESSES] = {0};
        struct profile profile = {0};
        for (unsigned i = 0, random = seed, address = 0; i < 8000; i++) {
            unsigned dice = (unsigned)rand_r(&random);
            address = (dice % (1U << seed) ? address + 1 + dice % 3 : dice / 7) % ADDRESSES;
            expected[address] += i + 1;
            (seed % 3 ? profile_put_interned : profile_put)(
                &profile, RECORD_BRANCH, &(struct branch_record){intern("a"), address, i + 1});
            if (dice % 2000 == 1)
                profile_merge(&profile);
        }
        profile_merge(&profile);
        struct branch_slice all = profile_all(&profile, branch);
        size_t found = 0;
        for (size_t address = 0; address < ADDRESSES; address++) {
            if (!expected[address])
                continue;
            assert_true(found < all.count && all.items[found].address == address);
            assert_int_equal(all.items[found++].taken, expected[address]);
        }
        assert_int_equal(found, all.count);
        profile_free(&profile);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_records_and_fields_are_skipped_and_absent_ones_are_zero),
        cmocka_unit_test(a_string_that_was_never_defined_is_an_error),
        cmocka_unit_test(counts_add_up_in_whatever_order_they_come),
        cmocka_unit_test(a_later_version_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
