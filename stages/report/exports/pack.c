/* `tracemill pack`: a tar file of what the decode stage found, compressed as its name says. */
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/wording.h"
#include "stages/report/exports/exports.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

struct packer {
    struct archive *archive;
    struct table names; /* several recordings may need one file */
    bool is_skipping, has_failed;
};

static la_ssize_t write_block(struct archive *archive, void *context, const void *data,
                              size_t size) {
    (void)archive;
    struct exporting *exporting = context;
    text_add_bytes(&exporting->out->text, data, size);
    return (la_ssize_t)size;
}

static int add_filter(struct archive *archive, const char *path) {
    static const char *const filters[][2] = {
        {".bz2", "bzip2"}, {".gz", "gzip"}, {".tgz", "gzip"}, {".xz", "xz"}, {".zst", "zstd"}};
    for (size_t i = 0; path && i < COUNT_OF(filters); i++)
        if (string_ends_with(path, filters[i][0]))
            return archive_write_add_filter_by_name(archive, filters[i][1]);
    return ARCHIVE_OK;
}

static struct packer *packer_of(struct exporting *exporting) {
    if (exporting->state)
        return exporting->state;
    struct packer *packer = exporting->state = memory_zeroed(1, sizeof *packer);
    struct archive *archive = packer->archive = archive_write_new();
    packer->has_failed = archive_write_set_format_gnutar(archive) != ARCHIVE_OK ||
                         add_filter(archive, exporting->options->output) != ARCHIVE_OK;
    if (archive_filter_code(archive, 0) == ARCHIVE_FILTER_GZIP) /* for the same bytes each time */
        archive_write_set_filter_option(archive, NULL, "timestamp", NULL);
    archive_write_set_bytes_in_last_block(archive, 1);
    packer->has_failed = packer->has_failed || archive_write_open(archive, exporting, NULL,
                                                                  write_block, NULL) != ARCHIVE_OK;
    return packer;
}

static void start_member(struct packer *packer, const struct packed_file_record *file) {
    packer->is_skipping = table_at(&packer->names, table_key(intern(file->name)), 0)->number++;
    if (packer->is_skipping)
        return;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, file->name);
    archive_entry_set_size(entry, (la_int64_t)file->size);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    packer->has_failed |= archive_write_header(packer->archive, entry) < ARCHIVE_WARN;
    archive_entry_free(entry);
}

static void take_piece(struct exporting *exporting, const struct record *record) {
    if (record->type != RECORD_PACKED_FILE)
        return;
    const struct packed_file_record *file = &record->as.packed_file;
    struct packer *packer = packer_of(exporting);
    if (!file->offset && !packer->has_failed)
        start_member(packer, file);
    if (!packer->is_skipping && !packer->has_failed)
        packer->has_failed =
            archive_write_data(packer->archive, file->data.data, file->data.size) < 0;
}

static bool finish(struct exporting *exporting, struct error *error) {
    struct packer *packer = exporting->state;
    const char *output = exporting->options->output;
    if (!packer)
        return fail(error,
                    "pack: none of the recording's files is at hand; run it where the recording "
                    "was made, or see `tracemill info`");
    if (packer->has_failed || archive_write_close(packer->archive) != ARCHIVE_OK)
        return fail(error, "pack: %s", intern(archive_error_string(packer->archive)));
    if (output && !exporting->options->quiet)
        fprintf(stderr, "tracemill: packed %s into %s\n",
                wording_count(packer->names.count, "file"), output);
    return true;
}

static void release(struct exporting *exporting) {
    struct packer *packer = exporting->state;
    if (!packer)
        return;
    archive_write_fail(packer->archive); /* so that it pads no member that was cut short */
    archive_write_free(packer->archive);
    table_free(&packer->names);
    free(packer);
}

const struct exporter pack_exporter = {
    .stream = take_piece, .streamed = RECORD_PACKED_FILE, .finish = finish, .release = release};
