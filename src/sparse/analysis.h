/* What the hosts find out about a square matrix before a solve: its symmetry, how the sizes of its
 * rows and columns differ, and its contrast. The choice of a method and a preconditioner rests on
 * this, and so does the test of convergence. Every call that returns a Status is collective. */
#pragma once

#include "sparse/host_halo.h"
#include "sparse/properties.h"

/* Sizes that differ by no more than this factor need no equilibration. */
enum { HARMLESS_SPREAD = 16 };

/* Start it zeroed. */
typedef struct {
    World *world;
    const CsrMatrix *csr; /* borrowed */
    MatrixProperties properties;
    bool is_symmetric;    /* to rounding */
    double column_spread; /* as properties.row_spread, once each row is divided by its size */
    double contrast;      /* properties.contrast, or what contrast_find raises it to */
    int64_t floating_row; /* in the input, from contrast_find; else -1 */
    HostHalo halo;        /* not made for the Poisson matrix */
} MatrixAnalysis;

/* All but what contrast_find adds. Call analysis_free afterwards, also if this fails. */
Status analysis_create(World *world, const CsrMatrix *csr, MatrixAnalysis *matrix);
void analysis_free(MatrixAnalysis *matrix);

/* Whether the sizes differ enough to hinder BiCGSTAB and GMRES. */
static inline bool analysis_needs_equilibration(const MatrixAnalysis *matrix)
{
    return fmax(matrix->properties.row_spread, matrix->column_spread) > HARMLESS_SPREAD;
}

/* The largest magnitude in each own column of W A, for row weights W, with room for the ghosts.
 * NULL weights divide each row by its size. `sizes` starts zeroed. */
Status analysis_column_sizes(const MatrixAnalysis *matrix, const double *weights, double *sizes);
