/* The rules of --preconditioner auto. They rest on the matrix, the settings and the residuals,
 * never on a clock or the ranks, so they change no bit between machines.
 *
 * Little in a matrix foretells how many iterations Jacobi will need. So a solve starts with it, and
 * changes to multigrid if its own rate predicts a higher cost, as hypre's hybrid solver does. */
#pragma once

#include "sparse/krylov/lockstep.h"

/* Checkpoints hold these numbers. */
typedef enum {
    AUTO_SETTLED,   /* on a diagonal preconditioner, on none, or on the user's choice */
    AUTO_PROBING,   /* with Jacobi, which may yet give way to multigrid */
    AUTO_MULTIGRID, /* which may yet give way to a diagonal one */
    AUTO_STAGES
} AutoStage;

/* The stage to start in, for a matrix of so many rows that has no zero on its diagonal. The grid is
 * that of the Poisson matrix, whose iterations can be foretold; else NULL. */
AutoStage choice_first_stage(const KrylovSettings *settings, int64_t rows,
                             const GridOrder *poisson);

const Preconditioner *choice_preconditioner(const KrylovSettings *settings, AutoStage stage,
                                            bool has_zero_diagonal);

/* The stage is judged at each multiple of this iteration. */
enum { CHOICE_INTERVAL = 32 };

/* Collective. The stage in which to go on from there. */
Status choice_judge(AutoStage stage, Lockstep *all, AutoStage *next);
