/* Advances the solves of several right-hand sides together, in bundles. Each keeps its own
 * recurrences and its own convergence control, so it gets the bits that it would get alone. */
#pragma once

#include "sparse/krylov/convergence.h"

typedef struct {
    int64_t columns;
    ConvergenceControl *controls;
    int64_t iteration; /* of those that are running; once none is, the most that any took */

    /* After each iteration of the last call, the worst residual of those that took it. */
    int64_t history_count;
    double history[HISTORY_LIMIT];
} Lockstep;

/* After convergence_begin or convergence_resume for all. */
void lockstep_start(Lockstep *all);

/* Collective. So many iterations, up to HISTORY_LIMIT; fewer only if all have ended. */
Status lockstep_advance(Lockstep *all, int64_t most);

int64_t lockstep_count(const Lockstep *all, Ending ending);

/* The solve that stands for all: the first that is running, or else has failed, or else the one
 * that took longest. */
const ConvergenceControl *lockstep_laggard(const Lockstep *all);
