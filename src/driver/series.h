/* diagnostics.csv, of any workload: a table whose first column counts steps, and which a resumed
 * run continues. For one rank only. */
#pragma once

#include "driver/workload.h"

/* Start it zeroed. */
typedef struct {
    Path path;
    FILE *file;
} Series;

/* Keeps the rows up to that of `last_step`, and drops those that a launch added after its last
 * checkpoint; if they may not come again, it sets them aside. A negative step starts afresh.
 * `header` is without its line end. */
Status series_open(Log *log, const OutputTarget *target, const char *header, int64_t last_step,
                   Series *series);
void series_close(Series *series);

/* `rows` rows for the steps from `step` on, each with `count` values. */
Status series_add(Series *series, int64_t step, int64_t rows, const double *values, int count);
