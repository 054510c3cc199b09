/* A Plummer length for each type of body. Types come in runs of global indices, lowest first, and a
 * pair of bodies takes the mean of the squares of its two lengths. */
#pragma once

#include "base/sizes.h"
#include "kernels/common/portable.h"

enum { SOFTENING_TYPES = 6 };

typedef struct {
    double length[SOFTENING_TYPES];
    int64_t end[SOFTENING_TYPES]; /* the global index after the type's last body */
} Softenings;

FORMULA int softening_type(const Softenings *softenings, int64_t index)
{
    int type = 0;
    for (int t = 0; t < SOFTENING_TYPES - 1; t++) {
        type += index >= softenings->end[t];
    }
    return type;
}

FORMULA double softening_of(const Softenings *softenings, int64_t index)
{
    return softenings->length[softening_type(softenings, index)];
}

FORMULA bool softening_has_bodies(const Softenings *softenings, int type)
{
    return softenings->end[type] > (type > 0 ? softenings->end[type - 1] : 0);
}

/* The bodies from `first` on, up to one with another length or to `end`. */
FORMULA Range softening_run(const Softenings *softenings, int64_t first, int64_t end)
{
    double length = softening_of(softenings, first);
    int64_t next = first;
    for (int t = 0; t < SOFTENING_TYPES; t++) {
        if (softenings->end[t] > next) {
            if (softenings->length[t] != length) {
                break;
            }
            next = softenings->end[t];
        }
    }
    Range run = {first, (next < end ? next : end) - first};
    return run;
}

/* Among the types that have bodies. */
FORMULA bool softenings_differ(const Softenings *softenings)
{
    int64_t bodies = softenings->end[SOFTENING_TYPES - 1];
    return softening_run(softenings, 0, bodies).count < bodies;
}

/* For a sample that has one body of each `stride`. */
static inline Softenings softenings_of_sample(Softenings softenings, int64_t stride)
{
    for (int t = 0; t < SOFTENING_TYPES; t++) {
        softenings.end[t] = size_divide_up(softenings.end[t], stride);
    }
    return softenings;
}

FORMULA double softening_pair_squared(double a, double b)
{
    return (a * a + b * b) / 2;
}
