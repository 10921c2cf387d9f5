#include "stages/decode/context/names.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text_file.h"

static bool take_number(char **line, uint64_t *number) {
    char *start = *line;
    *number = strtoull(start, line, 16);
    return *line != start && (**line == ' ' || **line == '\t');
}

bool names_add_jit_map(struct names *names, struct bytes text) {
    struct text copy = {0};
    text_file_decode(&copy, text);
    bool is_whole = strlen(text_string(&copy)) == copy.size;
    for (char *rest = (char *)text_string(&copy), *line; (line = text_file_cut_line(&rest));) {
        struct name name = {.rank = names->count};
        line += strspn(line, " \t");
        if (!*line || *line == '#')
            continue;
        bool is_read = take_number(&line, &name.start) && take_number(&line, &name.size);
        is_whole &= is_read;
        line += strspn(line, " \t");
        size_t size = strlen(line);
        while (size && (line[size - 1] == ' ' || line[size - 1] == '\t'))
            size--;
        name.text = intern_bytes((struct bytes){(const uint8_t *)line, size});
        if (is_read && name.size && size)
            vec_push(names, name);
    }
    text_free(&copy);
    return is_whole;
}

static int compare_names(const void *left, const void *right) {
    const struct name *a = left, *b = right;
    if (a->start != b->start)
        return compare_u64(a->start, b->start);
    return a->rank != b->rank ? compare_u64(b->rank, a->rank) : strcmp(a->text, b->text);
}

void names_index(struct names *names) {
    vec_sort(names, compare_names);
    size_t kept = 0;
    vec_each (name, names) {
        struct name *last = kept ? &names->items[kept - 1] : NULL;
        if (last && last->start == name->start)
            continue;
        if (last)
            last->size = min_u64(last->size, name->start - last->start);
        names->items[kept++] = *name;
    }
    names->count = kept;
}

const struct name *names_at(const struct names *names, uint64_t address) {
    size_t count = vec_rank(names, start, address);
    const struct name *name = count ? &names->items[count - 1] : NULL;
    return name && address - name->start < name->size ? name : NULL;
}
