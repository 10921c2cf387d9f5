#include "pipeline/driver/chain.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/cli/progress.h"
#include "pipeline/cli/stage.h"
#include "pipeline/driver/progress_line.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIPE_SIZE = 1 << 20 };

static const char *program_path(enum stage stage) {
    return intern_format("%s/tracemill-%s", path_of_programs(), stage_name(stage));
}

static _Noreturn void become_stage(const struct chain *chain, enum stage stage, int in, int out,
                                   int progress) {
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* a killed driver leaves no stage behind */
    signal(SIGPIPE, SIG_DFL);
    if (in != STDIN_FILENO)
        setenv(CHAIN_VARIABLE, "1", 1);
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    if (progress >= 0 && stage == STAGE_DECODE)
        setenv(PROGRESS_VARIABLE, intern_format("%d", dup(progress)), 1);
    struct words command = {0};
    vec_push(&command, program_path(stage));
    vec_each (argument, &chain->arguments[stage])
        vec_push(&command, *argument);
    vec_push(&command, NULL);
    execv(command.items[0], (char **)command.items);
    fprintf(stderr, "tracemill: %s: cannot start: %s; build or install Tracemill again\n",
            command.items[0], strerror(errno));
    _exit(EXIT_FAILED);
}

static bool start_stages(const struct chain *chain, int progress, pid_t *pids,
                         struct error *error) {
    int in = STDIN_FILENO;
    bool ok = true;
    for (enum stage stage = 0; ok && stage < STAGE_COUNT; stage++) {
        if (!chain->runs[stage])
            continue;
        int ends[2] = {-1, STDOUT_FILENO};
        if (stage != STAGE_REPORT && (ok = pipe2(ends, O_CLOEXEC) == 0))
            fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
        pids[stage] = ok ? fork() : -1;
        if (pids[stage] == 0)
            become_stage(chain, stage, in, ends[1], progress);
        if (pids[stage] < 0)
            ok = fail(error,
                      "cannot start tracemill-%s: %s; check the limits on processes and open files",
                      stage_name(stage), strerror(errno));
        if (in != STDIN_FILENO)
            close(in);
        if (ends[1] != STDOUT_FILENO)
            close(ends[1]);
        in = ends[0];
    }
    if (in > STDIN_FILENO)
        close(in);
    return ok;
}

static enum exit_code judge(const int *statuses, struct error *error) {
    int last = statuses[STAGE_REPORT];
    enum exit_code code = WIFEXITED(last) ? (enum exit_code)WEXITSTATUS(last) : EXIT_OK;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        int status = statuses[stage];
        /* A closed pipe is never the cause: either a later stage failed, or the reader has enough.
         */
        if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE) {
            error_format(error, "tracemill-%s died (%s); %s", stage_name(stage),
                         strsignal(WTERMSIG(status)),
                         WTERMSIG(status) == SIGKILL
                             ? "if the machine ran out of memory, lower --jobs"
                             : "run the command again, and report a fault if it dies again");
            return EXIT_FAILED;
        }
        int exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_OK;
        if (exit_code > EXIT_INCONCLUSIVE)
            error_format(error,
                         "tracemill-%s failed with exit code %d; build or install Tracemill again",
                         stage_name(stage), exit_code);
        if (exit_code > EXIT_INCONCLUSIVE ||
            (exit_code && stage != STAGE_REPORT && code != EXIT_USAGE))
            return exit_code == EXIT_USAGE ? EXIT_USAGE : EXIT_FAILED;
    }
    return code;
}

enum exit_code chain_run(const struct chain *chain, struct error *error) {
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (chain->runs[stage] && access(program_path(stage), X_OK) != 0) {
            error_format(error, "%s: cannot start: %s; build or install Tracemill again",
                         program_path(stage), strerror(errno));
            return EXIT_FAILED;
        }
    }
    int progress[2] = {-1, -1};
    if (chain->shows_progress && pipe2(progress, O_CLOEXEC) != 0)
        progress[0] = progress[1] = -1;
    pid_t pids[STAGE_COUNT] = {0};
    signal(SIGCHLD, SIG_DFL);
    bool started = start_stages(chain, progress[1], pids, error);
    if (progress[0] >= 0) {
        close(progress[1]);
        progress_line_show(progress[0]);
        close(progress[0]);
    }
    int statuses[STAGE_COUNT] = {0};
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        while (pids[stage] > 0 && waitpid(pids[stage], &statuses[stage], 0) < 0 && errno == EINTR)
            continue;
    return started ? judge(statuses, error) : EXIT_FAILED;
}
