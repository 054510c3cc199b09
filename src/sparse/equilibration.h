/* How the sizes of a matrix's rows and columns differ, and the diagonal preconditioner that goes
 * with a weighting of its rows. The hosts work these out from their slabs. Every call that returns
 * a Status is collective. */
#pragma once

#include "sparse/host_halo.h"
#include "sparse/solver.h"
#include "sparse/traits.h"

/* A factor between sizes that no method or norm minds. */
enum { HARMLESS_SPREAD = 16 };

/* Start it zeroed. */
typedef struct {
    World *world;
    const SparseSlab *slab; /* which must keep its rows, unless the matrix is Poisson's */
    bool is_poisson; /* the recipe: one field, evenly scaled and firmly tied, so its plain residual
                        tells all */
    Traits traits;
    bool is_symmetric;    /* to rounding */
    double column_spread; /* as Traits.row_spread, once each row is divided by its size */
    double contrast;      /* Traits.contrast, or what ties_survey raises it to */
    int64_t floating_row; /* from ties_survey; else -1 */
    bool has_jacobi;      /* for the caller to set */
    HostHalo halo;        /* unless the matrix is Poisson's */
} Equilibration;

/* Call equilibration_free afterwards, also if this fails. */
Status equilibration_survey(World *world, const SparseSlab *slab, bool is_poisson,
                            Equilibration *matrix);
void equilibration_free(Equilibration *matrix);

/* Whether the sizes differ enough to hinder BiCGStab and GMRES. */
static inline bool equilibration_is_needed(const Equilibration *matrix)
{
    return fmax(matrix->traits.row_spread, matrix->column_spread) > HARMLESS_SPREAD;
}

/* The largest entry of each own column of W A, with room for the ghosts. NULL weights divide each
 * row by its size. Free `sizes` afterwards, also if this fails. */
Status equilibration_column_sizes(const Equilibration *matrix, const double *weights,
                                  double **sizes);

/* Gives the solver Jacobi's preconditioner, or a power of two that brings the entries near 1. */
Status equilibration_precondition(const Equilibration *matrix, Solver *solver);

/* Gives it weights W, from the host. A method that scales its rows also gets Jacobi's
 * preconditioner for W A, or else the scaling that makes the largest entry of each column of
 * that 1. */
Status equilibration_set_weights(const Equilibration *matrix, const double *weights,
                                 Solver *solver);
