/* The short-range force on a rank's cells. It is queued in pieces, one beside each exchange. */
#pragma once

#include "kernels/treepm/short_range.h"
#include "nbody/gravity/treepm/held_cells.h"

/* Start it zeroed, but for the first four. */
typedef struct {
    const HeldCells *cells;
    PairLaw law;
    bool with_potential;
    int pieces; /* after the first */
    int queued; /* of those */
} ShortRangeForce;

/* The first piece, which needs no ghosts. */
Status short_range_begin(ShortRangeForce *short_range);

/* The next piece, if any is left. The context is a ShortRangeForce. */
Status short_range_continue(void *context);

Status short_range_finish(ShortRangeForce *short_range);
