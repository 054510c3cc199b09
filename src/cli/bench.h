/* The benchmarks. Each times the code that real runs use, checks its result, and prints it beside
 * a baseline from the same run. */
#pragma once

#include "base/statistics.h"
#include "io/json.h"
#include "run/runtime.h"

typedef struct {
    RuntimeSettings runtime;
    int64_t n;
    bool json;
} BenchSettings;

/* Collective. Adds to `results`, and unless settings->json is set prints a table on rank 0. */
Status bench_nbody(Runtime *runtime, const BenchSettings *settings, json_t *results);

typedef struct {
    double median;
    double spread; /* between the 10th and the 90th percentile, over the median */
    int repeats;
} Measurement;

/* Collective. Repeats `work` for about `seconds`, at least `least` times, after one untimed call.
 * Each time counts from the end of the one before, on the slowest rank. `work` must wait for the
 * bulk of what it queues. */
Status bench_time(Runtime *runtime, Status (*work)(void *context), void *context, double seconds,
                  int least, Measurement *measurement);

/* Collective. The flop/s of all ranks' devices together, doing only multiply-adds. */
Status bench_peak(Runtime *runtime, Precision precision, double *flops_per_second);
