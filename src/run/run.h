/* A whole run of a workload, from its settings to its summary. */
#pragma once

#include "run/workload.h"

typedef struct {
    RuntimeSettings runtime;
    Path dir;
    bool overwrite;
    Path trace;
    bool dry_run;
    int64_t ranks;
    bool json;
    bool quiet;
} RunSettings;

OptionGroup run_options(RunSettings *settings);

/* Collective. `options` describe both kinds of settings, for run.ini. */
Status run_workload(World *world, const Workload *workload, void *workload_settings,
                    RunSettings *settings, const Options *options);
