/* The cells that a rank holds: its own, and ghosts of others'. The units are those of particles.h.
 *
 * A crowded cell has a tree of tree_layout.h, whose nodes are the full runs of 8, 64, 512...
 * points. Most cells are sparse, so they must take no slots of their own. */
#pragma once

#include "kernels/particles/particles.h"
#include "kernels/particles/point_tags.h"
#include "kernels/particles/tree_layout.h"

enum {
    CROWDED = 64, /* a cell with more points than this has a tree */
    GROUP_BITS = 5,
    GROUP = 1 << GROUP_BITS, /* consecutive points of a column, which share one walk */
    TILES_AROUND = 27,       /* a tile, and those that touch it */
};

/* Consecutive cells, with their points and trees. */
typedef struct {
    Trees trees;
    const Point *points;
    Point *nodes; /* the centre of mass and the mass */
    float *radii; /* about that centre */
} CellBlock;

/* Finds a cell from its place in one of the rank's tiles: those in which it has columns, counted
 * from the first. The place may lie up to a tile's width outside. */
typedef struct {
    int width;
    int first_place; /* of the first own column, in its tile */
    int32_t columns; /* the own */
    int32_t tiles;
    int32_t held_tiles;       /* those, and the ones that touch them */
    const int32_t *column_at; /* x width + y, for each place in a tile */
    const int32_t *corners;   /* x, y and z of the first cell, for each of the rank's tiles */
    const int32_t *around;    /* TILES_AROUND held tiles for each of the rank's, with z fastest */

    /* For each held tile, x and y: twice the number that the column's first cell has, or would
     * have, in its block; plus one if that is the ghosts'. */
    const int32_t *origins;
    CellBlock own;
    CellBlock ghosts;
} CellMap;

/* Builds one level of the trees, from the level below. */
typedef struct {
    CellBlock block;
    int level;
    TagTable tags; /* a node's squared softening is its bodies' mean, by mass */
} MonopoleLevel;

/* Counts the points of some own cells. */
typedef struct {
    int64_t count;
    CellBlock own;
    const int32_t *cells;
    int32_t *counts;
} CellsCount;

/* Copies the points of those cells, each cell's from its start on. */
typedef struct {
    int64_t count; /* of the points */
    CellBlock own;
    int32_t cell_count;
    const int32_t *cells;
    const int32_t *starts;
    Point *packed;
} CellsPack;

/* picked[k] = values[indices[k]] */
typedef struct {
    int64_t count;
    const int32_t *indices;
    const int32_t *values;
    int64_t value_count;
    int64_t *picked;
} IntegersPick;
