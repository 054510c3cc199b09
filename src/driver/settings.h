/* The options that every run has. */
#pragma once

#include "io/options/options.h"
#include "runtime/runtime.h"

enum { MOST_PLANNED_RANKS = 1 << 24 };

typedef struct {
    RuntimeSettings runtime;
    Path dir;
    bool resume;
    bool overwrite;
    bool requeueable;
    Interval checkpoint_every;
    double wall_limit;
    Path trace;
    bool dry_run;
    int64_t ranks;
    bool traffic;
    bool json;
    bool quiet;
} RunSettings;

OptionGroup run_options(RunSettings *settings);

Status run_settings_check(const RunSettings *settings, int ranks);

/* Whether checkpoints are written without a request to stop. */
bool run_keeps_checkpoints(const RunSettings *settings);
