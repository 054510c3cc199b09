/* Runs this same program as a job of its own, and reads its summary. */
#pragma once

#include "cli/bench/children/child.h"
#include "driver/runtime_options.h"
#include "io/json.h"
#include "io/path.h"

/* Start it zeroed. */
typedef struct {
    Arguments options; /* of every run */
    Path program;
    Path folder;
} Runner;

Status runner_refuse_launcher(const World *world, const char *benchmark);

/* Sets a bit for each of the names that `list` has. An empty list leaves `chosen` as it is. */
Status runner_choose(const char *option, const char *list, const char *const *names,
                     unsigned *chosen);

/* This takes no GPU, so that the runs have all of it. */
Status runner_choose_device(const RuntimeSettings *runtime, DeviceKind *device);

/* Gives every run that device, and the user's other options of the runtime but the transport. */
Status runner_pass_options(const Options *options, const RuntimeSettings *runtime,
                           DeviceKind device, Runner *runner);

/* From now on a signal that would end this process is only noted. */
Status runner_catch_signals(void);

/* Has the code EXIT_STOPPED once such a signal has come. */
Status runner_check_signals(void);

/* Call runner_close afterwards, also if this fails. */
Status runner_open(Runner *runner);
Status runner_close(Runner *runner);

typedef struct {
    const Arguments *words; /* the command, and its own options */
    const char *name;       /* of its folder, within the runner's */
    int ranks;              /* one needs no launcher */
    TransportKind transport;
    const Variable *variables; /* may be NULL */
} RunRequest;

/* The run's warnings and errors go to standard error. After a signal it is asked to stop and is
 * waited for, but never killed: a client of MPS that dies with kernels under way can break the
 * others. Release the summary afterwards, also if this fails. */
Status runner_run(const Runner *runner, RunRequest request, json_t **summary);
