/* The points that share a face with a set of a grid's rows, counted without visiting them. A run of
 * rows is a few blocks, so its neighbours are a few layers of points. This gives the halos of a
 * Poisson matrix that is far too large to make. */
#pragma once

#include "kernels/sparse/grid_order.h"

/* A descent has under 44 levels. It gives a run at most two blocks on each, with six faces. */
enum { GRID_LAYER_LIMIT = 44 * 2 * 6 };

/* The layers overlap each other, and the set itself. Queries change their order. */
typedef struct {
    const GridOrder *grid;
    GridBox layers[GRID_LAYER_LIMIT];
    int count;
} GridNeighbours;

/* Of the rows in a run; and of all the others. */
void grid_neighbours_of_run(const GridOrder *grid, Range run, GridNeighbours *neighbours);
void grid_neighbours_of_rest(const GridOrder *grid, Range run, GridNeighbours *neighbours);

/* For `rows` that lie outside the set: how many of them are its neighbours; and the first of those,
 * or -1. */
int64_t grid_neighbours_count(GridNeighbours *neighbours, Range rows);
int64_t grid_neighbours_first(GridNeighbours *neighbours, Range rows);
