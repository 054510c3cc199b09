/* One launch of a run: its state, which run.c steps, and how it is set up. */
#pragma once

#include "driver/stop_control.h"
#include "driver/summary.h"
#include "driver/take_folder.h"

typedef struct {
    World *world;
    const Workload *workload;
    void *workload_settings;
    void *self;
    RunSettings *settings;
    const Options *options;

    Runtime runtime;
    Resume resume;
    RunFolder run_folder;
    Record record;
    OutputTarget target;
    StopControl stop_control;
    Timing timing;
    int64_t saved_step; /* of a checkpoint that is as this launch would write it; else -1 */
    bool has_advanced;  /* by a step, or to a snapshot between two */
    bool owes_summary;
    bool keeps_checkpoint;     /* it was asked to, or has gone on from one */
    bool has_trial_checkpoint; /* that it wrote only to time the disk */
} Launch;

/* Collective. All up to the first output. The folder is taken last, so that bad input leaves
 * nothing behind and removes nothing. */
Status launch_set_up(Launch *launch);

/* Collective. The same checks, and the plan on standard output. */
Status launch_dry_run(Launch *launch);
