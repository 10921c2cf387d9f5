#include "pipeline/base/utf16.h"

#include <iconv.h>

void utf16_to_utf8(struct text *text) {
    if (!bytes_start_with(text_bytes(text), "\xff\xfe", 2) &&
        !bytes_start_with(text_bytes(text), "\xfe\xff", 2))
        return;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    struct text converted = {0};
    size_t left = text->size, room = 2 * left;
    char *in = text->data, *out = text_reserve(&converted, room);
    (void)iconv(converter, &in, &left, &out, &room); /* the parser will find the text cut short */
    iconv_close(converter);
    converted.size = (size_t)(out - converted.data);
    text_free(text);
    *text = converted;
}
