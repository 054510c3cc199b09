/* What multigrid needs to know of a system of equations, besides its matrix. */
#pragma once

#include "base/sizes.h"

enum { NEAR_NULL_LIMIT = 32 }; /* of the vectors, and of a node's unknowns */

/* Zeroed, it describes a scalar problem, whose near-null vector is constant. */
typedef struct {
    int64_t block_size; /* the consecutive rows of the input that form one node; 0 counts as 1 */
    int64_t count;      /* of vectors that A nearly annihilates; with none, a constant for each of a
                           node's unknowns */
    const double *vectors; /* on the host: for each of the rank's rows, its element of each */
} NearNullSpace;

/* Rigid-body modes: the translations, and a rotation for each pair of axes. */
static inline int64_t rigid_mode_count(int64_t dimensions)
{
    return dimensions * (dimensions + 1) / 2;
}

/* Their elements for the displacement along `axis` of a node at `position`. */
static inline void rigid_modes_at(const double *position, int64_t dimensions, int64_t axis,
                                  double *modes)
{
    for (int64_t a = 0; a < dimensions; a++) {
        *modes++ = a == axis;
    }
    for (int64_t a = 0; a < dimensions; a++) {
        for (int64_t b = a + 1; b < dimensions; b++) {
            *modes++ = axis == a ? -position[b] : axis == b ? position[a] : 0;
        }
    }
}
