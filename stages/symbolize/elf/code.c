#include "stages/symbolize/elf/code.h"

#include <elf.h>
#include <libdwarf/dwarf.h>

/* `*budget` keeps sections that share their bytes from adding up to more than the file. */
static void add_part(struct code *code, uint64_t address, struct bytes bytes, uint64_t *budget) {
    if (!bytes.size || bytes.size > *budget || span_end(address, bytes.size + 8) == UINT64_MAX ||
        (code->is_a64 && address % A64_WIDTH))
        return;
    *budget -= bytes.size;
    vec_push(&code->parts, (struct code_part){address, address + bytes.size, bytes.data});
}

static void find_parts(struct code *code, const struct image *image) {
    uint64_t budget = image->content.size;
    vec_each (section, &image->sections)
        if (section->flags & SHF_EXECINSTR && section->flags & SHF_ALLOC)
            add_part(code, section->address, section->content, &budget);
    if (!code->parts.count) {
        vec_each (segment, &image->segments)
            if (segment->executable)
                add_part(code, segment->address,
                         bytes_slice(image->content, segment->offset, segment->size), &budget);
    }
    vec_sort(&code->parts, compare_leading_u64);
    size_t kept = 0;
    vec_each (part, &code->parts) {
        if (kept && part->start < code->parts.items[kept - 1].end)
            continue;
        part->marks = memory_zeroed((part->end - part->start) / A64_WIDTH + 1, 1);
        code->parts.items[kept++] = *part;
    }
    code->parts.count = kept;
}

const struct code_part *code_part_at(const struct code *code, uint64_t address) {
    size_t before = vec_rank(&code->parts, start, address);
    return before && address < code->parts.items[before - 1].end ? &code->parts.items[before - 1]
                                                                 : NULL;
}

static void mark(const struct code *code, const struct code_part *near, uint64_t address,
                 uint8_t marks) {
    const struct code_part *part =
        near && address >= near->start && address < near->end ? near : code_part_at(code, address);
    if (part)
        part->marks[(address - part->start) / A64_WIDTH] |= marks;
}

struct mapping {
    uint64_t address;
    bool is_data;
};

static int compare_mappings(const void *left, const void *right) {
    const struct mapping *a = left, *b = right;
    return a->address != b->address ? compare_u64(a->address, b->address) : b->is_data - a->is_data;
}

/* Data runs from a $d symbol to the next $x or function. */
static void mark_data(const struct code *code, const struct symbols *symbols) {
    VEC(struct mapping) mappings = {0};
    bool has_data = false;
    vec_each (symbol, symbols) {
        const char *name = symbol->name;
        bool is_mapping = name[0] == '$' && name[1] && (!name[2] || name[2] == '.');
        /* The addresses of sections that are not loaded start at 0, and mean nothing here. */
        if ((is_mapping || symbol->type == STT_FUNC) && code_part_at(code, symbol->address)) {
            vec_push(&mappings, (struct mapping){symbol->address, is_mapping && name[1] == 'd'});
            has_data |= vec_last(&mappings)->is_data;
        }
    }
    if (has_data)
        vec_sort(&mappings, compare_mappings);
    for (size_t i = 0; i < mappings.count; i++) {
        if (!mappings.items[i].is_data)
            continue;
        const struct code_part *part = code_part_at(code, mappings.items[i].address);
        uint64_t end = i + 1 < mappings.count ? mappings.items[i + 1].address : UINT64_MAX;
        for (uint64_t at = mappings.items[i].address; at < min_u64(end, part->end); at += A64_WIDTH)
            mark(code, part, at, WORD_DATA);
    }
    vec_free(&mappings);
}

static void mark_branches(const struct code *code, const struct code_part *part) {
    size_t words = (part->end - part->start) / A64_WIDTH;
    for (size_t i = 0; i < words; i++) {
        uint32_t word = load_u32(part->bytes + i * A64_WIDTH);
        if (!a64_may_branch(word) || part->marks[i] & WORD_DATA)
            continue;
        struct a64_instruction branch = a64_classify(word);
        if (branch.flow == A64_DIRECT)
            mark(code, part, part->start + i * A64_WIDTH + (uint64_t)branch.displacement,
                 branch.is_call ? WORD_TARGET | WORD_ENTRY : WORD_TARGET);
        if (branch.is_conditional)
            part->marks[i] |= WORD_CONDITIONAL;
        else if (!branch.is_call && (branch.flow == A64_DIRECT || branch.flow == A64_INDIRECT))
            part->marks[i] |= WORD_NO_FALL_THROUGH;
    }
}

/* The search table of .eh_frame_hdr (Linux Standard Base), in the one encoding that linkers write.
 */
static void mark_unwind_entries(const struct code *code, const struct image *image) {
    /* The version; the encodings of eh_frame_ptr, of fde_count and of the table. */
    static const char usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                 DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const struct section *header = image_section(image, ".eh_frame_hdr");
    if (!header || !bytes_start_with(header->content, usual, sizeof usual))
        return;
    struct cursor table = cursor_over(bytes_slice(header->content, sizeof usual, UINT64_MAX));
    cursor_u32(&table); /* eh_frame_ptr */
    for (uint32_t left = cursor_u32(&table); left && table.left >= 8; left--) {
        int64_t offset = (int32_t)cursor_u32(&table);
        cursor_u32(&table);
        mark(code, NULL, header->address + (uint64_t)offset, WORD_ENTRY);
    }
}

void code_read(struct code *code, const struct image *image, const struct symbols *symbols,
               bool is_a64) {
    *code = (struct code){.is_a64 = is_a64};
    find_parts(code, image);
    if (!code->is_a64)
        return;
    mark_data(code, symbols);
    vec_each (part, &code->parts)
        mark_branches(code, part);
    mark_unwind_entries(code, image);
}

void code_free(struct code *code) {
    vec_each (part, &code->parts)
        free(part->marks);
    vec_free(&code->parts);
}
