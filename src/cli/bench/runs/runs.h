/* bench runs: whole commands with their default output, each started as a user would start it, and
 * judged against a run with a short fixed step. */
#pragma once

#include "driver/runtime_options.h"

typedef struct {
    Path chosen;
    Path galaxy;
} RunsSettings;

OptionGroup runs_options(RunsSettings *settings);

Status bench_runs(World *world, const Options *options, const RunsSettings *settings,
                  const RuntimeSettings *runtime, bool as_json);
