#include "stages/aggregate/call_graph/call_names.h"

#include "pipeline/analysis/inline_chain.h"
#include "pipeline/base/intern.h"

#include <inttypes.h>

static void add_function(struct call_names *names, struct call_function_record function,
                         uint64_t identity) {
    function.image = intern(function.image);
    function.file = intern(function.file);
    struct table_entry *entry = table_at(
        &names->function_numbers, table_hash(table_key(function.image), function.kind), identity);
    if (!entry->number) {
        vec_push(&names->functions, function);
        entry->number = names->functions.count;
    }
    vec_push(&names->runs, (uint32_t)entry->number - 1);
}

static const char *image_path(const struct profile *profile, const char *identity) {
    const struct image_record *image = profile_find(profile, image, 1, identity);
    return image ? image->path : identity;
}

static void add_inlined(struct call_names *names, const struct function_record *function,
                        uint64_t address) {
    struct inline_chain chain = inline_chain_at(
        profile_match(names->profile, inlined, 1, function->image), function, address);
    for (size_t i = 0; i < chain.count; i++) {
        const struct inlined_record *copy = chain.items[i];
        add_function(
            names,
            (struct call_function_record){
                .kind = FRAME_INLINED, copy->name, copy->image, 0, copy->file, copy->line},
            table_key(intern_format("%s %s %" PRIu32, copy->name, copy->file, copy->line)));
    }
}

static void add_frame(struct call_names *names, const struct frame_record *frame) {
    if (frame->kind != FRAME_CODE && frame->kind != FRAME_UNNAMED) {
        add_function(
            names,
            (struct call_function_record){
                .kind = frame->kind == FRAME_THREAD ? FRAME_THREAD : FRAME_MARK, frame->name},
            table_key(frame->name));
        return;
    }
    const struct function_record *function =
        frame->kind == FRAME_CODE ? lookup_function(names->profile, frame->name, frame->address)
                                  : NULL;
    const char *image = image_path(names->profile, frame->name);
    if (!function) {
        add_function(names,
                     (struct call_function_record){
                         .kind = FRAME_UNNAMED, lookup_image_label(image), frame->name},
                     0);
        return;
    }
    const char *name =
        *function->name ? function->name : lookup_bare_name(image, function->address);
    add_function(names,
                 (struct call_function_record){.kind = FRAME_CODE,
                                               name,
                                               frame->name,
                                               function->address,
                                               function->file,
                                               function->line},
                 function->address);
    add_inlined(names, function, frame->address);
}

struct name_run call_names_of(struct call_names *names, const struct frame_record *frame) {
    struct table_entry *entry = table_at(
        &names->runs_by_frame, table_hash(table_key(frame->name), frame->kind), frame->address);
    if (!entry->number) {
        uint64_t first = names->runs.count;
        add_frame(names, frame);
        entry->number = first << 32 | (names->runs.count - first);
    }
    return (struct name_run){(uint32_t)(entry->number >> 32), (uint32_t)entry->number};
}

int call_names_compare(const struct call_function_record *left,
                       const struct call_function_record *right) {
    int order = strcmp(left->name, right->name);
    order = order ? order : strcmp(left->image, right->image);
    order = order ? order : compare_u64(left->kind, right->kind);
    order = order ? order : compare_u64(left->address, right->address);
    order = order ? order : strcmp(left->file, right->file);
    return order ? order : compare_u64(left->line, right->line);
}

void call_names_free(struct call_names *names) {
    vec_free(&names->functions);
    vec_free(&names->runs);
    table_free(&names->function_numbers);
    table_free(&names->runs_by_frame);
}
