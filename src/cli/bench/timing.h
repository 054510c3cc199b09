/* How the benchmarks measure. */
#pragma once

#include "base/statistics.h"
#include "kernels/common/precision.h"
#include "runtime/memory.h"

/* A processor, with a stream. */
typedef struct {
    Device *device;
    Stream *stream;
} Worker;

typedef struct {
    double median;
    double spread; /* between the 10th and the 90th percentile, over the median */
    int repeats;
} Measurement;

/* Sorts the times. */
Measurement measurement_of(double *times, int count);

/* Repeats `work` for about `seconds`, at least `least` times, after one untimed call. `work` must
 * wait for the bulk of what it queues. With a world this is collective, and each time is the
 * slowest rank's; with NULL the rank is on its own. */
Status bench_time(World *world, Status (*work)(void *context), void *context, double seconds,
                  int least, Measurement *measurement);

/* The bytes/s, read plus written, of copies of this size within the device's memory. With a world,
 * of all its ranks together. */
Status bench_copy(World *world, const Worker *worker, int64_t bytes, double *bytes_per_second);

/* The flop/s of nothing but multiply-adds. With a world, of all its ranks together. */
Status bench_peak(World *world, const Worker *worker, Precision precision,
                  double *flops_per_second);
