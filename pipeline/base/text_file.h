/* Text files as editors and other systems save them: with a byte-order mark, in UTF-16, or with
 * carriage returns. Functions that fail leave the cause in errno. */
#ifndef TRACEMILL_BASE_TEXT_FILE_H
#define TRACEMILL_BASE_TEXT_FILE_H

#include "pipeline/base/text.h"

/* What follows the UTF-8 byte-order mark, or all of `content` if it has none. Copies nothing. */
struct bytes text_file_skip_mark(struct bytes content);
/* Adds `content` to `text` as UTF-8, with no mark. UTF-16 is converted up to its first fault. */
void text_file_decode(struct text *text, struct bytes content);

/* Reads and decodes a file that the user named, which may be a pipe. More than `limit` bytes is
 * EFBIG. Of a binary file, which may have no end, only the start is read. */
bool text_file_read(struct text *text, const char *path, size_t limit);
/* The same for a file that was searched for or that other input names, where a pipe could block. */
bool text_file_read_regular(struct text *text, const char *path);

/* Takes a line from `rest`, without its LF or the CRs before that. False at the end. */
bool text_file_take_line(struct bytes *rest, struct bytes *line);
/* For lists whose line numbers do not matter: ends the next line in place, at a CR or LF, and
 * returns it. Empty lines are passed over. NULL at the end. */
char *text_file_cut_line(char **rest);

#endif
