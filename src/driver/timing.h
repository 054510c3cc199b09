/* How long a launch and its steps take, and the GPU hours that they cost. */
#pragma once

#include "base/statistics.h"
#include "driver/meter.h"

enum { WARM_UP_LAPS = 2 };

/* What the step loop measures. A lap is one call of the workload's `step`. */
typedef struct {
    double started;
    double setup;
    double gpus;              /* in use */
    double earlier_gpu_hours; /* of the run's earlier launches */
    int64_t laps;
    Sample step_seconds;
    Meter meter;
} Timing;

/* Collective. */
Status timing_count_gpus(Timing *timing, Runtime *runtime);
void timing_add_step(Timing *timing, double seconds);

/* Over all launches, if this one lasts `seconds`. */
double timing_gpu_hours(const Timing *timing, double seconds);
