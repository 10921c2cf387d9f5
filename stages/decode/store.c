#include "stages/decode/store.h"

#include "pipeline/base/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WINDOW_SIZE = 64 << 20 };

static bool find_in_file(struct store *store, struct fragment_record *fragment,
                         struct error *error) {
    struct table_entry *entry = table_at(&store->files, table_key(fragment->file), 0);
    if (!entry->number) {
        struct bytes content;
        if (!file_map(fragment->file, &content))
            return fail(error, "%s: %s; the stream points into this recording, so keep it in place",
                        fragment->file, strerror(errno));
        vec_push(&store->mapped, content);
        entry->number = store->mapped.count;
    }
    fragment->data =
        bytes_slice(store->mapped.items[entry->number - 1], fragment->offset, fragment->size);
    return fragment->data.size == fragment->size ||
           fail(error, "%s: shorter than when it was extracted; run the command again",
                fragment->file);
}

static bool open_window(struct store *store, size_t needed) {
    if (!store->has_scratch)
        store->has_scratch = (store->scratch = file_open_scratch()) >= 0;
    store->window_offset += store->window.size;
    size_t size = (needed + WINDOW_SIZE) / WINDOW_SIZE * WINDOW_SIZE;
    if (!store->has_scratch || lseek(store->scratch, (off_t)store->window_offset, SEEK_SET) < 0)
        return false;
    const uint8_t *data =
        mmap(NULL, size, PROT_READ, MAP_SHARED, store->scratch, (off_t)store->window_offset);
    if (data == MAP_FAILED)
        return false;
    store->window = (struct bytes){data, size};
    store->window_used = 0;
    vec_push(&store->mapped, store->window);
    return true;
}

bool store_keep(struct store *store, struct fragment_record *fragment, struct error *error) {
    if (*fragment->file)
        return find_in_file(store, fragment, error);
    size_t size = fragment->data.size;
    if ((size > store->window.size - store->window_used && !open_window(store, size)) ||
        (size && !file_write_all(store->scratch, fragment->data.data, size)))
        return fail(error, "cannot spool the trace: %s; set TMPDIR to a folder with room for it",
                    strerror(errno));
    fragment->data = bytes_slice(store->window, store->window_used, size);
    store->window_used += size;
    return true;
}

void store_free(struct store *store) {
    vec_each (content, &store->mapped)
        file_unmap(*content);
    vec_free(&store->mapped);
    table_free(&store->files);
    if (store->has_scratch)
        close(store->scratch);
}
