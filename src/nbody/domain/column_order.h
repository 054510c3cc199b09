/* The order in which ranks take a box's columns, and where its runs end.
 *
 * While slabs are thick, the order is by x and then y. Past that, tiles follow a Hilbert curve, and
 * slabs within a tile are cut again, so that every run is compact. No result depends on the order.
 */
#pragma once

#include "kernels/particles/partition.h"
#include "kernels/treepm/brick.h"

/* Each table and its inverse: the number at each place, and the place of each number. */
typedef struct {
    CellGrid grid;
    int32_t *tile_at;
    int32_t *tile_place;
    int32_t *column_at;
    int32_t *column_place;
} ColumnOrder;

bool column_order_has_slabs(CellGrid grid, int ranks);

/* Call column_order_free afterwards, also if this fails. */
Status column_order_make(CellGrid grid, int ranks, ColumnOrder *order);
void column_order_free(ColumnOrder *order);

static inline Range columns_of_rank(const int32_t *cuts, int rank)
{
    return (Range){cuts[rank], cuts[rank + 1] - cuts[rank]};
}

static inline Range columns_of_tile(const CellGrid *grid, int64_t place)
{
    return (Range){place * grid_tile_columns(grid), grid_tile_columns(grid)};
}

/* The places of the tiles that hold any of these columns. */
Range tiles_of_columns(const CellGrid *grid, Range columns);

/* The cells of the tile at this place. */
Brick column_order_tile(const ColumnOrder *order, int64_t place);

/* The least brick of cells round those of `columns` that lie in that tile; some must. */
Brick column_order_bounds(const ColumnOrder *order, int64_t place, Range columns);

/* A rank does all of a tile's overhead if it has any of its columns, and the rest of its work in
 * proportion. */
typedef struct {
    int count;
    double overhead;
    const double *work; /* for each place; NULL if all have `even` */
    double even;
} TileWork;

/* New cuts cost a migration and new plans, and more ranks more ghosts. So either must shorten the
 * longest work by this factor. */
#define WORTHWHILE_GAIN 1.02

/* Returns the work of the busiest of these ranks, which is about the least possible. Unless `ends`
 * is NULL, it gets the end of each rank's run, in tiles. */
double tiles_share_out(TileWork tiles, int ranks, double *ends);

/* The columns of a tile that come nearest to the wanted work, from its first. */
typedef struct {
    int columns;
    double work;
} TilePart;

/* A column's work is its weight times `unit`. */
TilePart tile_part_nearest(const CellGrid *grid, const int64_t *weights, double unit,
                           double wanted);
