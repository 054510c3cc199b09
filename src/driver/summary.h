/* summary.json: the members that all workloads share; see docs/reference/run-folder.md. */
#pragma once

#include "driver/settings.h"
#include "driver/timing.h"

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
