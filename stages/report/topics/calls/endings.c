/* The threads that died, and what led there. */
#include "pipeline/base/intern.h"
#include "stages/report/exports/call_words.h"
#include "stages/report/html/site.h"

#include <inttypes.h>

enum { MOST_SHOWN = 10, FRAMES_IN_TEXT = 16, DEEPEST_INLINING = 64 };

struct frame {
    const char *name;
    const struct trail_record *trail;
    const char *file; /* NULL if it is not known */
    uint64_t line;
    bool is_inlined, is_in_scope;
};

struct frames {
    struct frame *items;
    size_t count, capacity;
};

static struct trail_slice trail_of(const struct report *report, const struct ending_record *ending,
                                   enum trail_kind kind) {
    return profile_match(report->profile, trail, 3, ending->recording, kind, ending->number);
}

static void add_frames(const struct report *report, const struct trail_record *trail,
                       struct frames *frames) {
    const struct image_subject *image =
        trail->kind == FRAME_CODE ? catalog_image(&report->catalog, trail->name) : NULL;
    const struct function_subject *function = catalog_function_at(image, trail->address);
    vec_push(frames, (struct frame){call_words_frame(report->profile, trail->kind, trail->name,
                                                     trail->address),
                                    trail, .is_in_scope = image && image->is.coverage->in_scope});
    if (!image || !function)
        return;
    const struct inlined_record *by_depth[DEEPEST_INLINING] = {0};
    struct inlining inlining = lookup_inlining(image->inlined, function->record, trail->address);
    for (const struct inlined_record *copy; (copy = lookup_next_inlined(&inlining));)
        if (copy->depth < DEEPEST_INLINING && *copy->name)
            by_depth[copy->depth] = copy;
    for (size_t depth = 0; depth < DEEPEST_INLINING; depth++) {
        const struct inlined_record *copy = by_depth[depth];
        if (!copy)
            continue;
        vec_last(frames)->file = *copy->call_file ? copy->call_file : NULL;
        vec_last(frames)->line = copy->call_line;
        vec_push(frames,
                 (struct frame){copy->name, trail, NULL, 0, true, image->is.coverage->in_scope});
    }
    const struct row_record *row = catalog_row_at(image, trail->address);
    vec_last(frames)->file = row ? row->file : NULL;
    vec_last(frames)->line = row ? row->line : 0;
}

static const char *place_of(const struct report *report, const struct frame *frame) {
    return frame->file ? intern_format("%s at %s:%" PRIu64, frame->name,
                                       site_label(report, frame->file), frame->line)
                       : frame->name;
}

static const char *fault_words(const struct ending_record *ending) {
    static const struct {
        const char *exception, *words;
    } faults[] = {
        {"dabort", "a bad memory access"},
        {"iabort", "an address with no code to run"},
        {"alignment", "a misaligned address"},
        {"trap", "an undefined or trapped instruction"},
        {"instruction-debug", "a breakpoint instruction"},
    };
    if (ending->is_branch)
        return intern_format("a %s to 0x%" PRIx64 ", where %s",
                             ending->is_return ? "return" : "branch", ending->target,
                             ending->is_unmapped ? "no code is mapped" : "no code could be run");
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (string_equals(ending->exception, faults[i].exception))
            return faults[i].words;
    return "a fault";
}

static const char *title_of(const struct report *report, const struct ending_record *ending,
                            const struct frames *frames) {
    struct text title = {0};
    if (ending->tid == NO_ID)
        text_add(&title, "A thread");
    else
        text_format(&title, "Thread %" PRIu64 " of %s", ending->tid, ending->comm);
    text_add(&title,
             *ending->exception ? " crashed" : intern_format(" called %s()", ending->reached));
    if (*ending->image && frames->count) {
        const struct frame *last = vec_last(frames), *own = last;
        while (own > frames->items && !own->is_in_scope)
            own--;
        text_format(&title, " in %s", place_of(report, last));
        if (own != last && own->is_in_scope)
            text_format(&title, ", under %s", place_of(report, own));
    }
    const char *words = intern(text_string(&title));
    text_free(&title);
    return words;
}

static const char *cause_of(const struct ending_record *ending, const char *handler) {
    if (!*ending->exception)
        return intern_format("It never came back from %s().", ending->reached);
    return intern_format(
        "It never came back from %s (%s).%s%s", fault_words(ending), ending->exception,
        handler ? intern_format(" The signal handler %s ran.", handler) : "",
        *ending->reached ? intern_format(" Then it reached %s().", ending->reached) : "");
}

