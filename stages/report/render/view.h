/* Builds the cJSON trees behind summary.json and the templates.
 *
 * Nodes come from one stack of memory, since pages make and drop them by the thousand: never pass
 * them to cJSON_Delete(). A key must outlive its node, and is NULL inside an array. */
#ifndef TRACEMILL_REPORT_RENDER_VIEW_H
#define TRACEMILL_REPORT_RENDER_VIEW_H

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* Each appends a node to `parent`, unless that is NULL, and returns it. */
cJSON *view_object(cJSON *parent, const char *key);
/* The same for an object that several topics add to: only the first call makes it. */
cJSON *view_shared_object(cJSON *parent, const char *key);
cJSON *view_array(cJSON *parent, const char *key);
/* A printable copy of `string`. NULL or empty adds nothing. */
cJSON *view_text(cJSON *parent, const char *key, const char *string);
/* Borrows `string` as it is. */
cJSON *view_verbatim(cJSON *parent, const char *key, const char *string);
cJSON *view_format(cJSON *parent, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
cJSON *view_flag(cJSON *parent, const char *key, bool value);
/* Exact in all 64 bits. */
cJSON *view_number(cJSON *parent, const char *key, uint64_t value);
cJSON *view_real(cJSON *parent, const char *key, double value);
/* `part` as a fraction of `whole`; 0 if that is 0. */
cJSON *view_share(cJSON *parent, const char *key, uint64_t part, uint64_t whole);
cJSON *view_address(cJSON *parent, const char *key, uint64_t address);
/* {"hit": ..., "total": ...} */
cJSON *view_ratio(cJSON *parent, const char *key, uint64_t hit, uint64_t total);
/* Shows a finished node in a second place. */
cJSON *view_alias(cJSON *parent, const char *key, const cJSON *node);

/* NULL if `parent` is NULL or has no such member. */
cJSON *view_member(const cJSON *parent, const char *key);

/* About how many bytes of JSON the node makes, without white space. */
uint64_t view_printed_size(const cJSON *node);

/* Frees `node` and every node made after it. */
void view_release(cJSON *node);

#endif
