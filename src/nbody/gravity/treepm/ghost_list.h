/* Which cells of other ranks a rank needs, and the tables that find them.
 *
 * With a margin of 0, those are the neighbours of its own. With a two-level mesh, they are the rest
 * of each of its tiles, and the margins of those. */
#pragma once

#include "kernels/treepm/cells.h"
#include "nbody/domain/column_order.h"

/* Consecutive cells of a column. */
typedef struct {
    int32_t column;
    int16_t first;
    int16_t count;
} CellRun;

typedef struct {
    Range tiles;   /* the places of the rank's */
    int32_t *held; /* the places of those and of the ones that touch them, ascending */
    int32_t held_count;
    int32_t *corners; /* these three are as in a CellMap */
    int32_t *around;
    int32_t *origins;
    CellRun *runs; /* the ghosts, in the order of their columns, and so of their ranks */
    int64_t run_count;
    int64_t cells; /* in those */
} GhostList;

/* Call ghost_list_free afterwards, also if this fails. */
Status ghost_list_make(const ColumnOrder *order, Range own, int margin, GhostList *list);
void ghost_list_free(GhostList *list);

/* Adds the cells that each rank has of those, and the runs. */
void ghost_list_count(const GhostList *list, const int32_t *cuts, int64_t *cells, int64_t *runs);
