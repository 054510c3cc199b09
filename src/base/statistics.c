#include "base/statistics.h"

#include "base/sizes.h"

#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

void statistics_sort(double *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, compare);
}

static int compare_integers(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

void statistics_sort_integers(int64_t *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, compare_integers);
}

double statistics_quantile(const double *sorted, int64_t count, double share)
{
    if (count == 0) {
        return 0;
    }
    double place = share * (double)(count - 1);
    int64_t below = (int64_t)place;
    int64_t above = size_min(below + 1, count - 1);
    return sorted[below] + (place - (double)below) * (sorted[above] - sorted[below]);
}

void sample_add(Sample *sample, double value)
{
    if (sample->seen++ % ((int64_t)1 << sample->halvings) != 0) {
        return;
    }
    if (sample->count == SAMPLE_LIMIT) {
        sample->count /= 2;
        sample->halvings++;
        for (int64_t i = 0; i < sample->count; i++) {
            sample->values[i] = sample->values[2 * i];
        }
    }
    sample->values[sample->count++] = value;
}

double sample_quantile(const Sample *sample, double share)
{
    Sample sorted = *sample;
    statistics_sort(sorted.values, sorted.count);
    return statistics_quantile(sorted.values, sorted.count, share);
}
