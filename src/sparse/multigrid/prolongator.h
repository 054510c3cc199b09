/* The prolongator P of a level, by smoothed aggregation.
 *
 * A scalar problem has a constant on each aggregate, and smooths that with the strong entries
 * alone. Any other has aggregates of whole nodes, an orthonormal basis of the near-null vectors on
 * each, and smooths with all of A. */
#pragma once

#include "sparse/multigrid/smoother.h"

/* A level's near-null vectors on the device. A scalar problem has none. */
typedef struct {
    int64_t block_size;
    const int64_t *input_rows; /* on the host, if the rows are not in the order of their nodes */
    VectorSet vectors;
} Modes;

typedef struct {
    const DeviceMatrix *a;
    bool is_symmetric;
    Smoother smoother;
    const double *scales; /* as in Diagonal */
    Modes modes;
    bool smooths;    /* if not, P is the tentative prolongator */
    Memory *lasting; /* for the coarse partition */
    Memory *carried; /* for the coarse modes */
} Coarsening;

/* P has no columns if aggregation makes too little progress. */
Status prolongator_create(const Setup *setup, const Coarsening *job, DeviceMatrix *p,
                          Modes *coarse);
