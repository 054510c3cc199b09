/* summary.json: the members that all workloads share. docs/running.md describes them. */
#pragma once

#include "base/statistics.h"
#include "io/json.h"
#include "run/meter.h"
#include "run/settings.h"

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

/* What is known without asking the other ranks. */
Status summary_begin(const Runtime *runtime, const char *command, const char *status,
                     json_t *summary);

/* Collective. Times, memory and traffic, and the checksum from each rank's part of it. */
Status summary_add_measures(Runtime *runtime, const Timing *timing, uint64_t checksum,
                            json_t *summary);

/* Into the folder and, with --json, to standard output. */
Status summary_write(const RunSettings *settings, const json_t *summary);

/* Of the summary in a folder; 0 if there is none to read. */
double summary_read_gpu_hours(const char *folder);

void summary_log(Log *log, const json_t *summary);
