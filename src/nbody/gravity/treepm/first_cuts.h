/* The cuts that a run in a box would start with on any number of ranks, and the bodies between
 * them: those of the gravity's occupancy, or evenly spread ones if it has none. */
#pragma once

#include "nbody/domain/columns.h"
#include "nbody/gravity/treepm/occupancy.h"
#include "nbody/gravity/treepm/split.h"

enum { BODY_WORK = PARTICLE_WORK + USUAL_PAIRS };

typedef struct {
    MeshLevels levels;
    int ranks;
    const Occupancy *occupancy;
    double per_cell; /* bodies, on average */
    TileWork work;
    ColumnOrder order;
    int32_t *cuts;
    Memory memory;
} FirstCuts;

MeshLevels first_cuts_levels(Gravity gravity, int64_t bodies);
TileWork first_cuts_even_work(const MeshLevels *levels, int64_t bodies);

/* Call first_cuts_free afterwards, also if this fails. */
Status first_cuts_make(Gravity gravity, int64_t bodies, int ranks, FirstCuts *first);
void first_cuts_free(FirstCuts *first);

double first_cuts_in_run(const FirstCuts *first, CellRun run);
double first_cuts_in_columns(const FirstCuts *first, Range columns);
