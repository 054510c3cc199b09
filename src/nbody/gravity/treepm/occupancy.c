#include "nbody/gravity/treepm/occupancy.h"

#include "kernels/particles/partition_math.h"
#include "nbody/gravity/treepm/split.h"

#include <stdlib.h>

enum { PARTS = 3, REDUCED_AT_ONCE = 1 << 20 };

static int64_t count_of(const CellGrid *grid)
{
    return (int64_t)grid_tile_count(grid) * grid_tile_columns(grid) * PARTS;
}

static int64_t *column_counts(const Occupancy *occupancy, int64_t tile, int column)
{
    return occupancy->counts + (tile * grid_tile_columns(&occupancy->grid) + column) * PARTS;
}

/* The masses are not known yet, so the ends are as long as the widest margin. */
Status occupancy_create(Gravity gravity, Occupancy *occupancy)
{
    MeshLevels levels = split_levels(gravity, 0);
    int width = levels.grid.width;
    int end = (int)size_min(levels.margin, width / 2);
    *occupancy = (Occupancy){.grid = levels.grid, .bounds = {0, end, width - end, width}};
    return ALLOCATE(occupancy->counts, count_of(&levels.grid));
}

void occupancy_destroy(Occupancy *occupancy)
{
    free(occupancy->counts);
}

void occupancy_add(Occupancy *occupancy, const Bodies *bodies)
{
    const CellGrid *grid = &occupancy->grid;
    for (int64_t i = 0; i < bodies->range.count; i++) {
        int64_t tile = 0;
        int within[3];
        for (int axis = 0; axis < 3; axis++) {
            int cell = grid_cell(grid, box_wrap(bodies->position[3 * i + axis], grid->box));
            tile = tile * grid->tiles + cell / grid->width;
            within[axis] = cell % grid->width;
        }
        int part = (within[2] >= occupancy->bounds[1]) + (within[2] >= occupancy->bounds[2]);
        column_counts(occupancy, tile, within[0] * grid->width + within[1])[part]++;
        exact_sum_add(&occupancy->masses[0], bodies->mass[i]);
        exact_sum_add(&occupancy->masses[1], bodies->mass[i] * bodies->mass[i]);
    }
}

Status occupancy_finish(World *world, Occupancy *occupancy)
{
    int64_t count = count_of(&occupancy->grid);
    for (int64_t first = 0; first < count; first += REDUCED_AT_ONCE) {
        TRY(world_reduce(world, occupancy->counts + first,
                         (int)size_min(REDUCED_AT_ONCE, count - first), REDUCE_SUM));
    }
    double sums[2];
    TRY(exact_totals(world, occupancy->masses, 2, sums));
    occupancy->weighted_bodies = sums[1] > 0 ? sums[0] / sums[1] * sums[0] : 0;
    return OK;
}

/* Within a part, bodies are taken to be evenly spread. */
double occupancy_of_run(const Occupancy *occupancy, const ColumnOrder *order, CellRun run)
{
    int columns = grid_tile_columns(&occupancy->grid);
    const int64_t *counts = column_counts(occupancy, order->tile_at[run.column / columns],
                                          order->column_at[run.column % columns]);
    const int *bounds = occupancy->bounds;
    double bodies = 0;
    for (int part = 0; part < PARTS; part++) {
        Range cells = {bounds[part], bounds[part + 1] - bounds[part]};
        int64_t shared = range_overlap(cells, (Range){run.first, run.count}).count;
        bodies += shared > 0 ? (double)counts[part] * (double)shared / (double)cells.count : 0;
    }
    return bodies;
}
