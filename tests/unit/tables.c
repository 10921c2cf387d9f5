/* Sections: against bytes written out by hand from docs/record-format.md, and there and back. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/framing.h"
#include "pipeline/stream/profile.h"
#include "pipeline/stream/reader.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>
#include <xxhash.h>

#undef fail
#include <cmocka.h>

#define BYTES(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static bool keep(void *profile, const struct record *record, struct error *error) {
    (void)error;
    profile_put(profile, record->type, &record->as);
    return true;
}

static bool read_file(int file, struct stream_reading *reading) {
    struct error error;
    assert_int_equal(lseek(file, 0, SEEK_SET), 0);
    return stream_reading_take(reading, file, "stream", &error);
}

static void add_name(struct text *out, uint64_t type, bool is_strings, struct bytes content) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(content.data, content.size, 2 * type + is_strings);
    const uint64_t halves[] = {htole64(hash.low64), htole64(hash.high64)};
    text_add_bytes(out, halves, sizeof halves);
}

static void add_section(struct text *stream, uint64_t type, uint64_t flags, uint64_t size,
                        struct bytes content) {
    struct text body = {0};
    add_name(&body, type, flags & 1, content);
    add_varint(&body, type);
    add_varint(&body, flags);
    add_varint(&body, size);
    text_add_bytes(&body, content.data, content.size);
    add_varint(stream, 0);
    add_varint(stream, body.size);
    text_add_bytes(stream, body.data, body.size);
    text_free(&body);
}

/* A table that uses one section of strings, "a" and "b". `size` is 0 for the true one. */
static bool read_table(uint64_t type, struct bytes counts, struct bytes rest, uint64_t flags,
                       uint64_t size, struct profile *profile) {
    struct text stream = {0}, table = {0};
    text_add(&stream, "\x89TMR\r\n\x1a\x02");
    add_section(&stream, type, 1, 4, BYTES("a\0b\0"));
    text_add_bytes(&table, counts.data, counts.size);
    text_add_char(&table, 1);
    add_name(&table, type, true, BYTES("a\0b\0"));
    text_add_bytes(&table, rest.data, rest.size);
    add_section(&stream, type, flags, size ? size : table.size, text_bytes(&table));
    uint64_t checksum = htole64(XXH3_64bits(stream.data, stream.size));
    text_add(&stream, "\x02\x08");
    text_add_bytes(&stream, &checksum, sizeof checksum);

    int file = file_open_scratch();
    assert_true(file_write_all(file, stream.data, stream.size));
    struct stream_reading reading = {keep, profile};
    bool ok = read_file(file, &reading);
    stream_reading_free(&reading);
    close(file);
    text_free(&stream);
    text_free(&table);
    return ok;
}

static void each_method_gives_the_values_that_the_manual_says(void **state) {
    (void)state;
    struct profile profile = {0};
    assert_true(read_table(RECORD_ROW, BYTES("\x03\x0a"),
                           BYTES("\x08\x01\0\x02"     /* the lists: b */
                                 "\x02\0\x03\0\0"     /* and a, b */
                                 "\1\1\0\1\1"         /* image: new, and so on */
                                 "\0\5\2\3\x20\0\2"   /* address, after size */
                                 "\0\0\0\3\4\x08\4"   /* size, plain */
                                 "\1\1\0\3\1\1\3"     /* file: new, new, number 1 */
                                 "\0\2\3\3\x14\x28\1" /* line, delta like file */
                                 "\0\1\0\2\2\1"       /* is_statement, delta */
                                 "\0\3\3\3\7\x09\0"   /* column, same like file */
                                 "\0\4\4\3\0\3\1"     /* view, beside line */
                                 "\0\0\0\0"           /* discriminator, with no codes */
                                 "\2\0\0\1\2xy"),     /* bytes that a later release added */
                           0, 0, &profile));
    const char *a = intern("a"), *b = intern("b");
    const struct row_record rows[] = {
        {b, 16, a, .size = 4, .line = 10, .is_statement = 1, .column = 7},
        {b, 20, b, .size = 8, .line = 20, .column = 9, .view = 21},
        {b, 29, a, .size = 4, .line = 9, .column = 7, .view = 9}};
    assert_int_equal(profile_all(&profile, row).count, COUNT_OF(rows));
    assert_memory_equal(profile_all(&profile, row).items, rows, sizeof rows);
    profile_free(&profile);
}

