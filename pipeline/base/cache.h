/* A folder of files that can be made again, each named by a hash of all that it follows from. Any
 * number of processes and threads may share it. Nothing here fails: at worst, it keeps nothing. */
#ifndef TRACEMILL_BASE_CACHE_H
#define TRACEMILL_BASE_CACHE_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/output_file.h"

struct cache;

struct cache_key {
    uint64_t low, high;
};

/* Start from a zeroed key. */
void cache_key_add(struct cache_key *key, struct bytes bytes);
void cache_key_add_string(struct cache_key *key, const char *string);
void cache_key_add_number(struct cache_key *key, uint64_t number);
/* In hex, and interned. */
const char *cache_key_name(struct cache_key key);

/* `folder` is NULL for the user's own. Returns NULL if it cannot be made or written to. */
struct cache *cache_open(const char *folder, uint64_t most_bytes);
/* Deletes the entries that were used longest ago, until the rest fit. Accepts NULL. */
void cache_close(struct cache *cache);

/* A descriptor, or -1. The caller checks that the content is whole, and is that of the key. */
int cache_read(struct cache *cache, struct cache_key key);
/* End the draft with cache_commit() or output_file_discard(). */
bool cache_draft(struct cache *cache, struct cache_key key, struct output_file *draft);
void cache_commit(struct cache *cache, struct output_file *draft);

/* For plain bytes, which these check. Give the content to cache_unmap() after use. */
bool cache_map(struct cache *cache, struct cache_key key, struct bytes *content);
void cache_unmap(struct bytes content);
void cache_put(struct cache *cache, struct cache_key key, const struct bytes *pieces, size_t count);

#endif
