#include "stages/symbolize/cache_keys.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/find/servers.h"

#include <elf.h>

/* NULL if there is no telling. */
static const char *own_identity(void) {
    static const char *identity;
    struct image *self = identity ? NULL : image_open("/proc/self/exe");
    if (self)
        identity = image_identity(self);
    image_close(self);
    return identity;
}

/* Those that only say where files are show in the files that were found. Any other option counts,
 * so that a new one is safe. */
static bool changes_records(const char *option) {
    static const char *const others[] = {
        "--symfs=",       "--buildid-dir=", "--archive=",    "--vmlinux=", "--source-map=",
        "--source-root=", "--cache-dir=",   "--cache-size=", "--jobs=",    "--quiet"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (string_starts_with(option, others[i]))
            return false;
    return true;
}

/* Others are made in memory, from more than their content. */
static bool is_plain_file(const struct image *image) {
    return !image->is_raw && !image->is_from_kcore && !image->original &&
           !image->given_symbols.count && image->type != ET_REL;
}

/* The build ID would not do: it stays the same when a file is stripped, edited or damaged. */
static void add_content(struct cache_key *key, const struct image *image) {
    enum { STEP = 8 << 20 };
    for (size_t at = 0; at < image->content.size; at += STEP) {
        struct bytes piece = bytes_slice(image->content, at, STEP);
        cache_key_add(key, piece);
        if (image->content.size > STEP && !image->borrows_content)
            file_drop_pages(piece);
    }
    cache_key_add_number(key, image->content.size);
}

static void add_addresses(struct cache_key *key, const struct address_set *set) {
    cache_key_add(key,
                  (struct bytes){(const uint8_t *)set->items, set->count * sizeof *set->items});
}

static void add_filters(struct cache_key *key, const struct input_part *part) {
    vec_each (text, &part->filter_texts)
        cache_key_add_string(key, *text);
    vec_each (image, &part->images) {
        cache_key_add_string(key, image->image);
        cache_key_add_string(key, image->path);
        cache_key_add_number(key, image->is_kernel);
    }
}

static const char *places_of(const struct options *options, const struct image *code,
                             const struct image *debug) {
    struct cache_key key = {0};
    cache_key_add_number(&key, servers_are_named());
    vec_each (root, &options->symfs)
        cache_key_add_string(&key, path_absolute(*root));
    cache_key_add_string(&key, path_absolute(code->location));
    cache_key_add_string(&key, debug ? path_absolute(debug->location) : "");
    return cache_key_name(key);
}

struct image_keys keys_of(const struct subjects *subjects, const struct subject *subject,
                          const struct address_set *accesses, const struct image *code,
                          const struct image *debug) {
    if (!subjects->cache || !own_identity() || !is_plain_file(code) ||
        (debug && !is_plain_file(debug)))
        return (struct image_keys){0};
    const struct image_record *record = &subject->record;
    struct cache_key key = {0};
    cache_key_add_string(&key, own_identity());
    vec_each (option, &subjects->options->forwarded[STAGE_SYMBOLIZE])
        if (changes_records(*option))
            cache_key_add_string(&key, *option);
    cache_key_add_string(&key, subject->identity);
    cache_key_add_string(&key, record->path);
    cache_key_add_number(&key, record->ran_as_32_bit);
    cache_key_add_number(&key, record->is_kernel);
    add_content(&key, code);
    cache_key_add_number(&key, debug == code);
    if (debug && debug != code)
        add_content(&key, debug);
    struct cache_key build = key;

    cache_key_add_number(&key, record->is_requested);
    cache_key_add_number(&key, subjects->is_for_listing);
    add_addresses(&key, &subject->touched);
    add_addresses(&key, &subject->touched_data);
    add_addresses(&key, accesses);
    vec_each (part, &subject->parts) {
        cache_key_add_number(&key, (*part)->has_trace);
        if ((*part)->filter_texts.count)
            add_filters(&key, *part);
    }
    return (struct image_keys){subjects->cache, build, key,
                               places_of(subjects->options, code, debug)};
}
