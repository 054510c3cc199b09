/* What a level's smoother needs to know of its matrix A. */
#pragma once

#include "sparse/multigrid/matrix.h"

typedef struct {
    double *inverse; /* D^-1 on the device; see kernels/multigrid/smoother_math.h */
    double radius;   /* an estimate of the spectral radius of D^-1 A */
    double bound;    /* the same with a margin, for the smoother */
} Smoother;

/* The inverse is taken from `lasting`. `magnitudes` and `scales`, which has room for A's ghosts,
 * are as in Diagonal. */
Status smoother_create(const Setup *setup, Memory *lasting, const DeviceMatrix *a,
                       Diagonal diagonal, Smoother *smoother);