static void describe_frame(struct report *report, const struct frame *frame, cJSON *item) {
    view_text(item, "name", frame->name);
    view_flag(item, "is_inlined", frame->is_inlined);
    const struct trail_record *trail = frame->trail;
    const struct image_subject *image =
        trail->kind == FRAME_CODE ? catalog_image(&report->catalog, trail->name) : NULL;
    const struct function_subject *function = catalog_function_at(image, trail->address);
    if (image && function) {
        view_text(item, "image", image->is.name);
        view_address(item, "address", trail->address);
        view_text(item, "link", site_want(report, site_link(function, trail->address)));
    }
    if (frame->file) {
        view_text(item, "file", frame->file);
        view_number(item, "line", frame->line);
        view_text(item, "line_link",
                  site_want(report, site_link_to_line(report, frame->file, frame->line)));
        site_add_text(catalog_file(&report->catalog, frame->file), frame->line, item, "text");
    }
}

static void describe_stack(struct report *report, const struct frames *frames, cJSON *item,
                           cJSON *view) {
    cJSON *names = view_array(item, "stack"), *details = view_array(item, "frames"),
          *inside_out = view_array(view, "innermost_first");
    vec_each (frame, frames) {
        view_text(names, NULL, frame->name);
        describe_frame(report, frame, view_object(details, NULL));
    }
    for (size_t i = frames->count; i--;)
        view_alias(inside_out, NULL, cJSON_GetArrayItem(details, (int)i));
    view_number(view, "frames_left_out", frames->count - min_u64(frames->count, FRAMES_IN_TEXT));
    view_flag(item, "stack_is_whole", frames->count && frames->items->trail->kind != FRAME_MARK);
}

static void describe_last_calls(const struct report *report, struct trail_slice calls,
                                cJSON *item) {
    uint64_t shallowest = UINT64_MAX;
    slice_each (call, calls)
        shallowest = min_u64(shallowest, call->depth);
    cJSON *list = view_array(item, "last_calls");
    slice_each (call, calls) {
        cJSON *row = view_object(list, NULL);
        uint64_t depth = min_u64(call->depth - shallowest, calls.count);
        view_text(row, "name",
                  call_words_frame(report->profile, call->kind, call->name, call->address));
        view_number(row, "depth", depth);
        view_format(row, "indent", "%*s", 2 * (int)depth, "");
    }
}

/* `shown` is NULL past the first few. */
static void describe_ending(struct report *report, const struct ending_record *ending, size_t rank,
                            cJSON *item, cJSON *shown) {
    struct frames frames = {0};
    struct trail_slice stack = trail_of(report, ending, TRAIL_STACK);
    slice_each (trail, stack)
        add_frames(report, trail, &frames);
    if (ending->tid != NO_ID)
        view_number(item, "tid", ending->tid);
    if (ending->pid != NO_ID)
        view_number(item, "pid", ending->pid);
    view_text(item, "comm", ending->comm);
    if (ending->time)
        view_number(item, "time", ending->time);
    view_text(item, "exception", *ending->exception ? ending->exception : ending->reached);
    view_text(item, "reached", ending->reached);
    if (*ending->exception)
        view_address(item, "fault_address", ending->target);
    if (*ending->image)
        site_describe(report, ending->image, ending->address, item);
    const char *handler = *ending->handler_image
                              ? call_words_frame(report->profile, FRAME_CODE, ending->handler_image,
                                                 ending->handler)
                              : NULL,
               *title = title_of(report, ending, &frames), *cause = cause_of(ending, handler);
    view_text(item, "handler", handler);
    cJSON *view = view_object(shown, NULL);
    describe_stack(report, &frames, item, view);
    describe_last_calls(report, trail_of(report, ending, TRAIL_LAST_CALLS), item);
    view_alias(view, "ending", item);
    view_text(view, "headline", title);
    view_text(view, "cause", cause);
    view_number(view, "number", rank + 1);
    if (shown)
        vec_push(&report->findings, (struct finding){1 - (double)rank / 1e4, "crash", title, cause,
                                                     intern_format("#ending-%zu", rank + 1)});
    vec_free(&frames);
}

static int compare_times(const void *left_item, const void *right_item) {
    const struct ending_record *left = left_item, *right = right_item;
    int order = strcmp(left->recording, right->recording);
    order = order ? order : compare_u64(left->time, right->time);
    return order ? order : compare_u64(left->number, right->number);
}

static void weigh(struct report *report) {
    profile_each (trail, report->profile, trail)
        if (trail->trail == TRAIL_STACK && trail->kind == FRAME_CODE)
            catalog_point_at(catalog_image(&report->catalog, trail->name), trail->address);
}

static bool describe(struct report *report) {
    VEC(struct ending_record) endings = {0};
    profile_each (ending, report->profile, ending)
        vec_push(&endings, *ending);
    if (!endings.count)
        return true;
    vec_sort(&endings, compare_times);
    cJSON *list = view_array(report->summary, "endings"),
          *shown = view_array(report->view, "crashes");
    for (size_t i = 0; i < endings.count; i++)
        describe_ending(report, &endings.items[i], i, view_object(list, NULL),
                        i < MOST_SHOWN ? shown : NULL);
    view_number(report->view, "more_crashes", endings.count - min_u64(endings.count, MOST_SHOWN));
    vec_free(&endings);
    return true;
}

const struct topic endings_topic = {"endings", weigh, describe};
