/* The true residual with the system equilibrated, and the backward error. The largest rows dominate
 * a plain norm, so x is accepted only if these are small too. docs/reference/solve.md gives the
 * definitions.
 *
 * The hosts work on what krylov_measure has left on the devices. Every call that returns a Status
 * is collective. */
#pragma once

#include "sparse/krylov/system.h"

/* Counts the hosts' copies of the vectors, as a stage. A matrix that is known to need no scaling
 * takes only one. */
void residuals_count_memory(Memory *counter, SlabSize size, bool may_scale);

/* Each is ||D r|| / ||D b|| for a diagonal D. */
typedef struct {
    double plain;
    double scaled;       /* each row is divided by its size */
    double equilibrated; /* the same, with the columns scaled first */
} Residuals;

/* NaN if any is. */
static inline double residuals_worst(Residuals residuals)
{
    return isnan(residuals.plain + residuals.scaled + residuals.equilibrated)
               ? NAN
               : fmax(residuals.plain, fmax(residuals.scaled, residuals.equilibrated));
}

/* How the columns are scaled. */
typedef struct {
    enum {
        COLUMNS_AS_GIVEN,
        COLUMNS_BY_DIAGONAL, /* nearly optimal for a definite matrix; Skeel's as a guard */
        COLUMNS_BY_SOLUTION, /* Skeel's; as given if neither A nor b suggests mixed units */
    } kind;
    bool is_one_field; /* so a b that spans many decades is taken to decay */
} ColumnScaling;

/* Completes `residuals` from its plain one. */
Status residuals_measure(const MatrixAnalysis *matrix, KrylovSolver *solver, ColumnScaling columns,
                         Residuals *residuals);

/* The factor by which a medium's contrast lets the error of x exceed the scaled residual. A stiff
 * region within a soft one can be off as a whole, and leave a residual only at their interface. */
static inline double residuals_amplification(const MatrixAnalysis *matrix)
{
    const double harmless_contrast = 100;
    return fmax(1, matrix->contrast / harmless_contrast);
}

/* What the scaled residual must reach: the tolerance over that factor, if rounding allows. */
Status residuals_goal(const MatrixAnalysis *matrix, KrylovSolver *solver, double tolerance,
                      double *goal);

/* Gives the solver row weights under which its own residual bounds all three. */
Status residuals_set_weights(const MatrixAnalysis *matrix, KrylovSolver *solver,
                             ColumnScaling columns);

/* Zeroes the measured residual in each row where Skeel's meets the tolerance, so that a restart
 * works on the other rows alone. */
Status residuals_drop_solved_rows(const MatrixAnalysis *matrix, KrylovSolver *solver,
                                  double tolerance);

/* The normwise backward error (Rigal and Gaches 1967), in the infinity norm, with each row divided
 * by its size. */
Status residuals_backward_error(const MatrixAnalysis *matrix, KrylovSolver *solver, double *error);
