/* The V-cycle, with two smoothing steps before and after each coarse correction. For a symmetric
 * matrix they are those of a Chebyshev polynomial of the fourth kind (Lottes 2023), which needs no
 * lower bound of the spectrum. For any other they are l1-Jacobi sweeps (Baker et al. 2011). */
#pragma once

#include "sparse/multigrid/hierarchy.h"
#include "sparse/multigrid/operator.h"
#include "sparse/spmv.h"

/* The smoother goes back and forth between a level's two vectors. */
typedef enum { VECTOR_OF_RESIDUAL, VECTOR_OF_ITERATE, CYCLE_VECTORS } CycleVector;

typedef struct {
    Operator a;
    Operator p;
    Operator r;
    int64_t stride; /* between the vectors of a bundle, in the next two */
    double *rhs;    /* the finest has the caller's */
    double *vectors[CYCLE_VECTORS];
    Halo for_a[CYCLE_VECTORS];
    Halo for_r; /* of the residual */
    Halo for_p; /* of the next level's iterate */
} CycleLevel;

/* Start it zeroed, and call cycle_free afterwards, also after a failure. */
typedef struct {
    const Hierarchy *hierarchy;
    Spmv *finest;
    int width;
    CycleLevel levels[LEVEL_LIMIT];
    Memory memory;
} Cycle;

/* For bundles of up to `width` vectors. It borrows the hierarchy, and the finest matrix, which need
 * not be made yet. */
Status cycle_create(const Setup *setup, const Hierarchy *hierarchy, Spmv *finest, int width,
                    Cycle *cycle);
void cycle_free(Cycle *cycle);

/* Collective. Queues one cycle for each A z = r, from a z of zeros. */
Status cycle_apply(Cycle *cycle, const ResidualBundle *bundle);
