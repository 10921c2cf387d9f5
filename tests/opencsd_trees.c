/* Makes a decode tree that is never destroyed a leak that LeakSanitizer reports.
 *
 * OpenCSD keeps every tree on a global list, so a forgotten one stays reachable. Sanitized builds
 * are linked with --wrap for the two calls below, and each tree gets a token that nothing points
 * to.
 */
#include <opencsd/c_api/opencsd_c_api.h>
#include <pthread.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
__typeof__(ocsd_create_dcd_tree) __real_ocsd_create_dcd_tree, __wrap_ocsd_create_dcd_tree;
__typeof__(ocsd_destroy_dcd_tree) __real_ocsd_destroy_dcd_tree, __wrap_ocsd_destroy_dcd_tree;

struct live_tree {
    dcd_tree_handle_t tree;
    uintptr_t inverted_token;
    struct live_tree *next;
};

static struct live_tree *live_trees;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

dcd_tree_handle_t __wrap_ocsd_create_dcd_tree(ocsd_dcd_tree_src_t source, uint32_t flags) {
    dcd_tree_handle_t tree = __real_ocsd_create_dcd_tree(source, flags);
    if (!tree)
        return NULL;
    struct live_tree *live = malloc(sizeof *live);
    if (!live)
        abort();
    pthread_mutex_lock(&lock);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the token is hidden on purpose */
    *live = (struct live_tree){tree, ~(uintptr_t)malloc(1), live_trees};
    live_trees = live;
    pthread_mutex_unlock(&lock);
    return tree;
}

void __wrap_ocsd_destroy_dcd_tree(dcd_tree_handle_t tree) {
    pthread_mutex_lock(&lock);
    struct live_tree **link = &live_trees;
    while (*link && (*link)->tree != tree)
        link = &(*link)->next;
    struct live_tree *live = *link;
    if (!live)
        abort(); /* destroyed twice */
    *link = live->next;
    pthread_mutex_unlock(&lock);
    free((void *)~live->inverted_token); /* NOLINT(performance-no-int-to-ptr) */
    free(live);
    __real_ocsd_destroy_dcd_tree(tree);
}
/* NOLINTEND(bugprone-reserved-identifier) */
