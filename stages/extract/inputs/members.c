#include "stages/extract/inputs/members.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/reader.h"
#include "stages/extract/inputs/list.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>

enum { BLOCK_SIZE = 256 << 10, FREE_ALLOWANCE = 64 << 20, MOST_RATIO = 1000 };

struct unpacking {
    const struct input *packed;
    struct archive *archive;
    uint8_t *block;
    uint64_t allowance;
    size_t taken;
    member_handler *handle;
    void *context;
};

static bool damaged(const struct unpacking *unpacking, struct error *error) {
    const char *cause = archive_error_string(unpacking->archive);
    return fail(error, "%s: cannot be unpacked: %s; copy it again", unpacking->packed->name,
                cause ? cause : "it is cut or damaged");
}

/* The first `size` bytes are in the block already. */
static bool copy_member(struct unpacking *unpacking, la_ssize_t size, struct input *member,
                        struct error *error) {
    bool is_written = (member->descriptor = file_open_scratch()) >= 0;
    for (; is_written && size > 0;
         size = archive_read_data(unpacking->archive, unpacking->block, BLOCK_SIZE)) {
        if ((uint64_t)size > unpacking->allowance)
            return fail(
                error,
                "%s: unpacks to more than the limit of %d times its size; unpack it yourself",
                unpacking->packed->name, MOST_RATIO);
        unpacking->allowance -= (uint64_t)size;
        is_written = file_write_all(member->descriptor, unpacking->block, (size_t)size);
    }
    if (!is_written)
        return input_cannot_spool(member, error);
    return size < 0 ? damaged(unpacking, error) : input_map(member, error);
}

static bool is_wanted(const char *name, struct bytes start) {
    if (reader_recognizes(start))
        return string_equals(path_basename(name), PROFILE_NAME);
    return input_name_is_recording(name) ||
           (bytes_start_with(start, "PERFILE2", 8) && !string_ends_with(name, ".old"));
}

static bool take_member(struct unpacking *unpacking, const char *name, struct error *error) {
    const struct input *packed = unpacking->packed;
    la_ssize_t size = archive_read_data(unpacking->archive, unpacking->block, BLOCK_SIZE);
    if (size < 0)
        return damaged(unpacking, error);
    if (name && fnmatch("@(data|snapshot.ini)", path_basename(name), FNM_EXTMATCH) == 0)
        return fail(error,
                    "%s: %s is part of a recording that is a folder, whose files are read in "
                    "place; unpack it first",
                    packed->name, name);
    if (name && !is_wanted(name, (struct bytes){unpacking->block, (size_t)size}))
        return true;
    struct input member = {name ? intern_format("%s:%s", packed->name, name) : packed->name,
                           packed->origin, .descriptor = -1, .depth = packed->depth + 1};
    unpacking->taken++;
    bool ok = copy_member(unpacking, size, &member, error) &&
              unpacking->handle(unpacking->context, &member, name, error);
    input_close(&member);
    return ok;
}

static bool take_members(struct unpacking *unpacking, bool *is_packed, struct error *error) {
    struct archive *archive = unpacking->archive;
    struct bytes content = unpacking->packed->content;
    if (archive_read_open_memory(archive, content.data, content.size) != ARCHIVE_OK)
        return damaged(unpacking, error);
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        bool is_lone = archive_format(archive) == ARCHIVE_FORMAT_RAW;
        if (is_lone && archive_filter_count(archive) == 1) {
            *is_packed = false;
            return true;
        }
        if (archive_entry_filetype(entry) == AE_IFREG &&
            !take_member(unpacking,
                         is_lone ? NULL : path_normalize(intern(archive_entry_pathname(entry))),
                         error))
            return false;
    }
    if (status != ARCHIVE_EOF)
        return damaged(unpacking, error);
    return unpacking->taken || fail(error,
                                    "%s: an archive with no recording in it; if `perf archive` "
                                    "made it, pass it with --archive",
                                    unpacking->packed->name);
}

bool members_read(const struct input *packed, bool *is_packed, member_handler *handle,
                  void *context, struct error *error) {
    struct unpacking unpacking = {packed,
                                  archive_read_new(),
                                  memory_zeroed(BLOCK_SIZE, 1),
                                  FREE_ALLOWANCE + packed->content.size * MOST_RATIO,
                                  0,
                                  handle,
                                  context};
    archive_read_support_filter_bzip2(unpacking.archive);
    archive_read_support_filter_gzip(unpacking.archive);
    archive_read_support_filter_lz4(unpacking.archive);
    archive_read_support_filter_xz(unpacking.archive);
    archive_read_support_filter_zstd(unpacking.archive);
    archive_read_support_format_tar(unpacking.archive);
    archive_read_support_format_zip(unpacking.archive);
    archive_read_support_format_raw(unpacking.archive);
    *is_packed = true;
    bool ok = take_members(&unpacking, is_packed, error);
    archive_read_free(unpacking.archive);
    free(unpacking.block);
    return ok;
}
