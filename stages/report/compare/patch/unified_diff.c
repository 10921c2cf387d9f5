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
    bool is_in_git_header, has_names; /* of the last file */
    enum { AWAITS_NOTHING, AWAITS_CHANGE, AWAITS_HUNK, AWAITS_END_OF_HUNK } awaits;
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

static bool is_nothing(const char *path) {
    return string_equals(path, "/dev/null");
}

/* git puts a/ and b/, or other letters, before the paths, unless told not to. */
static const char *without_prefix(const struct parser *parser, const char *old, const char *new) {
    const char *path = is_nothing(new) ? old : new;
    bool has_letter = isalnum((uint8_t)path[0]) && path[1] == '/';
    bool is_paired = is_nothing(old) || is_nothing(new)
                         ? parser->is_from_git || path[0] == (path == old ? 'a' : 'b')
                         : old[0] && old[0] != new[0] && old[1] == '/';
    return path_normalize(has_letter && is_paired ? path + 2 : path);
}

/* Unless the file is renamed, which later lines say, its two paths are equally long. */
static const char *read_pair(const struct parser *parser, struct bytes pair, const char *between) {
    size_t size = (pair.size - min_u64(pair.size, strlen(between))) / 2;
    return without_prefix(parser, read_path(bytes_slice(pair, 0, size)),
                          read_path(bytes_slice(pair, pair.size - size, size)));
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

static bool add_line(struct parser *parser, struct diff_lines *lines, uint64_t number) {
    if (!number || (lines->count && vec_last(lines)->number >= number))
        return refuse(parser, "the hunks are out of order");
    vec_push(lines, (struct diff_line){number, bytes_slice(parser->line, 1, SIZE_MAX)});
    return true;
}

static bool add_change(struct parser *parser, struct changed_file *file, uint64_t old_number,
                       bool is_removal) {
    struct diff_edit *last = file->edits.count ? vec_last(&file->edits) : NULL;
    if (last && old_number < last->line + last->removed)
        return refuse(parser, "the hunks are out of order");
    if (!last || old_number > last->line + last->removed)
        vec_push(&file->edits, (struct diff_edit){old_number});
    vec_last(&file->edits)->removed += is_removal;
    vec_last(&file->edits)->added += !is_removal;
    return true;
}

static bool read_hunk(struct parser *parser, struct bytes header) {
    uint64_t old_number, old_left, number, new_left;
    if (!parser->has_names)
        return refuse(parser, "a hunk comes before any file name");
    if (!take_extent(&header, &old_number, &old_left) || !take(&header, " +") ||
        !take_extent(&header, &number, &new_left) || !take(&header, " @@"))
        return refuse(parser, "the hunk's line numbers cannot be read");
    struct changed_file *file = vec_last(&parser->diff->files);
    old_number += !old_left; /* an empty extent names the line before it */
    while (old_left || new_left) {
        if (!next_line(parser))
            return refuse(parser, "the diff ends inside a hunk");
        uint8_t sign = parser->line.size ? parser->line.data[0] : ' '; /* editors strip spaces */
        if (sign == '\\')
            continue;
        bool is_old = sign == ' ' || sign == '-', is_new = sign == ' ' || sign == '+';
        if (!(is_old || is_new) || is_old > old_left || is_new > new_left)
            return refuse(parser, "the hunk does not have the lines that its header counts");
        if (!add_line(parser, is_old ? &file->old_lines : &file->lines,
                      is_old ? old_number : number) ||
            (is_old != is_new && !add_change(parser, file, old_number, is_old)))
            return false;
        old_left -= is_old;
        new_left -= is_new;
        old_number += is_old;
        number += is_new;
    }
    parser->awaits = AWAITS_END_OF_HUNK;
    return true;
}

static bool read_names(struct parser *parser, struct bytes old_field) {
    const char *old = read_path(old_field);
    next_line(parser);
    const char *new = read_path(bytes_slice(parser->line, strlen("+++ "), SIZE_MAX));
    const char *path = without_prefix(parser, old, new);
    /* A header that needs no hunk may be followed by a plain diff of another file. */
    if (!parser->is_in_git_header ||
        (!parser->awaits && vec_last(&parser->diff->files)->path != path))
        vec_push(&parser->diff->files, (struct changed_file){0});
    struct changed_file *file = vec_last(&parser->diff->files);
    file->path = path;
    file->is_more_than_edited |= is_nothing(old) || is_nothing(new);
    parser->awaits = AWAITS_HUNK;
    parser->is_diff = parser->has_names = true;
    parser->is_in_git_header = false;
    /* git deletes and adds a file that becomes a link. */
    return is_nothing(new) || !table_at(&parser->paths_seen, table_key(file->path), 0)->number++ ||
           refuse(parser, intern_format("%s is changed a second time, as in a series of patches, "
                                        "and one diff of them all is needed",
                                        file->path));
}

/* The lines of git's header that need no hunk after them. A new or deleted file may be empty. */
static void read_git_header(struct parser *parser, struct bytes line) {
    struct changed_file *file = vec_last(&parser->diff->files);
    if (take(&line, "rename from ")) {
        file->old_path = read_path(line);
        return;
    }
    if (take(&line, "rename to ") || take(&line, "copy to "))
        file->path = read_path(line);
    else if (!take(&line, "new mode ") && !take(&line, "new file mode ") &&
             !take(&line, "deleted file mode ") && !take(&line, "Binary files ") &&
             !take(&line, "GIT binary patch"))
        return;
    file->is_more_than_edited = true;
    parser->awaits = AWAITS_NOTHING;
}

/* What `diff -r` says of the files that it has no hunks for. */
static void read_remark(struct parser *parser, struct bytes line) {
    const char *path = NULL, *text = intern_bytes(line), *colon = strstr(text, ": ");
    if (take(&line, "Only in ") && colon)
        path = intern_format("%.*s/%s", (int)((size_t)(colon - text) - strlen("Only in ")),
                             text + strlen("Only in "), colon + strlen(": "));
    else if (take(&line, "Binary files ") && string_ends_with(text, " differ"))
        path = read_pair(parser,
                         bytes_slice(line, 0, line.size - min_u64(line.size, strlen(" differ"))),
                         " and ");
    if (!path)
        return;
    vec_push(&parser->diff->files, (struct changed_file){path, .is_more_than_edited = true});
    parser->is_diff = true;
    parser->has_names = false;
}

/* A mail's signature starts with "-- ". */
static bool is_change(struct bytes line) {
    return take(&line, "+") || (take(&line, "-") && !(take(&line, "-") && line.size <= 1));
}

/* Anything else between files, such as a commit message, is passed over. */
static bool read_header(struct parser *parser) {
    struct bytes line = parser->line, next = parser->rest;
    bool follows_hunk = parser->awaits == AWAITS_END_OF_HUNK;
    if (follows_hunk && !bytes_start_with(line, "\\", 1))
        parser->awaits = AWAITS_NOTHING;
    if (parser->awaits == AWAITS_HUNK && !bytes_start_with(line, "@@", strlen("@@")))
        return refuse(parser, "no hunk follows the file's names");
    if (take(&line, "diff --git ")) {
        if (parser->awaits)
            return refuse(parser, "the file before this one has a header, but no change");
        parser->awaits = AWAITS_CHANGE;
        parser->is_diff = parser->is_from_git = parser->is_in_git_header = true;
        parser->has_names = false;
        vec_push(&parser->diff->files, (struct changed_file){read_pair(parser, line, " ")});
    } else if (take(&line, "--- ") && take(&next, "+++ ")) {
        return read_names(parser, line);
    } else if (follows_hunk && is_change(parser->line)) {
        return refuse(parser, "the hunk has more lines than its header counts");
    } else if (line.size != parser->line.size) {
        if (parser->is_in_git_header) /* its +++ is missing */
            parser->awaits = AWAITS_CHANGE;
    } else if (take(&line, "@@@ -")) {
        return refuse(parser, "this is the combined diff of a merge");
    } else if (take(&line, "@@ -")) {
        return read_hunk(parser, line);
    } else if (parser->is_in_git_header) {
        read_git_header(parser, line);
    } else {
        read_remark(parser, line);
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
         (!parser.awaits || parser.awaits == AWAITS_END_OF_HUNK ||
          refuse(&parser,
                 "the diff ends after a file's header, so it is cut, or has lost its line ends"));
    table_free(&parser.paths_seen);

    return ok &&
           (parser.is_diff || is_blank || fail(error, "%s: not a unified diff; " REMEDY, path));
}

void unified_diff_free(struct unified_diff *diff) {
    vec_each (file, &diff->files) {
        vec_free(&file->lines);
        vec_free(&file->old_lines);
        vec_free(&file->edits);
    }
    vec_free(&diff->files);
    vec_each (content, &diff->contents)
        text_free(content);
    vec_free(&diff->contents);
}
