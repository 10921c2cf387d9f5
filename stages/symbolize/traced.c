#include "stages/symbolize/traced.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"

/* Such a filter may have reached its file through a link with quite another name. */
static bool has_stray_filter(const struct input_part *part) {
    vec_each (filter, &part->filters) {
        bool is_placed = !filter->file;
        vec_each (image, &part->images)
            is_placed |= filter_names(filter, image->path, image->is_kernel);
        if (!is_placed)
            return true;
    }
    return false;
}

static bool filter_applies(const struct address_filter *filter, const struct subject *subject,
                           const struct input_part *part) {
    bool applies = filter_names(filter, subject->record.path, subject->record.is_kernel);
    vec_each (image, &part->images) {
        if (filter->file == image->path) /* then a namesake elsewhere is not meant */
            return image->image == subject->identity;
        applies |= image->image == subject->identity &&
                   filter_names(filter, image->path, image->is_kernel);
    }
    return applies;
}

/* False if there is no telling what the filters let through. */
static bool add_filtered(const struct subject *subject, const struct input_part *part,
                         const struct image *image, const struct symbols *symbols,
                         struct address_set *traced) {
    bool is_named = false;
    vec_each (filter, &part->filters) {
        struct address_span span;
        if (!filter_applies(filter, subject, part))
            continue;
        if (!filter_resolve(filter, image, symbols, &span))
            return false;
        vec_push(traced, span);
        is_named = true;
    }
    return is_named || !subject->touched.count || !has_stray_filter(part);
}

void traced_write(const struct subject *subject, const struct image *image, const struct code *code,
                  const struct symbols *symbols, struct address_set *edges, struct writer *out) {
    struct address_set traced = {0};
    vec_each (each, &subject->parts) {
        const struct input_part *part = *each;
        if (!part->has_trace ||
            (part->filters.count && add_filtered(subject, part, image, symbols, &traced)))
            continue;
        vec_push(&traced, (struct address_span){0, UINT64_MAX});
        if (part->filters.count)
            problem_emit(out, CAUSE_FILTER_UNPLACED,
                         "The address filter could not be placed in this image, so all of its code "
                         "counts as traced and its coverage may be too low.",
                         "Supply the image with its symbols, and filter by symbol and full path.",
                         .image_path = subject->record.path);
    }
    /* Not joined, so that the records are the same whether parts come together or apart. */
    vec_each (span, &traced) {
        if (!code->parts.count)
            break;
        uint64_t start = max_u64(span->start, code->parts.items[0].start),
                 end = min_u64(span->end, vec_last(&code->parts)->end);
        if (start >= end)
            continue;
        writer_emit(out, traced, subject->identity, start, end);
        address_set_add(edges, start, start + 1);
        address_set_add(edges, end, end + 1);
    }
    address_set_join(edges);
    vec_free(&traced);
}

void traced_write_notice(const struct input_part *part, struct writer *out) {
    static const char remedy[] = "Record without --filter to see all the code.";
    if (part->has_trace && part->filters.count)
        problem_emit(out, CAUSE_FILTER_RANGE,
                     "The recording has an address filter. Code outside it is not traced, and is "
                     "left out of the coverage figures.",
                     remedy);
    if (part->has_trace && part->filters.has_triggers)
        problem_emit(out, CAUSE_FILTER_TRIGGER,
                     "The recording starts and stops trace at chosen addresses, so code that was "
                     "not seen may have run while trace was off.",
                     remedy);
}
