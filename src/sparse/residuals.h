/* The true residual with the system equilibrated, and the backward error. A plain norm sees only
 * the largest rows, so x is taken for right only if these are small too. docs/reference/solve.md
 * gives the definitions.
 *
 * The hosts work on what solver_measure has left on the devices. All calls are collective. */
#pragma once

#include "sparse/equilibration.h"

/* The most host memory that these calls take for each row, without the ghosts. */
enum { RESIDUALS_ROW_BYTES = 7 * sizeof(double) };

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
        COLUMNS_BY_DIAGONAL, /* nearly the best for a definite matrix; and by the solution as a
                                guard */
        COLUMNS_BY_SOLUTION, /* or as given, if neither A nor b leaves their units in doubt */
    } kind;
    bool is_one_field; /* so that a b which spans many decades may just decay */
} ColumnScaling;

/* Completes `residuals` from its plain one. */
Status residuals_measure(const Equilibration *matrix, Solver *solver, ColumnScaling columns,
                         Residuals *residuals);

/* By what factor the contrast of a medium lets the error of x outgrow the scaled residual. A stiff
 * region within a soft one can be off as a whole, and leave a residual only where the two meet. */
static inline double residuals_amplification(const Equilibration *matrix)
{
    const double harmless_contrast = 100;
    return fmax(1, matrix->contrast / harmless_contrast);
}

/* What the scaled residual must reach: the tolerance over that factor, if rounding allows. */
Status residuals_goal(const Equilibration *matrix, Solver *solver, double tolerance, double *goal);

/* Gives the solver weights under which its residual bounds all three, and its preconditioner for
 * them. */
Status residuals_set_weights(const Equilibration *matrix, Solver *solver, ColumnScaling columns);

/* Zeroes the measured residual in each row that Skeel's finds solved, so that a restart works on
 * the others alone. */
Status residuals_drop_solved_rows(const Equilibration *matrix, Solver *solver, double tolerance);

/* Rigal and Gaches's, in the infinity norm, with each row divided by its size. */
Status residuals_backward_error(const Equilibration *matrix, Solver *solver, double *error);
