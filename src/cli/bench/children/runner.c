#include "cli/bench/children/runner.h"

#include "cli/bench/children/scratch.h"
#include "driver/folder.h"
#include "driver/signals.h"
#include "io/text/spelling.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGPIPE};

static const double LOOK_SECONDS = 0.05;

Status runner_catch_signals(void)
{
    for (int s = 0; s < COUNT_OF(SIGNALS); s++) {
        TRY(signal_catch_every(SIGNALS[s]));
    }
    return OK;
}

static int arrived_signal(void)
{
    for (int s = 0; s < COUNT_OF(SIGNALS); s++) {
        if (signal_arrived(SIGNALS[s])) {
            return SIGNALS[s];
        }
    }
    return 0;
}

Status runner_check_signals(void)
{
    if (!arrived_signal()) {
        return OK;
    }
    Status status = failure("stopped by a signal (%s)", strsignal(arrived_signal()));
    status->code = EXIT_STOPPED;
    return status;
}

Status runner_open(Runner *runner)
{
    const char *temporary = getenv("TMPDIR");
    TRY(path_resolve("/proc/self/exe", runner->program));
    return scratch_make(temporary && *temporary ? temporary : "/tmp", "bench", runner->folder);
}

Status runner_close(Runner *runner)
{
    return *runner->folder ? scratch_remove(runner->folder) : OK;
}

/* Open MPI would bind each rank to one core, and refuse root, or more ranks than cores. */
static void add_launcher(Arguments *command, int ranks)
{
    char mpi[96];
    world_describe_mpi(mpi, sizeof mpi);
    arguments_add_all(command, WORDS("mpirun", "-np"));
    arguments_add(command, "%d", ranks);
    if (strstr(mpi, "Open MPI")) {
        arguments_add_all(command,
                          WORDS("--bind-to", "none", "--oversubscribe", "--allow-run-as-root"));
    }
}

static void compose(const Runner *runner, RunRequest request, Arguments *command)
{
    if (request.ranks > 1) {
        add_launcher(command, request.ranks);
    }
    arguments_add(command, "%s", runner->program);
    arguments_add_all(command, (const char *const *)request.words->each);
    arguments_add_all(command, (const char *const *)runner->options.each);
    arguments_add(command, "--transport=%s", TRANSPORT_NAMES[request.transport]);
    arguments_add(command, "--dir=%s/%s", runner->folder, request.name);
    arguments_add_all(command, WORDS("--overwrite", "--quiet"));
    command->overflowed |= runner->options.overflowed || request.words->overflowed;
}

/* mpirun passes SIGUSR1 on to its ranks. After SIGTERM it would kill them. */
static Status wait_for(Child *child)
{
    for (bool has_asked = false; !child->has_ended;) {
        if (!has_asked && arrived_signal()) {
            kill(child->id, SIGUSR1);
            has_asked = true;
        }
        TRY(child_wait(child, LOOK_SECONDS));
    }
    return runner_check_signals();
}

static Status read_summary(const Runner *runner, RunRequest request, json_t **summary)
{
    int ranks = request.ranks;
    Path path;
    TRY(path_format(path, "%s/%s/" SUMMARY_NAME, runner->folder, request.name));
    *summary = json_load_file(path, 0, NULL);
    if (!*summary || remove(path) != 0) {
        return failure("the run left no summary");
    }
    int found = (int)json_integer_value(json_object_get(*summary, "ranks"));
    return found == ranks ? OK
                          : failure("mpirun started a job of %d, not of %d; is it another MPI's?",
                                    found, ranks);
}

Status runner_run(const Runner *runner, RunRequest request, json_t **summary)
{
    Arguments command = {0};
    Child child;
    *summary = NULL;
    compose(runner, request, &command);
    TRY(runner_check_signals());
    TRY(child_start((ChildSpec){.command = &command, .variables = request.variables}, &child));
    TRY(wait_for(&child));
    if (child.code != 0) {
        Status status = failure("the run ended with exit %d", child.code);
        status->code = child.code == EXIT_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_FAILED;
        return status;
    }
    return read_summary(runner, request, summary);
}
