#include "nbody/domain/column_order.h"

#include "kernels/particles/partition_math.h"

#include <stdlib.h>

enum { CURVE_LEVELS = 10 };

/* A slab has a layer of tiles; or in a single tile, as many planes of cells as of ghosts. */
bool column_order_has_slabs(CellGrid grid, int ranks)
{
    return grid.tiles > 1 ? grid.tiles >= ranks : grid.width >= 2 * (int64_t)ranks;
}

/* The curve is stretched over the cube, so that it halves that again and again. */
static uint64_t place_in_cube(const int at[3], int side)
{
    uint32_t stretched[3];
    for (int axis = 0; axis < 3; axis++) {
        stretched[axis] = (uint32_t)(((2 * at[axis] + 1) << CURVE_LEVELS) / (2 * side));
    }
    return hilbert_place(stretched, CURVE_LEVELS);
}

/* The side of the cubes of tiles that fill the box, and are nearest to a rank's share. */
static int block_side(int tiles, int ranks)
{
    double wanted = tiles / cbrt(ranks);
    int best = 1;
    for (int side = 2; side <= tiles; side++) {
        if (tiles % side == 0 && fabs(log(side / wanted)) < fabs(log(best / wanted))) {
            best = side;
        }
    }
    return best;
}

static void tile_coordinates(int tiles, int number, int at[3])
{
    at[0] = number / tiles / tiles;
    at[1] = number / tiles % tiles;
    at[2] = number % tiles;
}

static uint64_t tile_key(CellGrid grid, int block, int number)
{
    int outer[3];
    int inner[3];
    tile_coordinates(grid.tiles, number, outer);
    for (int axis = 0; axis < 3; axis++) {
        inner[axis] = outer[axis] % block;
        outer[axis] /= block;
    }
    return place_in_cube(outer, grid.tiles / block) << 3 * CURVE_LEVELS |
           place_in_cube(inner, block);
}

/* Slabs of a tile are cut again along y, each the other way than the last. */
static uint64_t column_key(int width, int slabs, int number)
{
    int x = number / width;
    int y = number % width;
    int slab = x * slabs / width;
    int along = slab % 2 ? width - 1 - y : y;
    return ((uint64_t)slab * (uint64_t)width + (uint64_t)along) * (uint64_t)width + (uint64_t)x;
}

typedef struct {
    uint64_t key;
    int32_t number;
} Keyed;

static int compare_keys(const void *a, const void *b)
{
    uint64_t first = ((const Keyed *)a)->key;
    uint64_t second = ((const Keyed *)b)->key;
    return (first > second) - (first < second);
}

static Status make_tables(Keyed *keyed, int count, int32_t **at, int32_t **place)
{
    TRY(ALLOCATE(*at, count));
    TRY(ALLOCATE(*place, count));
    qsort(keyed, (size_t)count, sizeof *keyed, compare_keys);
    for (int32_t k = 0; k < count; k++) {
        (*at)[k] = keyed[k].number;
        (*place)[keyed[k].number] = k;
    }
    return OK;
}

static Status make_order(int ranks, Keyed *keyed, ColumnOrder *order)
{
    CellGrid grid = order->grid;
    bool has_slabs = column_order_has_slabs(grid, ranks);
    int block = block_side(grid.tiles, ranks);
    int slabs = (int)fmin(grid.width, ceil(sqrt((double)ranks / grid_tile_count(&grid)) - 0.5));
    for (int32_t k = 0; k < grid_tile_count(&grid); k++) {
        keyed[k] = (Keyed){has_slabs ? (uint64_t)k : tile_key(grid, block, k), k};
    }
    TRY(make_tables(keyed, grid_tile_count(&grid), &order->tile_at, &order->tile_place));
    for (int32_t k = 0; k < grid_tile_columns(&grid); k++) {
        keyed[k] = (Keyed){has_slabs ? (uint64_t)k : column_key(grid.width, slabs, k), k};
    }
    return make_tables(keyed, grid_tile_columns(&grid), &order->column_at, &order->column_place);
}

