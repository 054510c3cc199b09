#include "nbody/gravity/treepm/first_cuts.h"

#include "nbody/gravity/treepm/tiles.h"

MeshLevels first_cuts_levels(Gravity gravity, int64_t bodies)
{
    return split_levels(gravity,
                        gravity.occupancy ? gravity.occupancy->weighted_bodies : (double)bodies);
}

TileWork first_cuts_even_work(const MeshLevels *levels, int64_t bodies)
{
    int count = grid_tile_count(&levels->grid);
    return (TileWork){count, tiles_overhead(levels), NULL, BODY_WORK * (double)bodies / count};
}

double first_cuts_in_run(const FirstCuts *first, CellRun run)
{
    return first->occupancy ? occupancy_of_run(first->occupancy, &first->order, run)
                            : first->per_cell * run.count;
}

double first_cuts_in_columns(const FirstCuts *first, Range columns)
{
    int16_t width = (int16_t)first->levels.grid.width;
    if (!first->occupancy) {
        return first->per_cell * width * (double)columns.count;
    }
    double bodies = 0;
    for (int64_t column = columns.first; column < range_end(columns); column++) {
        bodies += first_cuts_in_run(first, (CellRun){(int32_t)column, 0, width});
    }
    return bodies;
}

/* The column nearest to an end, which is given in tiles. `weights` has room for a tile's. */
static int32_t cut_at(const FirstCuts *first, double end, int64_t *weights)
{
    const CellGrid *grid = &first->levels.grid;
    int place = (int)end;
    if (!first->occupancy || end == place) {
        return (int32_t)llround(end * grid_tile_columns(grid));
    }
    Range tile = columns_of_tile(grid, place);
    for (int64_t k = 0; k < tile.count; k++) {
        weights[k] = llround(first_cuts_in_columns(first, (Range){tile.first + k, 1}));
    }
    double wanted = (end - place) * first->work.work[place];
    return (int32_t)tile.first + tile_part_nearest(grid, weights, BODY_WORK, wanted).columns;
}

Status first_cuts_make(Gravity gravity, int64_t bodies, int ranks, FirstCuts *first)
{
    *first = (FirstCuts){.levels = first_cuts_levels(gravity, bodies),
                         .ranks = ranks,
                         .occupancy = gravity.occupancy};
    const CellGrid *grid = &first->levels.grid;
    first->per_cell = (double)bodies / pow(grid->side, 3);
    first->work = first_cuts_even_work(&first->levels, bodies);
    TRY(column_order_make(*grid, ranks, &first->order));

    double *work;
    double *ends;
    int64_t *weights;
    MEMORY_TAKE_IN(&first->memory, IN_HOST, work, first->work.count);
    MEMORY_TAKE_IN(&first->memory, IN_HOST, ends, ranks);
    MEMORY_TAKE_IN(&first->memory, IN_HOST, weights, grid_tile_columns(grid));
    MEMORY_TAKE_IN(&first->memory, IN_HOST, first->cuts, ranks + 1);
    TRY(memory_check(&first->memory));
    for (int place = 0; place < first->work.count; place++) {
        work[place] = BODY_WORK * first_cuts_in_columns(first, columns_of_tile(grid, place));
    }
    first->work.work = work;
    tiles_share_out(first->work, ranks, ends);
    for (int rank = 0; rank < ranks; rank++) {
        first->cuts[rank + 1] = cut_at(first, ends[rank], weights);
    }
    return OK;
}

void first_cuts_free(FirstCuts *first)
{
    column_order_free(&first->order);
    memory_release(&first->memory);
}
