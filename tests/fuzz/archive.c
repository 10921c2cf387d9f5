/* The output of `perf archive`, and a compressed kernel module. */
#include "pipeline/image/find/archive.h"

#include "pipeline/base/intern.h"
#include "tests/fuzz/support/harness.h"

#define BUILD_ID "abababababababababababababababababababab"

/* In a tar header of POSIX's ustar format. */
enum { BLOCK = 512, CHECKSUM_AT = 148, CHECKSUM_SIZE = 8, MAGIC_AT = 257 };

/* Without this, nearly every change to a member's name or size would end at its checksum. */
static void seal_header(uint8_t *header) {
    memset(header + CHECKSUM_AT, ' ', CHECKSUM_SIZE);
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += header[i];
    snprintf((char *)header + CHECKSUM_AT, CHECKSUM_SIZE, "%06o", sum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    uint8_t *sealed = memory_copy(data, size);
    for (size_t at = 0; at + BLOCK <= size; at += BLOCK)
        if (memcmp(sealed + at + MAGIC_AT, "ustar", 5) == 0)
            seal_header(sealed + at);
    const char *path = harness_file((struct bytes){sealed, size});
    free(sealed);

    struct image_archive *archive = image_archive_open(intern(path));
    for (size_t index = 0; image_archive_find(archive, BUILD_ID, index);)
        index++;
    image_archive_kallsyms(archive, BUILD_ID);
    image_archive_close(archive);
    /* The next input has the same path, and an archive is kept until another is opened. */
    image_archive_close(image_archive_open(intern("/dev/null")));
    image_close(image_unpack((struct bytes){data, size}, path));
    return 0;
}
