/* What a solve hands back: x, and its part of the summary. */
#pragma once

#include "driver/solve/solve.h"

/* The output, with this rank's window of x but no data. */
MatrixOutput results_output(const Solve *solve);

/* Collective. For a solve that is over. */
Status results_write(Solve *solve, const OutputTarget *target);

/* As `report` in driver/workload.h. */
Status results_report(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes);
