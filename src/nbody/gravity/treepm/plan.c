#include "nbody/gravity/treepm/plan.h"

#include "nbody/gravity/treepm/mesh.h"
#include "nbody/gravity/treepm/power.h"

#include <stdio.h>
#include <stdlib.h>

/* Ranks balance their work, so once haloes form, those without any take more bodies. And a halo at
 * a cut makes more ghosts. docs/reference/performance.md holds this plan against a run to z = 0. */
static const double CLUSTERED_BODIES = 1.2;
static const double CLUSTERED_GHOSTS = 1.5;

static const double BODY_WORK = PARTICLE_WORK + USUAL_PAIRS;

static TileWork even_work(const MeshLevels *levels, int64_t bodies)
{
    int count = grid_tile_count(&levels->grid);
    return (TileWork){count, tiles_overhead(levels), NULL, BODY_WORK * (double)bodies / count};
}

/* The most tiles that a rank has of evenly spread bodies, which may be a part of one. */
static double even_tiles(const MeshLevels *levels, int64_t bodies, int ranks)
{
    TileWork work = even_work(levels, bodies);
    double most = tiles_share_out(work, ranks, NULL);
    double whole = floor(most / (work.overhead + work.even));
    double rest = most - whole * (work.overhead + work.even) - work.overhead;
    return fmin(work.count, whole + (rest > 1e-6 * most ? rest / work.even : 0));
}

StoreShape treepm_shape(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    (void)device;
    MeshLevels levels = split_levels(gravity, (double)bodies);
    CellGrid grid = levels.grid;
    double columns = grid_tile_columns(&grid);
    double even = ceil(even_tiles(&levels, bodies, ranks) * columns) / columns;
    double share = fmin(1, CLUSTERED_BODIES * even / grid_tile_count(&grid));
    StoreShape shape = {.slabs = {bodies, 1, ranks, NULL},
                        .partition = PARTITION_COLUMNS,
                        .particles = share * (double)bodies,
                        .cells = share * pow(grid.side, 3)};
    snprintf(shape.remark, sizeof shape.remark,
             "ranks read and write those bodies, and compute %s of the box, which has %d^3 cells "
             "in %d^3 tiles",
             column_order_has_slabs(grid, ranks) ? "slabs" : "blocks", grid.side, grid.tiles);
    return shape;
}

/* Of a rank that has this many cells, in this many tiles. Runs have ragged ends. */
static double ghost_cells(const MeshLevels *levels, int ranks, double cells, double tiles)
{
    const double ragged = 1.25;
    double side = levels->grid.side;
    double reach = levels->margin > 0 ? levels->margin : 1;
    double covered = levels->margin > 0 ? tiles * pow(levels->grid.width, 3) : cells;
    double around = column_order_has_slabs(levels->grid, ranks) ? 2 * reach * side * side
                    : levels->margin > 0 ? pow(cbrt(covered) + 2 * reach, 3) - covered
                                         : side * pow(sqrt(cells / side) + 2, 2) - cells;
    return ranks > 1 ? fmin(covered + ragged * around, pow(side, 3)) - cells : 0;
}

void treepm_count_memory(Memory *memory, Gravity gravity, StoreShape shape)
{
    MeshLevels levels = split_levels(gravity, (double)shape.slabs.elements);
    double width = levels.grid.width;
    double tiles = fmin(grid_tile_count(&levels.grid), ceil(shape.cells / pow(width, 3)));
    double ghosts = ghost_cells(&levels, memory->ranks, shape.cells, tiles);
    double per_cell = shape.particles / shape.cells;
    Arena arena = sorted_plan_arena(memory->ranks, shape.particles);
    columns_count_memory(memory, levels.grid);
    held_cells_count_memory(
        memory, &arena, shape.particles,
        fmin(CLUSTERED_GHOSTS * ghosts * per_cell, (double)shape.slabs.elements), ghosts);
    mesh_count_memory(memory, &arena, &levels, shape.cells / width, tiles);
    power_count_memory(memory, &levels, (double)shape.slabs.elements, shape.particles);
}

typedef struct {
    MeshLevels levels;
    int ranks;
    TileWork work;
    double per_cell; /* bodies */
    ColumnOrder order;
    double *ends;
    int32_t *cuts;
    int64_t *cells;          /* that one rank needs of each */
    RankTraffic *traffic[2]; /* by Direction */
} Census;

/* Two messages bring a peer's ghosts. Few bodies migrate in a step, and nearly all of them to the
 * peers with the most ghosts; those messages count, but not their bytes. */
