/* How many of an input's bodies lie in each column of a box, for a dry run. A column has three
 * counts, since the tiles above and below it need only its ends. */
#pragma once

#include "nbody/gravity/gravity.h"
#include "nbody/gravity/treepm/ghost_list.h"
#include "runtime/exact.h"

struct Occupancy {
    CellGrid grid;
    int bounds[4];          /* of a column's three parts, in cells */
    int64_t *counts;        /* by the numbers of the tile, the column and the part */
    ExactSum masses[2];     /* their sum, and that of their squares */
    double weighted_bodies; /* see BodyCounts */
};

/* Call occupancy_destroy afterwards, also if this fails. */
Status occupancy_create(Gravity gravity, Occupancy *occupancy);
void occupancy_destroy(Occupancy *occupancy);

void occupancy_add(Occupancy *occupancy, const Bodies *bodies);

/* Collective. Adds up what all ranks have counted. */
Status occupancy_finish(World *world, Occupancy *occupancy);

double occupancy_of_run(const Occupancy *occupancy, const ColumnOrder *order, CellRun run);
