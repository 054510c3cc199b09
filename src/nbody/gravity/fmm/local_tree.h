/* This rank's part of the FMM tree of kernels/fmm/fmm.h: builds its local trees and the top
 * trees, and walks them. */
#pragma once

#include "kernels/fmm/fmm.h"
#include "nbody/particles/sorted.h"

typedef struct {
    SortedParticles *sorted;
    double accuracy;
    OpeningCriterion criterion;
    FmmTree fmm;
    Buffer nodes;
    Buffer bboxes;
    Buffer tolerances;
    Buffer local_expansions;
    Buffer chunks;
    Buffer costs;
    Counters counts;
} LocalTree;

/* For this many particles in this many own cells, of so many in all. Returns the nodes that it
 * expects. */
double local_tree_count_memory(Memory *memory, double particles, double own_cells, double cells);

/* Its arrays belong to the particles' memory. */
Status local_tree_create(SortedParticles *sorted, double accuracy, LocalTree *local);

/* Collective. Builds the trees over the sorted particles, whose fullest domain cell has this
 * many. Then it gathers all ranks' roots, builds the top trees, and sets the tolerances. */
Status local_tree_build(LocalTree *local, int64_t fullest);

/* Only queues its work. */
Status local_tree_walk(LocalTree *local, Pass pass);

/* The same on all ranks. */
typedef struct {
    bool is_finite;
    int64_t misjudged; /* see MOST_MISJUDGED */
} WalkOutcome;

/* Collective. Waits for both passes, and repeats them where their lists ran short. */
Status local_tree_finish(LocalTree *local, WalkOutcome *outcome);

/* Narrows all tolerances, for another two passes. */
Status local_tree_tighten(LocalTree *local);
