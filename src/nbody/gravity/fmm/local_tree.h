/* This rank's part of the forest of kernels/fmm/fmm.h: it builds the trees, and walks them. */
#pragma once

#include "kernels/fmm/fmm.h"
#include "nbody/particles/sorted.h"

typedef struct {
    Swarm *swarm;
    double accuracy;
    Criterion criterion;
    Forest forest;
    Buffer nodes;
    Buffer hulls;
    Buffer tolerances;
    Buffer legacies;
    Buffer chunks;
    Buffer costs;
    Tally counts;
} Grove;

/* Device memory for this many particles in this many own cells, of so many in all. */
double grove_bytes(double particles, double own_cells, double cells);

/* Call grove_destroy afterwards, also if this fails, once the streams are idle. */
Status grove_create(Swarm *swarm, double accuracy, Grove *grove);
void grove_destroy(Grove *grove);

/* Collective. The trees of a settled swarm, whose fullest tile has this many particles; then all
 * ranks' roots, the crowns and the tolerances. */
Status grove_build(Grove *grove, int64_t fullest);

/* Only queues its work. */
Status grove_walk(Grove *grove, Pass pass);

/* The same on all ranks. */
typedef struct {
    bool is_finite;
    int64_t doubt; /* see MOST_DOUBT */
} WalkOutcome;

/* Collective. Waits for both passes, and repeats them where their lists ran short. */
Status grove_finish(Grove *grove, WalkOutcome *outcome);

/* Narrows all tolerances, for another two passes. */
Status grove_tighten(Grove *grove);