static void calls_get_their_distances_back(void **state) {
    (void)state;
    struct profile profile = {0};
    assert_true(read_table(RECORD_SOURCE, BYTES("\2\2"),
                           BYTES("\5\2\0\0\0\0\1\1\0\2\1\1\3\0\0\2\5\x08"
                                 "\1\0\0\x94!"            /* bl +4, and an odd byte */
                                 "\1\0\0\x14\1\0\0\x94"), /* b +4; bl to the same word */
                           0, 0, &profile));
    const struct source_record *texts = profile_all(&profile, source).items;
    assert_memory_equal(texts[0].text.data, "\1\0\0\x94!", 5);
    assert_memory_equal(texts[1].text.data, "\1\0\0\x14\xff\xff\xff\x97", 8);
    profile_free(&profile);
}

static void a_table_is_whole_and_within_bounds_or_an_error(void **state) {
    (void)state;
#define NAMES "\3\1\0\0\1\1\0\1\1"
    const struct {
        const char *name;
        bool ok;
        struct bytes counts, rest;
        uint64_t flags, size;
    } cases[] = {
        {"a field and its column", true, BYTES("\1\2"), BYTES(NAMES "\2\0\0\1\1x")},
        {"a field with no column", true, BYTES("\1\1"), BYTES(NAMES)},
        {"bytes missing", false, BYTES("\1\2"), BYTES(NAMES "\2\0\0\1\2x")},
        {"bytes to spare", false, BYTES("\1\2"), BYTES(NAMES "\2\0\0\1\1xy")},
        {"the wrong kind", false, BYTES("\1\2"), BYTES(NAMES "\0\0\0\0")},
        {"an unknown method", false, BYTES("\1\2"), BYTES(NAMES "\2\6\0\0")},
        {"like itself", false, BYTES("\1\2"), BYTES(NAMES "\2\2\1\0")},
        {"after no column", false, BYTES("\1\2"), BYTES(NAMES "\2\5\2\0")},
        {"more codes than rows", false, BYTES("\1\2"), BYTES(NAMES "\2\0\0\2\0\0")},
        {"half a code", false, BYTES("\1\2"), BYTES(NAMES "\2\0\0\1\x80")},
        {"beyond the list", false, BYTES("\1\1"), BYTES("\3\1\0\0\1\1\0\1\4")},
        {"beyond the strings", false, BYTES("\1\1"), BYTES("\3\1\0\4\1\1\0\1\1")},
        {"beyond the sections", false, BYTES("\1\1"), BYTES("\3\1\1\0\1\1\0\1\1")},
        {"2^42 rows", false, BYTES("\x80\x80\x80\x80\x80\x80\1\1"), BYTES(NAMES)},
        {"a terabyte unpacked", false, BYTES("\1\1"), BYTES(NAMES), 2, UINT64_C(1) << 40},
        {"not zstd", false, BYTES("\1\1"), BYTES(NAMES), 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct profile profile = {0};
        if (read_table(RECORD_SOURCE, cases[i].counts, cases[i].rest, cases[i].flags, cases[i].size,
                       &profile) != cases[i].ok ||
            profile_all(&profile, source).count != cases[i].ok)
            fail_msg("%s", cases[i].name);
        profile_free(&profile);
    }
}

static uint64_t below(unsigned *seed, uint64_t limit) {
    return (uint64_t)rand_r(seed) % limit;
}

/* Each style of a field favours another method. */
static void add_random(struct profile *profile, enum record_type type, size_t rows, unsigned seed) {
    const struct record_layout *layout = record_layout(type);
    unsigned styles = (unsigned)rand_r(&seed);
    struct record record = {0};
    for (size_t row = 0; row < rows; row++) {
        uint64_t left = 0;
        for (size_t i = 0; i < layout->field_count; i++) {
            const struct field *field = &layout->fields[i];
            bool is_number = field->kind != FIELD_STRING && field->kind != FIELD_BYTES;
            uint64_t above = is_number ? field_get(field, &record.as) : row / 50;
            const uint64_t choices[] = {below(&seed, 9),
                                        above + below(&seed, 3),
                                        left * 977 % 1009,
                                        below(&seed, 2) ? left + below(&seed, 3) : 0,
                                        (UINT64_C(1) << below(&seed, 64)) - below(&seed, 3),
                                        0};
            left = choices[(styles / (i + 1) + i) % COUNT_OF(choices)];
            if (is_number)
                field_set(field, &record.as, left);
            else if (field->kind == FIELD_BYTES)
                *field_bytes(field, &record.as) =
                    bytes_slice(BYTES("so\0\x94\x97\x95tes\x96"), left % 11, 9);
            else /* A new image starts a new table, so let it last. */
                *field_string(field, &record.as) =
                    intern_format("%.0u", (unsigned)(i ? left % 5000 : row * 2 / rows));
        }
        profile_put(profile, type, &record.as);
    }
}

static void assert_same(const struct profile *left, const struct profile *right) {
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
        const struct record_layout *layout = record_layout(type);
        assert_int_equal(left->arrays[type].count, right->arrays[type].count);
        for (size_t row = 0; row < left->arrays[type].count; row++) {
            const char *a = (char *)left->arrays[type].items + row * layout->size,
                       *b = (char *)right->arrays[type].items + row * layout->size;
            for (const struct field *f = layout->fields; f < layout->fields + layout->field_count;
                 f++) {
                if (f->kind == FIELD_STRING) {
                    assert_ptr_equal(*field_string(f, a), *field_string(f, b));
                } else if (f->kind == FIELD_BYTES) {
                    assert_int_equal(field_bytes(f, a)->size, field_bytes(f, b)->size);
                    assert_memory_equal(field_bytes(f, a)->data, field_bytes(f, b)->data,
                                        field_bytes(f, a)->size);
                } else {
                    assert_int_equal(field_get(f, a), field_get(f, b));
                }
            }
        }
    }
}

