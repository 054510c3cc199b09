/* Whether a rank count leaves ranks idle, and which one would not. It rests on what the workload
 * counts for a step: while the busiest rank works, the others wait for it. Nothing here is
 * collective. */
#pragma once

#include "driver/workload.h"

typedef struct {
    int ranks;
    int empty_ranks;   /* that own no element */
    double busy_share; /* of a step, in the mean of the ranks */
    double work;       /* of the busiest */
} RankUse;

typedef struct {
    RankUse planned;
    RankUse better; /* without ranks if the plan wastes little */
} RankAdvice;

/* For a problem that has been verified or counted. `cost` is that of these ranks, or NULL. Among
 * several processes, a workload without `weigh` is judged by its slabs alone. */
RankAdvice idle_ranks_advise(const World *world, const Workload *workload, void *self, int ranks,
                             const StepCost *cost);

/* Warns if there is a better count. `elements` is as in Needs. */
void idle_ranks_warn(Log *log, RankAdvice advice, const char *elements);
