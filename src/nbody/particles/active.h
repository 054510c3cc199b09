/* The active bodies of a particle store, for individual steps.
 *
 * At first all bodies are active. A descent leaves only the fast ones so, and an ascent undoes the
 * last descent. Kicks, drifts and gravity solvers see only the active bodies, so their cost and
 * their messages are in proportion to those. All else needs all bodies to be active. */
#pragma once

#include "comm/all_to_all.h"
#include "comm/slabs.h"
#include "kernels/particles/active.h"
#include "nbody/particles/centres.h"
#include "nbody/particles/kick_drift.h"

enum { MOST_LEVELS = 16 };

/* On the device. Vectors are x, y, z for each body. */
typedef struct {
    double *position;
    double *velocity;
    double *acceleration;
    double *potential;
    double *mass;
} ParticleArrays;

/* The bodies that are active at one depth. The array layout numbers them afresh, in the input's
 * order, and deals them out evenly. */
typedef struct {
    Slabs slabs;           /* the sorted layout uses only their number */
    Softenings softenings; /* by the layout's numbers */

    Buffer bins; /* of the last survey; they last for as long as the bodies keep their places */

    int64_t parked; /* of the sorted layout: this rank's particles that are not active */

    ParticleArrays arrays; /* the rest are of the array layout */
    Buffer values;
    Buffer places; /* in the last level's arrays, of the bodies that this rank gave */
    AllToAll plan;
} Level;

typedef struct {
    Level of_depth[MOST_LEVELS];
    int depth;
    int64_t changes; /* descents and ascents */
    Counters counts;
    Centres centres;

    Buffer marks; /* the rest are of the array layout */
    Buffer scratch;
    Buffer staging;
    Exchange *exchange;
} Levels;

/* Of the active bodies' demands; see kernels/particles/step_criterion.h. */
typedef struct {
    StepCriterion criterion;
    int64_t from[DEMAND_BINS];     /* the bodies in this joined bin and all higher ones */
    int64_t own_from[DEMAND_BINS]; /* those of this rank */
    int highest;                   /* own bin of any body */
} Demands;

/* The bodies that must take steps shorter than those of this bin. Heavy ones never do alone. */
static inline int64_t demands_fast(const Demands *demands, int bin)
{
    return bin <= demands->highest ? demands->from[bin] : 0;
}

typedef struct {
    const Demands *demands;
    int fast_bin;
    KickDrift move; /* it kicks all active bodies, and drifts the slow ones */
    int64_t tile;   /* of the array layout's new slabs */
} Descent;
