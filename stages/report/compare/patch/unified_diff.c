#include "stages/report/compare/patch/unified_diff.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#define REMEDY "make one with `git diff --no-color BASE` or `diff -u OLD NEW`"

enum { MOST_DIGITS = 10 };

struct parser {
    struct unified_diff *diff;
    const char *name;
    struct error *error;
    struct bytes rest, line;
    uint64_t line_number;
    bool is_diff, is_from_git;
    enum { AWAITS_NOTHING, AWAITS_CHANGE, AWAITS_HUNK } awaits; /* after a file's header */
    const char *old_path, *new_path; /* of the file whose hunks come next */
    struct table paths_seen;
};

static bool take(struct bytes *text, const char *prefix) {
    bool is_there = bytes_start_with(*text, prefix, strlen(prefix));
    if (is_there)
        *text = bytes_slice(*text, strlen(prefix), SIZE_MAX);
    return is_there;
}

static bool next_line(struct parser *parser) {
    if (!text_file_take_line(&parser->rest, &parser->line))
        return false;
    parser->line_number++;
    return true;
}

static bool refuse(const struct parser *parser, const char *cause) {
    return fail(parser->error, "%s: line %" PRIu64 ": %s; " REMEDY, parser->name,
                parser->line_number, cause);
}

/* git and GNU diff quote an unusual path as a C string. */
static void unquote(struct bytes quoted, struct text *path) {
    static const char letters[] = "abtnvfr"; /* for the codes from '\a' on */
    struct cursor cursor = cursor_over(quoted);
    for (uint8_t byte; (byte = cursor_u8(&cursor)) && byte != '"';) {
        if (byte == '\\' && (byte = cursor_u8(&cursor))) {
            const char *letter = strchr(letters, byte);
            if (letter) {
                byte = (uint8_t)('\a' + (letter - letters));
            } else if (isdigit(byte)) {
                byte &= 7;
                for (int i = 0; i < 2; i++)
                    byte = (uint8_t)(byte << 3 | (cursor_u8(&cursor) & 7));
            }
        }
        text_add_char(path, (char)byte);
    }
}

/* A tab, and perhaps a date, may follow the path. */
static const char *read_path(struct bytes field) {
    struct text path = {0};
    if (take(&field, "\""))
        unquote(field, &path);
    else
        for (size_t i = 0; i < field.size && field.data[i] != '\t'; i++)
            text_add_char(&path, (char)(field.data[i] == '\\' ? '/' : field.data[i]));
    while (path.size && path.data[path.size - 1] == ' ')
        path.size--;
    const char *result = intern_bytes(text_bytes(&path));
    text_free(&path);
    return result;
}

/* git puts a/ and b/, or other letters, before the paths, unless told not to. */
static const char *without_prefix(const struct parser *parser) {
    const char *old = parser->old_path, *new = parser->new_path;
    bool has_letter = isalnum((uint8_t) new[0]) && new[1] == '/';
    bool is_paired = string_equals(old, "/dev/null") ? parser->is_from_git || new[0] == 'b'
                                                     : old[0] && old[0] != new[0] && old[1] == '/';
    return path_normalize(has_letter && is_paired ? new + 2 : new);
}

static bool take_number(struct bytes *text, uint64_t *number) {
    size_t digits = 0;
    for (*number = 0; digits < text->size && digits < MOST_DIGITS && isdigit(text->data[digits]);
         digits++)
        *number = *number * 10 + (uint64_t)(text->data[digits] - '0');
    *text = bytes_slice(*text, digits, SIZE_MAX);
    return digits > 0;
}

static bool take_extent(struct bytes *text, uint64_t *start, uint64_t *count) {
    *count = 1;
    return take_number(text, start) && (!take(text, ",") || take_number(text, count));
}

static bool add_line(struct parser *parser, uint64_t number) {
    struct unified_diff *diff = parser->diff;
    if (parser->old_path) {
        const char *path = without_prefix(parser);
        if (table_at(&parser->paths_seen, table_key(path), 0)->number++)
            return refuse(parser, intern_format("%s is changed a second time, as in a series of "
                                                "patches, and one diff of them all is needed",
                                                path));
        vec_push(&diff->files, (struct changed_file){path});
        parser->old_path = NULL;
    }
    struct changed_file *file = vec_last(&diff->files);
    if (file->lines.count && vec_last(&file->lines)->number >= number)
        return refuse(parser, "the hunks are out of order");
    vec_push(&file->lines, (struct added_line){number, bytes_slice(parser->line, 1, SIZE_MAX)});
    return true;
}

