/* The encodings are those of the Unicode standard: U+00E9 is C3 A9 in UTF-8. */
#include "pipeline/base/text_file.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define BYTES(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static void assert_decodes(struct bytes content, const char *expected) {
    struct text text = {0};
    text_file_decode(&text, content);
    assert_int_equal(text.size, strlen(expected));
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
}

static void every_encoding_gives_the_same_text(void **state) {
    (void)state;
    assert_decodes(BYTES("\xc3\xa9\n"), "\xc3\xa9\n");
    assert_decodes(BYTES("\xef\xbb\xbf\xc3\xa9\n"), "\xc3\xa9\n");
    assert_decodes(BYTES("\xff\xfe\xe9\0\n\0"), "\xc3\xa9\n");
    assert_decodes(BYTES("\xfe\xff\0\xe9\0\n"), "\xc3\xa9\n");
    assert_decodes(BYTES("\xff\xfe\xe9\0\n"), "\xc3\xa9");
    assert_decodes(BYTES("\xef\xbb\xbf"), "");
    assert_decodes((struct bytes){0}, "");
}

static void lines_lose_their_endings(void **state) {
    (void)state;
    struct bytes rest = BYTES("a\r\n\nb\rc"), line;
    const char *const expected[] = {"a", "", "b\rc"};
    for (size_t i = 0; i < 3; i++) {
        assert_true(text_file_take_line(&rest, &line));
        assert_int_equal(line.size, strlen(expected[i]));
        assert_memory_equal(line.data, expected[i], line.size);
    }
    assert_false(text_file_take_line(&rest, &line));

    char list[] = "a\r\n\nb\rc", *at = list;
    assert_string_equal(text_file_cut_line(&at), "a");
    assert_string_equal(text_file_cut_line(&at), "b");
    assert_string_equal(text_file_cut_line(&at), "c");
    assert_null(text_file_cut_line(&at));
}

static void reading_always_ends(void **state) {
    (void)state;
    struct text text = {0};
    assert_false(text_file_read_regular(&text, "/dev/zero"));
    assert_false(text_file_read(&text, "/dev/zero", 10));
    assert_int_equal(errno, EFBIG);
    assert_false(text_file_read(&text, "/", SIZE_MAX));
    assert_int_equal(errno, EISDIR);
    assert_true(text_file_read(&text, "/dev/zero", SIZE_MAX));
    text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_encoding_gives_the_same_text),
                                       cmocka_unit_test(lines_lose_their_endings),
                                       cmocka_unit_test(reading_always_ends)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
