/* An entry is a record stream: the image's records as they were written, then one `source` record
 * that is named by the key and holds the conditions under which they are right. */
#include "stages/symbolize/cache/description.h"

#include "pipeline/base/intern.h"
#include "pipeline/stream/framing.h"
#include "pipeline/stream/reader.h"
#include "stages/symbolize/cache/source_list.h"

#include <errno.h>
#include <unistd.h>

static bool read_entry(const struct description_entry *entry, struct stream_reading reading,
                       struct error *error) {
    lseek(entry->descriptor, 0, SEEK_SET);
    bool is_whole = stream_reading_take(&reading, entry->descriptor, "the cache", error);
    stream_reading_free(&reading);
    return is_whole;
}

struct check {
    const char *name;
    struct text conditions;
};

static bool check_record(void *context, const struct record *record, struct error *error) {
    (void)error;
    struct check *check = context;
    if (record->type == RECORD_SOURCE && record->as.source.file == check->name)
        text_add_bytes(&check->conditions, record->as.source.text.data,
                       record->as.source.text.size);
    return true;
}

static bool skip_records(void *context, const struct stream_section *section) {
    (void)context;
    return section->type != RECORD_SOURCE;
}

static enum entry_fit fit_of(struct description_entry *entry, struct cursor conditions,
                             struct sources *sources) {
    uint64_t low = take_varint(&conditions), high = take_varint(&conditions);
    entry->detail = (enum image_detail)take_varint(&conditions);
    struct bytes bare_functions = cursor_take(&conditions, take_varint(&conditions));
    if (!source_list_take(&conditions, entry->places, sources))
        return ENTRY_ABSENT;
    sources_find(sources);
    vec_each (file, &sources->files)
        if (take_varint(&conditions) != (*file)->has_text)
            return ENTRY_ABSENT;
    text_add_bytes(&entry->bare_functions, bare_functions.data, bare_functions.size);
    return low == entry->recording.low && high == entry->recording.high ? ENTRY_FITS
                                                                        : ENTRY_OF_OTHER_RECORDING;
}

enum entry_fit description_open(struct description_entry *entry, struct sources *sources) {
    entry->descriptor = entry->cache ? cache_read(entry->cache, entry->key) : -1;
    if (entry->descriptor < 0)
        return ENTRY_ABSENT;
    struct check check = {cache_key_name(entry->key)};
    struct error ignored;
    enum entry_fit fit = ENTRY_ABSENT;
    if (read_entry(entry, (struct stream_reading){check_record, &check, skip_records}, &ignored))
        fit = fit_of(entry, cursor_over(text_bytes(&check.conditions)), sources);
    text_free(&check.conditions);
    if (fit == ENTRY_ABSENT) {
        sources_free(sources);
        close(entry->descriptor);
    }
    return fit;
}

struct replay {
    struct writer *out;
    description_handler *handle; /* may be NULL */
    void *context;
    bool has_begun;
};

static bool is_handed_over(const struct replay *replay, uint64_t type) {
    return replay->handle && (type == RECORD_FUNCTION || type == RECORD_INLINED);
}

static bool replay_record(void *context, const struct record *record, struct error *error) {
    (void)error;
    struct replay *replay = context;
    if (is_handed_over(replay, record->type)) {
        replay->handle(replay->context, record);
    } else if (replay->has_begun) {
        writer_start_afresh(replay->out);
        writer_put_interned(replay->out, record->type, &record->as);
    }
    return true;
}

static bool replay_section(void *context, const struct stream_section *section) {
    struct replay *replay = context;
    replay->has_begun = true;
    if (is_handed_over(replay, section->type))
        return false;
    if (section->type != RECORD_SOURCE)
        writer_pass_section(replay->out, section);
    return true;
}

void description_replay_except(struct description_entry *entry, description_handler *handle,
                               void *context, struct writer *out) {
    struct replay replay = {out, handle, context, !handle};
    struct error error;
    writer_start_afresh(out);
    /* It was whole a moment ago, and part of it may be written already. */
    if (!read_entry(entry, (struct stream_reading){replay_record, &replay, replay_section}, &error))
        writer_fail(out, EIO);
    writer_start_afresh(out);
    close(entry->descriptor);
}

void description_replay(struct description_entry *entry, struct writer *out) {
    description_replay_except(entry, NULL, NULL, out);
}

void description_begin(struct description_entry *entry, struct writer *out) {
    if (entry->cache && cache_draft(entry->cache, entry->key, &entry->draft))
        entry->copy = writer_new(entry->draft.descriptor, entry->draft.name);
    writer_copy_to(out, entry->copy);
}

void description_end(struct description_entry *entry, const struct sources *sources, bool is_kept,
                     struct writer *out) {
    writer_copy_to(out, NULL);
    if (!entry->copy)
        return;
    struct text conditions = {0};
    add_varint(&conditions, entry->recording.low);
    add_varint(&conditions, entry->recording.high);
    add_varint(&conditions, entry->detail);
    add_varint(&conditions, entry->bare_functions.size);
    text_add_bytes(&conditions, entry->bare_functions.data, entry->bare_functions.size);
    source_list_add(&conditions, entry->places, sources);
    vec_each (file, &sources->files)
        add_varint(&conditions, (*file)->has_text);
    writer_emit(entry->copy, source, cache_key_name(entry->key), text_bytes(&conditions));
    text_free(&conditions);
    struct error ignored;
    if (writer_finish(entry->copy, &ignored) && is_kept)
        cache_commit(entry->cache, &entry->draft);
    else
        output_file_discard(&entry->draft);
}
