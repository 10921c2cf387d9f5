/* An entry is a record stream: the image's records as they were written, then one `source` record
 * that is named by the key and holds the conditions under which they are right. */
#include "stages/symbolize/cache/description.h"

#include "pipeline/base/intern.h"
#include "pipeline/stream/framing.h"
#include "pipeline/stream/reader.h"
#include "stages/symbolize/cache/source_list.h"

#include <unistd.h>

struct replay {
    const char *name;
    struct text conditions;
    struct writer *out; /* NULL while the entry is checked */
};

static bool take_record(void *context, const struct record *record, struct error *error) {
    (void)error;
    struct replay *replay = context;
    if (replay->out)
        writer_put_interned(replay->out, record->type, &record->as);
    else if (record->type == RECORD_SOURCE && record->as.source.file == replay->name)
        text_add_bytes(&replay->conditions, record->as.source.text.data,
                       record->as.source.text.size);
    return true;
}

static bool take_section(void *context, const struct stream_section *section) {
    struct replay *replay = context;
    if (replay->out && section->type != RECORD_SOURCE)
        writer_pass_section(replay->out, section);
    return replay->out || section->type != RECORD_SOURCE;
}

static bool read_entry(int descriptor, struct replay *replay) {
    struct stream_reading reading = {take_record, replay, take_section};
    struct error ignored;
    bool is_whole = lseek(descriptor, 0, SEEK_SET) == 0 &&
                    stream_reading_take(&reading, descriptor, replay->name, &ignored);
    stream_reading_free(&reading);
    return is_whole;
}

static bool conditions_hold(const struct description_entry *entry, struct bytes conditions,
                            struct sources *sources, enum image_detail *detail) {
    struct cursor rest = cursor_over(conditions);
    *detail = (enum image_detail)take_varint(&rest);
    if (!source_list_take(&rest, entry->places, sources))
        return false;
    sources_find(sources);
    vec_each (file, &sources->files)
        if (take_varint(&rest) != (*file)->has_text)
            return false;
    return !rest.overrun;
}

bool description_replay(struct description_entry *entry, struct sources *sources,
                        enum image_detail *detail, struct writer *out) {
    int descriptor = entry->cache ? cache_read(entry->cache, entry->key) : -1;
    if (descriptor < 0)
        return false;
    struct replay replay = {cache_key_name(entry->key)};
    bool serves = read_entry(descriptor, &replay) &&
                  conditions_hold(entry, text_bytes(&replay.conditions), sources, detail);
    if (serves) {
        replay.out = out;
        writer_copy_to(out, NULL);
        serves = read_entry(descriptor, &replay);
    }
    if (!serves)
        sources_free(sources);
    text_free(&replay.conditions);
    close(descriptor);
    return serves;
}

void description_begin(struct description_entry *entry, struct writer *out) {
    if (entry->cache && cache_draft(entry->cache, entry->key, &entry->draft))
        entry->copy = writer_new(entry->draft.descriptor, entry->draft.name);
    writer_copy_to(out, entry->copy);
}

void description_end(struct description_entry *entry, const struct sources *sources,
                     enum image_detail detail, struct writer *out) {
    writer_copy_to(out, NULL);
    if (!entry->copy)
        return;
    struct text conditions = {0};
    add_varint(&conditions, detail);
    source_list_add(&conditions, entry->places, sources);
    vec_each (file, &sources->files)
        add_varint(&conditions, (*file)->has_text);
    writer_emit(entry->copy, source, cache_key_name(entry->key), text_bytes(&conditions));
    text_free(&conditions);
    struct error ignored;
    if (writer_finish(entry->copy, &ignored) && !sources->awaits_debug_file)
        cache_commit(entry->cache, &entry->draft);
    else
        output_file_discard(&entry->draft);
}
