#include "stages/symbolize/elf/filters.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/code_symbol.h"
#include "pipeline/image/names.h"

#include <ctype.h>
#include <elf.h>

bool filter_names(const struct address_filter *filter, const char *path, bool is_kernel) {
    if (!filter->file)
        return is_kernel;
    const char *given = path_basename(filter->file), *name = path_basename(path);
    return string_equals(name, given) ||
           (strstr(given, ".so") && string_starts_with(name, intern_format("%s.", given)));
}

static bool parse_number(const char *word, uint64_t *number) {
    char *end;
    *number = strtoull(word, &end, 0);
    return isdigit((unsigned char)*word) && !*end;
}

static bool has_name(const struct symbol *symbol, const char *name) {
    if (string_equals(symbol->name, name))
        return true;
    /* perf knows a C++ function by its name without the parameters. */
    const char *plain = string_starts_with(symbol->name, "_Z") ? name_demangle(symbol->name) : "";
    return string_starts_with(plain, name) && (!plain[strlen(name)] || plain[strlen(name)] == '(');
}

/* `#N` counts from 1 in order of address; `#0` and `#g` mean the global symbol. */
static bool find_symbol(const struct image *image, const struct symbols *symbols,
                        struct filter_bound bound, struct address_span *span) {
    uint64_t ordinal = 0;
    bool wants_global = bound.ordinal && (!parse_number(bound.ordinal, &ordinal) || !ordinal);
    struct address_set found = {0};
    struct address_span bounds;
    vec_each (symbol, symbols)
        if (code_symbol_span(image, symbol, &bounds) && has_name(symbol, bound.word) &&
            !(wants_global && symbol->binding == STB_LOCAL))
            vec_push(&found, bounds);
    vec_sort(&found, compare_leading_u64);
    uint64_t distinct = 0;
    vec_each (each, &found)
        if ((each == found.items || each->start != each[-1].start) &&
            ++distinct == max_u64(ordinal, 1))
            *span = *each;
    vec_free(&found);
    return ordinal ? distinct >= ordinal : distinct == 1;
}

/* With a file, perf takes a number as an offset in it. The segment that holds the end of the span
 * will do too, since a span may start at the file's header. */
static bool place_offset(const struct image *image, uint64_t offset, uint64_t size,
                         struct address_span *span) {
    vec_each (segment, &image->segments)
        if (segment->executable && offset < span_end(segment->offset, segment->size) &&
            span_end(offset, max_u64(size, 1)) > segment->offset) {
            uint64_t skipped = offset < segment->offset ? segment->offset - offset : 0;
            span->start = segment->address + (offset + skipped - segment->offset);
            span->end = span_end(span->start, size - skipped);
            return true;
        }
    return false;
}

bool filter_resolve(const struct address_filter *filter, const struct image *image,
                    const struct symbols *symbols, struct address_span *span) {
    if (string_equals(filter->start.word, "*")) {
        *span = (struct address_span){0, UINT64_MAX};
        return true;
    }
    uint64_t offset, size = 0;
    bool has_size = filter->size.word && parse_number(filter->size.word, &size);
    if (parse_number(filter->start.word, &offset)) {
        /* Without a file it is a run-time address, in a kernel that may have been moved. */
        if (!filter->file || !place_offset(image, offset, has_size ? size : 0, span))
            return false;
    } else if (!find_symbol(image, symbols, filter->start, span)) {
        return false;
    } else if (has_size) {
        span->end = span_end(span->start, size);
    }
    if (filter->size.word && !has_size) {
        struct address_span last;
        if (!find_symbol(image, symbols, filter->size, &last))
            return false;
        span->end = last.end;
    }
    return span->end > span->start;
}
