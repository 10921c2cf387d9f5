/* DWARF, through the fast engine and through libdwarf where that declines. */
#include "stages/symbolize/dwarf/debug_info.h"
#include "tests/fuzz/support/harness.h"

/* The file also stands for each .dwo and for the .dwp, if it has their sections. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes content = {data, size};
    struct image *image = image_borrow(content, harness_scratch("program"));
    if (!image)
        return 0;
    harness_write(harness_scratch("program.dwp"), content);
    harness_write(harness_scratch("seed.dwo"), content);
    struct options options = harness_options();
    struct sources sources = {&options};
    struct debug_info info = {0};
    struct code code;
    code_read(&code, image, &(struct symbols){0}, true);
    debug_info_read(&info, image,
                    &(struct debug_request){&code, &sources, .unit_globs = &options.includes,
                                            .wants_definitions = true});
    for (size_t i = 1; i < info.rows.count; i++)
        if (info.rows.items[i - 1].address > info.rows.items[i].address)
            abort();
    debug_info_free(&info);
    sources_free(&sources);
    code_free(&code);
    image_close(image);
    return 0;
}
