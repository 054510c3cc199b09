/* The direct solver of the coarsest level. */
#pragma once

#include "sparse/multigrid/matrix.h"

enum { COARSEST_ROWS = 160 };

/* Replaces a replicated matrix by its inverse, or if it is singular by a generalised one, which
 * holds some unknowns at zero. `magnitudes` are on the device, and as in Diagonal. */
Status coarsest_invert(const Setup *setup, const double *magnitudes, DeviceMatrix *matrix);
