/* A whole run of a workload, from its settings to its summary. */
#pragma once

#include "driver/settings.h"
#include "driver/workload.h"

/* Collective. `options` describe both kinds of settings. A run that stops early, with a checkpoint,
 * returns a Status of EXIT_STOPPED. */
Status run_workload(World *world, const Workload *workload, void *workload_settings,
                    RunSettings *settings, const Options *options);