static int write_file(const struct profile *profile) {
    int file = file_open_scratch();
    struct writer *writer = writer_new(file, "stream");
    struct error error;
    profile_write(profile, writer);
    assert_true(writer_finish(writer, &error));
    return file;
}

static void every_type_comes_back_as_it_was_written(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 8; seed++) {
        struct profile written = {0}, read = {0};
        for (unsigned type = 0; type < RECORD_TYPE_LIMIT; type++)
            if (record_layout(type) && record_layout(type)->class != CLASS_PASSING &&
                type != RECORD_PROBLEM && type != RECORD_SPE_LATENCY &&
                type != RECORD_RECORDING) /* migration fills those in */
                add_random(&written, type, !seed && type == RECORD_ROW ? 140000 : 1 + seed * 60,
                           seed * 1000 + type);
        int file = write_file(&written);
        struct stream_reading reading = {keep, &read};
        assert_true(read_file(file, &reading));
        if (!seed) { /* so many records are merged on the way */
            profile_merge(&written);
            profile_merge(&read);
        }
        assert_same(&written, &read);
        stream_reading_free(&reading);
        close(file);
        profile_free(&written);
        profile_free(&read);
    }
}

/* The second profile has another image before the one that they share, with a string of it. */
static void a_merge_reads_an_images_facts_once_and_its_counts_each_time(void **state) {
    (void)state;
    struct profile read = {0};
    struct stream_reading reading = {keep, &read, .is_for_merge = true};
    for (int run = 0; run < 2; run++) {
        struct profile written = {0};
        if (run)
            profile_add(&written, row, "a", 8, .file = "shared.h");
        profile_add(&written, row, "b", 8, .file = "shared.h");
        profile_add(&written, image_text, "b", "shared.h");
        profile_add(&written, range, "b", 8, 1, 4, 5);
        profile_add(&written, line, "shared.h", 1);
        int file = write_file(&written);
        assert_true(read_file(file, &reading));
        close(file);
        profile_free(&written);
    }
    assert_int_equal(profile_all(&read, row).count, 2);
    assert_int_equal(profile_all(&read, range).count, 2);
    assert_int_equal(profile_all(&read, line).count, 0);
    stream_reading_free(&reading);
    profile_free(&read);
}

static void no_fact_of_a_build_adds_up(void **state) {
    (void)state;
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
        for (size_t i = 0; record_is_of_build(type) && i < record_layout(type)->field_count; i++)
            assert_int_not_equal(record_layout(type)->fields[i].rule, RULE_SUM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_method_gives_the_values_that_the_manual_says),
        cmocka_unit_test(calls_get_their_distances_back),
        cmocka_unit_test(a_table_is_whole_and_within_bounds_or_an_error),
        cmocka_unit_test(every_type_comes_back_as_it_was_written),
        cmocka_unit_test(a_merge_reads_an_images_facts_once_and_its_counts_each_time),
        cmocka_unit_test(no_fact_of_a_build_adds_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
