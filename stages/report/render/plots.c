#include "stages/report/render/plots.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/render/short_name.h"
#include "stages/report/render/view.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define LABEL_MARK "~~"

cJSON *plots_add(struct plots *plots, const char *name, const char *script) {
    vec_push(&plots->all, (struct plot){name, script, view_object(NULL, NULL)});
    return vec_last(&plots->all)->data;
}

void plots_show_in(struct plots *plots, cJSON *item) {
    vec_last(&plots->all)->item = item;
}

static const char *skip_characters(const char *at, size_t count) {
    for (; *at && count; count--)
        for (at++; (*at & 0xc0) == 0x80;)
            at++;
    return at;
}

void plots_label(struct plots *plots, cJSON *parent, const char *key, const char *text,
                 size_t most) {
    struct text clean = {0}, room = {0};
    text_add_printable(&clean, short_name(text, &room));
    text_free(&room);
    const char *label = text_string(&clean);
    size_t length = 0;
    for (const char *at = label; *at; at = skip_characters(at, 1))
        length++;
    if (length > most)
        label = intern_format("%.*s…%s", (int)(skip_characters(label, most / 2) - label), label,
                              skip_characters(label, length - (most - 1) / 2));
    view_format(parent, key, LABEL_MARK "%zu", plots->labels.count);
    vec_push(&plots->labels, intern(label));
    text_free(&clean);
}

/* Returns an errno value. Files in memory need no pipe to be watched and leave nothing behind. */
static int spawn(struct plots *plots, struct bytes script) {
    int files[3], status = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) {
        files[i] = memfd_create("gnuplot", MFD_CLOEXEC);
        if (files[i] < 0)
            status = errno;
        else
            posix_spawn_file_actions_adddup2(&actions, files[i], i);
    }
    if (!status &&
        (!file_write_all(files[0], script.data, script.size) || lseek(files[0], 0, SEEK_SET) != 0))
        status = errno;
    char *command[] = {"gnuplot", "--default-settings", NULL};
    if (!status)
        status = posix_spawnp(&plots->process, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < (status ? 3 : 1); i++)
        if (files[i] >= 0)
            close(files[i]);
    plots->drawings = files[1];
    plots->complaints = files[2];
    return status;
}

bool plots_start(struct plots *plots, struct templates *templates, struct error *error) {
    struct text script = {0};
    bool ok = true;
    vec_each (plot, &plots->all)
        ok = ok && template_render(templates, plot->script, (const cJSON *[]){plot->data, NULL},
                                   &script, error);
    int status = ok && script.size ? spawn(plots, text_bytes(&script)) : 0;
    if (status) {
        plots->process = 0;
        plots->failure =
            status == ENOENT
                ? "There are no plots because gnuplot was not found. Install the package "
                  "gnuplot-nox."
                : intern_format("There are no plots because gnuplot did not start: %s.",
                                strerror(status));
    }
    text_free(&script);
    return ok;
}

static const char *read_all(int descriptor) {
    struct bytes content;
    if (!file_map_descriptor(descriptor, &content) || !content.size)
        return "";
    const char *text = intern_bytes(content);
    file_unmap(content);
    return text;
}

/* Copies a drawing with its labels filled in, and without the title that gnuplot gives it. */
static void add_drawing(const struct plots *plots, const char *start, const char *end,
                        struct text *out) {
    const char *title = strstr(start, "<title"), *body = strstr(start, "<g ");
    if (title && title < body && body < end) {
        text_add_bytes(out, start, (size_t)(title - start));
        start = body;
    }
    for (const char *mark; (mark = strstr(start, LABEL_MARK)) && mark < end;) {
        text_add_bytes(out, start, (size_t)(mark - start));
        char *after;
        size_t number = strtoul(mark + strlen(LABEL_MARK), &after, 10);
        if (number < plots->labels.count)
            markup_add_text(out, plots->labels.items[number]);
        start = after;
    }
    text_add_bytes(out, start, (size_t)(end - start));
    text_add_char(out, '\n');
}

/* The last line that gnuplot printed names the cause. */
static const char *explain_failure(const struct plots *plots) {
    const char *cause = "it gave no reason";
    for (const char *at = read_all(plots->complaints); *(at += strspn(at, " \n"));
         at += strcspn(at, "\n"))
        cause = intern_format("%.*s", (int)min_u64(strcspn(at, "\n"), 200), at);
    return intern_format("Plots are missing because gnuplot failed: %s.", cause);
}

static void close_outputs(struct plots *plots) {
    close(plots->drawings);
    close(plots->complaints);
    plots->process = 0;
}

bool plots_finish(struct plots *plots, struct folder *folder, cJSON *inline_plots,
                  struct error *error) {
    if (!plots->process)
        return true;
    if (waitpid(plots->process, NULL, 0) < 0 && errno == EINTR)
        return fail(error, "interrupted");
    const char *next = read_all(plots->drawings), *closing = "</svg>";
    bool ok = true;
    vec_each (plot, &plots->all) {
        const char *start = strstr(next, "<svg"), *end = start ? strstr(start, closing) : NULL;
        /* A script that fails midway leaves its drawing open, and the next would take its name. */
        const char *following = end ? strstr(start + 1, "<svg") : NULL;
        if (!end || (following && following < end)) {
            plots->failure = explain_failure(plots);
            break;
        }
        next = end + strlen(closing);
        struct text drawing = {0};
        add_drawing(plots, start, next, &drawing);
        ok = ok && folder_write(folder, intern_format("plots/%s.svg", plot->name),
                                text_bytes(&drawing), error);
        view_alias(plot->item, "drawing",
                   view_verbatim(inline_plots, plot->name, intern(text_string(&drawing))));
        text_free(&drawing);
    }
    close_outputs(plots);
    return ok;
}

void plots_free(struct plots *plots) {
    if (plots->process) {
        kill(plots->process, SIGKILL);
        waitpid(plots->process, NULL, 0);
        close_outputs(plots);
    }
    vec_free(&plots->all);
    vec_free(&plots->labels);
}
