/* A rank's cells with their trees: its own, and its ghosts. In the order of the calls:
 *
 *     begin     the own cells are ready, and kernels on them may be queued
 *     fetch     beside those kernels: the ghost cells' counts travel, and then their points
 *
 * The lists of ghost cells change only with the cuts. All calls but create and destroy are
 * collective. */
#pragma once

#include "nbody/domain/columns.h"
#include "nbody/gravity/treepm/ghost_list.h"

typedef struct {
    ColumnDomain *domain;
    int margin;
    CellMap map;
    Buffer tables; /* the map's */

    /* For what the particles' arena has no room for. */
    Buffer trees[2];  /* the own, and the ghosts' */
    Buffer points[2]; /* of the exports, and of the ghosts */

    AllToAll cells;  /* sends exports, and receives ghosts */
    Buffer exported; /* the own cell of each export; then where each peer's cells start */
    Buffer starts;   /* of the exports, then of the ghosts, and the end */
    Buffer scratch;
    Counters bounds; /* where each peer's points start */
    Stream *beside;
    Exchange *of_counts;
    Exchange *of_points;
} HeldCells;

/* For this many own particles, and as many exports as ghosts. */
void held_cells_count_memory(Memory *memory, Arena *arena, double particles, double ghosts,
                             double ghost_cells);

/* Call held_cells_destroy afterwards, also if this fails, once the streams are idle. */
Status held_cells_create(ColumnDomain *domain, int margin, HeldCells *held);
void held_cells_destroy(HeldCells *held);

/* The compute stream must be idle. */
Status held_cells_follow_cuts(HeldCells *held);

Status held_cells_begin(HeldCells *held);
Status held_cells_fetch(HeldCells *held);

/* Of one of the rank's tiles: its place, and its own columns, counted from the rank's first. */
int64_t held_tile_place(const HeldCells *held, int tile);
Range held_tile_columns(const HeldCells *held, int tile);
