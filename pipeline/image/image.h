/* A file of code: an ELF program, library, kernel or core. Once opened it never changes, so any
 * thread may read it. Addresses are the image's own: the ones that objdump shows. */
#ifndef TRACEMILL_IMAGE_IMAGE_H
#define TRACEMILL_IMAGE_IMAGE_H

#include "pipeline/base/address_set.h"
#include "pipeline/base/bytes.h"
#include "pipeline/base/memory.h"

struct segment {
    uint64_t address, offset;
    uint64_t size; /* in the file, and always inside it */
    uint64_t memory_size;
    bool executable, writable;
};

struct section {
    const char *name;
    uint64_t address, size, flags; /* flags: SHF_* */
    uint32_t type, link, info;     /* type: SHT_* */
    struct bytes content;          /* as stored, perhaps compressed; empty for SHT_NOBITS */
    uint64_t alignment;
};

struct symbol {
    uint64_t address, size;
    const char *name;      /* points into the image */
    uint8_t type, binding; /* STT_*, STB_* */
    uint16_t section;
};

struct symbols {
    struct symbol *items;
    size_t count, capacity;
};

struct image {
    const char *location; /* where it was found, for messages */
    const char *build_id; /* lower-case hex; empty if it has none */
    struct bytes content;
    uint16_t machine, type; /* EM_*, ET_* */
    bool is_64_bit;
    uint64_t entry;
    VEC(struct segment) segments; /* PT_LOAD */
    VEC(struct section) sections; /* by their index */

    bool is_cut; /* the file ends before its table of sections does */

    /* For images that are made in memory. */
    bool is_raw, borrows_content, is_from_kcore;
    const struct image *original; /* the file whose code was replaced by kcore's */
    struct symbols given_symbols;
    struct address_set unlinked; /* branches whose targets are not in the file */
};

/* NULL unless it is a little-endian ELF file. */
struct image *image_open(const char *path);
/* The same for content in memory from file_map(), which the image then owns. */
struct image *image_adopt(struct bytes content, const char *location);
/* The same for content that outlasts the image. */
struct image *image_borrow(struct bytes content, const char *location);
/* Bare code at an address. Borrows the bytes, unless `borrows_content` is then cleared. */
struct image *image_of_code(struct bytes code, uint64_t address, const char *location);
/* One whose code may be written, and all sections if it is relocatable. It borrows the rest from
 * `file`. NULL if there is no room. */
struct image *image_writable_copy(const struct image *file);
void image_close(struct image *image);

/* NULL if there is none. */
const struct section *image_section(const struct image *image, const char *name);
const struct segment *image_segment_at(const struct image *image, uint64_t address);
/* The bytes from `address` to the end of its segment; empty if the file holds none there. */
struct bytes image_bytes_at(const struct image *image, uint64_t address);
/* Whether code can be read from it: a separate debug file has the sections but not their bytes. */
bool image_has_code(const struct image *image);
bool image_has_dwarf(const struct image *image);

/* The build ID among ELF notes; empty if there is none. */
const char *image_build_id_in(struct bytes notes, uint64_t alignment);
/* What records call an image, so that one file under two paths or in two recordings is one image:
 * its build ID, or else a hash of its content. */
const char *image_identity(const struct image *image);
#define CONTENT_IDENTITY "content-" /* starts such a hash */
/* The identity of an image that is not at hand. */
const char *image_identity_of_absent(const char *path, const char *build_id);

/* Entry `index` of a symbol table, defined or not; false past its end. */
bool image_symbol_at(const struct image *image, const struct section *table, uint64_t index,
                     struct symbol *symbol);
/* 0 if there is no symbol of that name. */
uint64_t image_symbol_address(const struct image *image, const char *name);
/* Appends the defined symbols of .symtab and .dynsym, mapping symbols ($x, $d) included. */
void image_add_symbols(const struct image *image, struct symbols *symbols);

#endif
