/* Statistics of the magnitudes in each vector, a row of A or a column of B, for the Ozaki scheme's
 * error bound. They take two passes over the matrix, in integers, so that they do not depend on the
 * grid. */
#pragma once

#include "dense/blocks.h"
#include "kernels/dense/ozaki.h"

/* Of one vector. Its sizes are the absolute values of its entries, and its clipped sizes are those
 * cut off at about twice their geometric mean. Each value is rounded in the direction that keeps
 * the bound valid. */
typedef struct {
    bool is_zero;
    int bottom;  /* 2^bottom divides every entry */
    double norm; /* Euclidean, in units of 2^norm_unit */
    int norm_unit;
    double mean; /* of the clipped sizes, in units of 2^mean_unit */
    int mean_unit;
    double variation; /* their standard deviation, over that mean */
    double excess;    /* the mean of the sizes, over that mean */
} VectorSizes;

/* This rank's vectors of one factor. Start it zeroed. */
typedef struct {
    const Blocks *blocks;
    MatrixRole which;
    int64_t count;
    VectorSizes *vectors;

    int64_t *fields;       /* pinned */
    Quantizer *quantizers; /* pinned */
    int64_t *device_fields;
    Quantizer *device_quantizers;
} FactorStatistics;

/* For a factor whose `count` is set. */
void statistics_take_arrays(Memory *memory, FactorStatistics *factor);

/* Collective. Fills in the vectors of A and of B, unless an entry is not finite. */
Status statistics_find(FactorStatistics factors[2], bool *is_finite);