static bool read_hunk(struct parser *parser, struct bytes header) {
    uint64_t old_start, old_left, number, new_left;
    if (!parser->new_path)
        return refuse(parser, "a hunk comes before any file name");
    if (!take_extent(&header, &old_start, &old_left) || !take(&header, " +") ||
        !take_extent(&header, &number, &new_left) || !take(&header, " @@"))
        return refuse(parser, "the hunk's line numbers cannot be read");
    while (old_left || new_left) {
        if (!next_line(parser))
            return refuse(parser, "the diff ends inside a hunk");
        uint8_t sign = parser->line.size ? parser->line.data[0] : ' '; /* editors strip spaces */
        if (sign == '\\')
            continue;
        bool is_old = sign == ' ' || sign == '-', is_new = sign == ' ' || sign == '+';
        if (!(is_old || is_new) || is_old > old_left || is_new > new_left)
            return refuse(parser, "the hunk does not have the lines that its header counts");
        if (sign == '+' && !add_line(parser, number))
            return false;
        old_left -= is_old;
        new_left -= is_new;
        number += is_new;
    }
    return true;
}

/* The lines of git's header that need no hunk after them. A new or deleted file may be empty. */
static bool is_whole_change(struct bytes line) {
    return take(&line, "new mode ") || take(&line, "new file mode ") ||
           take(&line, "deleted file mode ") || take(&line, "rename to ") ||
           take(&line, "copy to ") || take(&line, "Binary files ") ||
           take(&line, "GIT binary patch");
}

/* Anything else between files, such as a commit message, is passed over. */
static bool read_header(struct parser *parser) {
    struct bytes line = parser->line, next = parser->rest;
    if (parser->awaits == AWAITS_HUNK && !bytes_start_with(line, "@@", strlen("@@")))
        return refuse(parser, "no hunk follows the file's names");
    if (take(&line, "diff --git ")) {
        if (parser->awaits)
            return refuse(parser, "the file before this one has a header, but no change");
        parser->awaits = AWAITS_CHANGE;
        parser->is_diff = parser->is_from_git = true;
        parser->new_path = NULL;
    } else if (take(&line, "--- ") && take(&next, "+++ ")) {
        parser->awaits = AWAITS_HUNK;
        parser->is_diff = true;
        parser->old_path = read_path(line);
        next_line(parser);
        parser->new_path = read_path(bytes_slice(parser->line, strlen("+++ "), SIZE_MAX));
    } else if (line.size != parser->line.size) {
        if (parser->is_from_git && !parser->new_path) /* its +++ is missing */
            parser->awaits = AWAITS_CHANGE;
    } else if (is_whole_change(line)) {
        parser->awaits = AWAITS_NOTHING;
    } else if (take(&line, "@@@ -")) {
        return refuse(parser, "this is the combined diff of a merge");
    } else if (take(&line, "@@ -")) {
        parser->awaits = AWAITS_NOTHING;
        return read_hunk(parser, line);
    }
    return true;
}

bool unified_diff_read(struct unified_diff *diff, const char *path, struct error *error) {
    vec_push(&diff->contents, (struct text){0});
    if (!text_file_read(vec_last(&diff->contents), path, SIZE_MAX))
        return fail(error, "%s: cannot read: %s; check the path given to --diff", path,
                    strerror(errno));
    struct parser parser = {diff, path, error, text_bytes(vec_last(&diff->contents))};
    vec_each (file, &diff->files)
        table_at(&parser.paths_seen, table_key(file->path), 0)->number++;
    bool ok = true, is_blank = true;
    while (ok && next_line(&parser)) {
        is_blank &= !parser.line.size;
        ok = read_header(&parser);
    }
    ok = ok &&
         (!parser.awaits ||
          refuse(&parser,
                 "the diff ends after a file's header, so it is cut, or has lost its line ends"));
    table_free(&parser.paths_seen);

    return ok &&
           (parser.is_diff || is_blank || fail(error, "%s: not a unified diff; " REMEDY, path));
}

void unified_diff_free(struct unified_diff *diff) {
    vec_each (file, &diff->files)
        vec_free(&file->lines);
    vec_free(&diff->files);
    vec_each (content, &diff->contents)
        text_free(content);
    vec_free(&diff->contents);
}
