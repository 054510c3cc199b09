/* Progress on standard error: a bar on a terminal, and in a log plain lines that grow rarer. */
#pragma once

#include "driver/workload.h"

typedef struct {
    int64_t step;
    double elapsed;
} Mark;

typedef struct {
    Log *log;
    bool on_terminal;
    Mark marks[2];
    double started;
    double due; /* seconds after the start */
} Progress;

Progress progress_start(Log *log, int64_t first_step);

/* Cheap enough to call after every step. */
void progress_show(Progress *progress, const Position *position);