static Status count_ghosts(Census *census, int rank)
{
    GhostList list;
    memset(census->cells, 0, (size_t)BYTES_OF(int64_t, census->ranks));
    Status status = ghost_list_make(&census->order, columns_of_rank(census->cuts, rank),
                                    census->levels.margin, &list);
    if (!status) {
        ghost_list_count(&list, census->cuts, census->cells, NULL);
    }
    double to_migrate = 1 + (double)traffic_of_counts(census->ranks, 1).messages;
    int64_t most = 0;
    for (int peer = 0; peer < census->ranks; peer++) {
        most = size_max(most, census->cells[peer]);
    }
    for (int peer = 0; peer < census->ranks; peer++) {
        double cells = (double)census->cells[peer];
        RankTraffic *ends[] = {&census->traffic[SEND][peer], &census->traffic[RECEIVE][rank]};
        for (int end = 0; cells > 0 && end < COUNT_OF(ends); end++) {
            ends[end]->messages += 2 + (2 * census->cells[peer] > most ? to_migrate : 0);
            ends[end]->bytes += cells * (census->per_cell * sizeof(Point) + sizeof(int32_t));
        }
    }
    ghost_list_free(&list);
    return status;
}

static Status count_traffic(Census *census)
{
    TRY(column_order_make(census->levels.grid, census->ranks, &census->order));
    tiles_share_out(census->work, census->ranks, census->ends);
    for (int rank = 0; rank < census->ranks; rank++) {
        census->cuts[rank + 1] =
            (int32_t)llround(census->ends[rank] * grid_tile_columns(&census->levels.grid));
    }
    TRY(mesh_add_traffic(&census->levels, &census->order, census->cuts, census->ranks,
                         census->traffic[SEND]));
    memcpy(census->traffic[RECEIVE], census->traffic[SEND],
           (size_t)BYTES_OF(RankTraffic, census->ranks));
    for (int rank = 0; rank < census->ranks; rank++) {
        TRY(count_ghosts(census, rank));
    }
    return OK;
}

/* Work is in bodies, each with its share of a tile's overhead. The short-range force covers the
 * transfers. */
static void find_busiest(const Census *census, StepCost *cost)
{
    const CellGrid *grid = &census->levels.grid;
    TileWork work = census->work;
    double per_tile = census->per_cell * pow(grid->width, 3);
    for (int rank = 0; rank < census->ranks; rank++) {
        Range columns = columns_of_rank(census->cuts, rank);
        double own = (double)columns.count / grid_tile_columns(grid) * work.even;
        double all = own + (double)tiles_of_columns(grid, columns).count * work.overhead;
        double bodies = per_tile / (work.even + work.overhead);
        if (all * bodies > cost->work) {
            cost->work = all * bodies;
            cost->covering_work = own * bodies * USUAL_PAIRS / BODY_WORK;
        }
        for (Direction direction = SEND; direction <= RECEIVE; direction++) {
            cost->messages = fmax(cost->messages, census->traffic[direction][rank].messages);
            cost->bytes = fmax(cost->bytes, census->traffic[direction][rank].bytes);
        }
    }
}

Status treepm_step_cost(Gravity gravity, StoreShape shape, StepCost *cost)
{
    double bodies = (double)shape.slabs.elements;
    int ranks = shape.slabs.ranks;
    Census census = {.levels = split_levels(gravity, bodies), .ranks = ranks};
    census.work = even_work(&census.levels, shape.slabs.elements);
    census.per_cell = bodies / pow(census.levels.grid.side, 3);
    *cost = (StepCost){.work = bodies / ranks, .mean_work = bodies / ranks};
    if (ranks == 1) {
        return OK;
    }
    cost->work = 0;
    cost->exchanges = 3 + mesh_exchanges(&census.levels, ranks); /* migrants, counts and ghosts */
    cost->collective_bytes = (double)BYTES_OF(int64_t, 2 * ranks + 1); /* the histogram */
    cost->collectives = 2 + (census.levels.margin == 0) + expansion_is_on(gravity.expansion);

    Memory memory = {0};
    MEMORY_TAKE_IN(&memory, IN_HOST, census.ends, ranks);
    MEMORY_TAKE_IN(&memory, IN_HOST, census.cuts, ranks + 1);
    MEMORY_TAKE_IN(&memory, IN_HOST, census.cells, ranks);
    MEMORY_TAKE_IN(&memory, IN_HOST, census.traffic[SEND], ranks);
    MEMORY_TAKE_IN(&memory, IN_HOST, census.traffic[RECEIVE], ranks);
    Status status = memory_check(&memory);
    status = status ? status : count_traffic(&census);
    if (!status) {
        find_busiest(&census, cost);
    }
    column_order_free(&census.order);
    memory_release(&memory);
    return status;
}
