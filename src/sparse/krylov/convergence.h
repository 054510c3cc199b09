/* Convergence control: what the host does when the device halts. It measures the true residual, and
 * then ends the solve, reweights the rows, restarts from that residual, or falls back to GMRES. All
 * calls are collective. */
#pragma once

#include "sparse/krylov/residuals.h"
#include "sparse/krylov/settings.h"

/* Checkpoints hold these numbers, and those of Halt. */
typedef enum { RUNNING, CONVERGED, OUT_OF_ITERATIONS, STAGNATED, BROKE_DOWN } Ending;

/* As in summary.json. */
extern const char *const ENDING_NAMES[];

/* Rounding errors hold a true residual above this only if the matrix is singular, or nearly so. */
static const double SUSPECT_RESIDUAL = 1e-6;

/* Residuals here are relative to b. Where the solver has weights, they are weighted. */
typedef struct {
    const KrylovSettings *settings;
    KrylovSolver *solver;
    const MatrixAnalysis *matrix;

    int64_t method; /* a SolveMethod. A checkpoint must hold all of this block */
    int64_t restarts;
    int64_t idle_restarts; /* consecutive ones that did not lower `best` */
    int64_t reweightings;
    double goal;   /* the tolerance, or less in a medium of high contrast */
    double best;   /* the lowest true residual at a restart */
    double b_norm; /* scaled */
    int64_t ending;
    int64_t halt;     /* the last one */
    double recursive; /* the recursively updated residual at that halt */
    double progress;  /* the residual when it last fell by half */
    int64_t progress_iteration;
    double low;         /* the lowest residual since convergence_mark */
    double earlier_low; /* and between the last two; infinite if the residuals are not comparable */

    double residual;     /* the last that was measured */
    Residuals residuals; /* without the weights; complete after an ending or convergence_measure */

    ColumnScaling columns; /* the scaling used for those */
    bool was_cut_short;    /* it has converged at the limit of iterations, and else would go on */
    bool knows_connectivity;
    bool is_one_field;

    int64_t history_count;
    double history[HISTORY_LIMIT]; /* the residual after each iteration of the last call */
} ConvergenceControl;

/* The first takes vectors on the host, of which the guess may be NULL, and counts on from
 * `iteration`. The second goes on from a state that was restored. */
Status convergence_begin(ConvergenceControl *control, const double *b, const double *guess,
                         int64_t iteration);
Status convergence_resume(ConvergenceControl *control);

/* The iteration by which the host must look at the solve again. */
int64_t convergence_next_check(const ConvergenceControl *control);

/* After krylov_iterate has gone on from this iteration. After an ending, the result is in Z. */
Status convergence_check(ConvergenceControl *control, int64_t before);

static inline void convergence_mark(ConvergenceControl *control)
{
    control->earlier_low = control->low;
    control->low = INFINITY;
}

/* The cause of the last halt, which was a breakdown. */
const char *convergence_breakdown(const ConvergenceControl *control);

/* Leaves the iterate in Z and completes the residuals, for a solve that has not ended. */
Status convergence_measure(ConvergenceControl *control);