Status column_order_make(CellGrid grid, int ranks, ColumnOrder *order)
{
    *order = (ColumnOrder){.grid = grid};
    Keyed *keyed;
    TRY(ALLOCATE(keyed, size_max(grid_tile_count(&grid), grid_tile_columns(&grid))));
    Status status = make_order(ranks, keyed, order);
    free(keyed);
    return status;
}

void column_order_free(ColumnOrder *order)
{
    free(order->tile_at);
    free(order->tile_place);
    free(order->column_at);
    free(order->column_place);
}

Range tiles_of_columns(const CellGrid *grid, Range columns)
{
    int64_t first = columns.first / grid_tile_columns(grid);
    int64_t end = size_divide_up(range_end(columns), grid_tile_columns(grid));
    return (Range){first, columns.count > 0 ? end - first : 0};
}

Brick column_order_tile(const ColumnOrder *order, int64_t place)
{
    Brick tile;
    tile_coordinates(order->grid.tiles, order->tile_at[place], tile.first);
    for (int axis = 0; axis < 3; axis++) {
        tile.first[axis] *= order->grid.width;
        tile.count[axis] = order->grid.width;
    }
    return tile;
}

Brick column_order_bounds(const ColumnOrder *order, int64_t place, Range columns)
{
    int width = order->grid.width;
    Range all = columns_of_tile(&order->grid, place);
    Range here = range_overlap(all, columns);
    int low[2] = {width, width};
    int high[2] = {0, 0};
    for (int64_t column = here.first; column < range_end(here); column++) {
        int number = order->column_at[column - all.first];
        int at[2] = {number / width, number % width};
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = (int)size_min(low[axis], at[axis]);
            high[axis] = (int)size_max(high[axis], at[axis]);
        }
    }
    Brick bounds = column_order_tile(order, place);
    for (int axis = 0; axis < 2; axis++) {
        bounds.first[axis] += low[axis];
        bounds.count[axis] = high[axis] + 1 - low[axis];
    }
    return bounds;
}

static double work_of(TileWork tiles, int place)
{
    return tiles.work ? tiles.work[place] : tiles.even;
}

/* Each rank in turn takes all that it can. Returns whether nothing is left. */
static bool fill_ranks(TileWork tiles, int ranks, double most, double *ends)
{
    int place = 0;
    double taken = 0; /* of that tile */
    for (int rank = 0; rank < ranks; rank++) {
        for (double room = most; place < tiles.count && room >= tiles.overhead;) {
            double left = (1 - taken) * work_of(tiles, place);
            room -= tiles.overhead;
            if (left > room) {
                taken += room / work_of(tiles, place);
                break;
            }
            room -= left;
            place++;
            taken = 0;
        }
        if (ends) {
            ends[rank] = place + taken;
        }
    }
    return place == tiles.count;
}

static double least_longest_work(TileWork tiles, int ranks)
{
    double low = 0;
    double high = 1;
    for (int place = 0; place < tiles.count; place++) {
        high += 2 * (tiles.overhead + work_of(tiles, place));
    }
    while (high - low > 1e-9 * (1 + high)) {
        double middle = (low + high) / 2;
        *(fill_ranks(tiles, ranks, middle, NULL) ? &high : &low) = middle;
    }
    return high;
}

/* A few spare ranks would take slivers of tiles, and need all of their ghosts. */
double tiles_share_out(TileWork tiles, int ranks, double *ends)
{
    double most = least_longest_work(tiles, ranks);
    if (ranks > tiles.count && ranks % tiles.count > 0) {
        double without_spares = least_longest_work(tiles, ranks - ranks % tiles.count);
        most = without_spares < WORTHWHILE_GAIN * most ? without_spares : most;
    }
    fill_ranks(tiles, ranks, most, ends);
    return most;
}

TilePart tile_part_nearest(const CellGrid *grid, const int64_t *weights, double unit, double wanted)
{
    TilePart part = {0};
    while (part.columns < grid_tile_columns(grid) &&
           part.work + unit * (double)weights[part.columns] / 2 < wanted) {
        part.work += unit * (double)weights[part.columns++];
    }
    return part;
}
