/* Medians and percentiles of timings and errors. */
#pragma once

#include <stdint.h>

void statistics_sort(double *values, int64_t count);
void statistics_sort_integers(int64_t *values, int64_t count);

/* The value below which `share` of the sorted values lie, interpolated; 0 if there are none. */
double statistics_quantile(const double *sorted, int64_t count, double share);

enum { SAMPLE_LIMIT = 4096 };

/* An evenly spaced sample of a series of any length. Start it zeroed. */
typedef struct {
    double values[SAMPLE_LIMIT];
    int count;
    int halvings; /* one value in 2^halvings is kept */
    int64_t seen;
} Sample;

void sample_add(Sample *sample, double value);
double sample_quantile(const Sample *sample, double share);
