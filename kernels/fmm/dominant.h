/* The few dominant bodies of a system stay out of the trees as sources. Every particle sums their
 * force itself, in double. */
#pragma once

#include "kernels/particles/particles.h"

/* A body whose pull is summed in double, in the units of the trees. */
typedef struct {
    PointMass point;
    double softening; /* half the square of the length; a pair adds its two */
    int64_t index;
} PairSource;

/* The own particles, and all ranks' dominant bodies. */
typedef struct {
    int64_t count;
    const Particle *particles;
    PointMass *points;
    Softenings softenings;
    double inverse_length;
    int dominant;
    PairSource *bodies;
} DominantSet;

/* Copies the own dominant bodies to their places in the list, and takes the mass from their
 * points. */
typedef struct {
    DominantSet set;
    double least_mass;      /* in the run's units */
    const int64_t *indices; /* of the list's bodies */
} DominantExtract;

/* Adds their force. What single precision cannot hold of each total goes to its remainder. */
typedef struct {
    DominantSet set;
    Force *forces;
    Force *remainders;
    int64_t *not_finite; /* added to */
} DominantSum;
