#include "nbody/gravity/treepm/plan.h"

#include "nbody/gravity/treepm/first_cuts.h"
#include "nbody/gravity/treepm/mesh.h"
#include "nbody/gravity/treepm/power.h"

#include <stdio.h>
#include <stdlib.h>

/* Ranks balance their work, so once haloes form, those without any take more bodies. And a halo at
 * a cut makes more ghosts. docs/reference/performance.md holds this plan against a run to z = 0. */
static const double CLUSTERED_BODIES = 1.2;
static const double CLUSTERED_GHOSTS = 1.5;

/* The most tiles that a rank has of evenly spread bodies, which may be a part of one. */
static double even_tiles(const MeshLevels *levels, int64_t bodies, int ranks)
{
    TileWork work = first_cuts_even_work(levels, bodies);
    double most = tiles_share_out(work, ranks, NULL);
    double whole = floor(most / (work.overhead + work.even));
    double rest = most - whole * (work.overhead + work.even) - work.overhead;
    return fmin(work.count, whole + (rest > 1e-6 * most ? rest / work.even : 0));
}

/* The bodies in a rank's columns and in its ghost cells. */
static Status count_held(const FirstCuts *first, Range own, double *held)
{
    GhostList list;
    Status status = ghost_list_make(&first->order, own, first->levels.margin, &list);
    *held = first_cuts_in_columns(first, own);
    for (int64_t k = 0; !status && k < list.run_count; k++) {
        *held += first_cuts_in_run(first, list.runs[k]);
    }
    ghost_list_free(&list);
    return status;
}

/* With two levels, ranks of the same tiles hold the same bodies. */
static Status raise_to_fullest(const FirstCuts *first, StoreShape *shape)
{
    const CellGrid *grid = &first->levels.grid;
    Range last_tiles = {0};
    double held = 0;
    for (int rank = 0; rank < first->ranks; rank++) {
        Range own = columns_of_rank(first->cuts, rank);
        if (own.count == 0) {
            continue;
        }
        Range tiles = tiles_of_columns(grid, own);
        bool is_alike = first->levels.margin > 0 && tiles.first == last_tiles.first &&
                        tiles.count == last_tiles.count;
        TRY(is_alike ? OK : count_held(first, own, &held));
        last_tiles = tiles;
        double bodies = first_cuts_in_columns(first, own);
        double grown = fmin(CLUSTERED_BODIES * bodies, (double)shape->slabs.elements);
        shape->particles = fmax(shape->particles, grown);
        shape->cells = fmax(shape->cells, (double)own.count * grid->width);
        shape->ghosts = fmax(shape->ghosts, CLUSTERED_BODIES * (held - bodies));
    }
    return OK;
}

/* Where the input cannot be cut, the plan stays that of evenly spread bodies. */
static void allow_for_input(Gravity gravity, StoreShape *shape)
{
    FirstCuts first;
    Status status = first_cuts_make(gravity, shape->slabs.elements, shape->slabs.ranks, &first);
    status_free(status ? status : raise_to_fullest(&first, shape));
    first_cuts_free(&first);
}

StoreShape treepm_shape(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    (void)device;
    MeshLevels levels = first_cuts_levels(gravity, bodies);
    CellGrid grid = levels.grid;
    double columns = grid_tile_columns(&grid);
    double even = ceil(even_tiles(&levels, bodies, ranks) * columns) / columns;
    double share = fmin(1, CLUSTERED_BODIES * even / grid_tile_count(&grid));
    StoreShape shape = {.slabs = {bodies, 1, ranks, NULL},
                        .partition = PARTITION_COLUMNS,
                        .particles = share * (double)bodies,
                        .cells = share * pow(grid.side, 3)};
    if (gravity.occupancy && ranks > 1) {
        allow_for_input(gravity, &shape);
    }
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
    MeshLevels levels = first_cuts_levels(gravity, shape.slabs.elements);
    double width = levels.grid.width;
    double tiles = fmin(grid_tile_count(&levels.grid), ceil(shape.cells / pow(width, 3)));
    double ghosts = ghost_cells(&levels, memory->ranks, shape.cells, tiles);
    double bodies = (double)shape.slabs.elements;
    double even_ghosts = CLUSTERED_GHOSTS * ghosts * bodies / pow(levels.grid.side, 3);
    Arena arena = sorted_plan_arena(memory->ranks, shape.particles);
    columns_count_memory(memory, levels.grid);
    if (gravity.has_levels) {
        memory_borrow(memory, &arena, shape.particles, sizeof(float), &(Buffer){0});
    }
    held_cells_count_memory(memory, &arena, shape.particles,
                            fmin(fmax(even_ghosts, shape.ghosts), bodies), ghosts);
    mesh_count_memory(memory, &arena, &levels, shape.cells / width, tiles);
    power_count_memory(memory, &levels, shape);
}

typedef struct {
    FirstCuts first;
    int64_t *cells;          /* that one rank needs of each, */
    int64_t *runs;           /* the runs of those, */
    double *ghosts;          /* and the bodies in those */
    RankTraffic *traffic[2]; /* by Direction */
} Census;

static Status count_ghosts(Census *census, int rank)
{
    const FirstCuts *first = &census->first;
    GhostList list;
    memset(census->cells, 0, (size_t)BYTES_OF(int64_t, first->ranks));
    memset(census->runs, 0, (size_t)BYTES_OF(int64_t, first->ranks));
    memset(census->ghosts, 0, (size_t)BYTES_OF(double, first->ranks));
    Status status = ghost_list_make(&first->order, columns_of_rank(first->cuts, rank),
                                    first->levels.margin, &list);
    if (!status) {
        ghost_list_count(&list, first->cuts, census->cells, census->runs);
    }
    const CellRun *run = list.runs;
    for (int peer = 0; peer < first->ranks; peer++) {
        for (int64_t k = 0; k < census->runs[peer]; k++) {
            census->ghosts[peer] += first_cuts_in_run(first, *run++);
        }
    }
    ghost_list_free(&list);
    return status;
}

/* Two messages bring a peer's ghosts. Few bodies migrate in a step, and nearly all of them to the
 * peers with the most ghosts; those messages count, but not their bytes. */
static void add_ghost_traffic(Census *census, int rank)
{
    int ranks = census->first.ranks;
    double to_migrate = 1 + (double)traffic_of_counts(ranks, 1).messages;
    int64_t most = 0;
    for (int peer = 0; peer < ranks; peer++) {
        most = size_max(most, census->cells[peer]);
    }
    for (int peer = 0; peer < ranks; peer++) {
        double cells = (double)census->cells[peer];
        RankTraffic *ends[] = {&census->traffic[SEND][peer], &census->traffic[RECEIVE][rank]};
        for (int end = 0; cells > 0 && end < COUNT_OF(ends); end++) {
            ends[end]->messages += 2 + (2 * census->cells[peer] > most ? to_migrate : 0);
            ends[end]->bytes += census->ghosts[peer] * sizeof(Point) + cells * sizeof(int32_t);
        }
    }
}

static Status count_traffic(Census *census)
{
    const FirstCuts *first = &census->first;
    TRY(mesh_add_traffic(&first->levels, &first->order, first->cuts, first->ranks,
                         census->traffic[SEND]));
    memcpy(census->traffic[RECEIVE], census->traffic[SEND],
           (size_t)BYTES_OF(RankTraffic, first->ranks));
    for (int rank = 0; rank < first->ranks; rank++) {
        TRY(count_ghosts(census, rank));
        add_ghost_traffic(census, rank);
    }
    return OK;
}

/* Work is in bodies, each with its share of a tile's overhead. The short-range force covers the
 * transfers. */
static void find_busiest(const Census *census, StepCost *cost)
{
    const FirstCuts *first = &census->first;
    const CellGrid *grid = &first->levels.grid;
    TileWork work = first->work;
    double bodies_per_work = work.even / BODY_WORK / (work.even + work.overhead);
    for (int rank = 0; rank < first->ranks; rank++) {
        Range columns = columns_of_rank(first->cuts, rank);
        double own = first_cuts_in_columns(first, columns);
        double all =
            own * BODY_WORK + (double)tiles_of_columns(grid, columns).count * work.overhead;
        if (all * bodies_per_work > cost->work) {
            cost->work = all * bodies_per_work;
            cost->covering_work = own * USUAL_PAIRS * bodies_per_work;
        }
        for (Direction direction = SEND; direction <= RECEIVE; direction++) {
            cost->messages = fmax(cost->messages, census->traffic[direction][rank].messages);
            cost->bytes = fmax(cost->bytes, census->traffic[direction][rank].bytes);
        }
    }
}

Status treepm_step_cost(Gravity gravity, StoreShape shape, StepCost *cost)
{
    int64_t bodies = shape.slabs.elements;
    int ranks = shape.slabs.ranks;
    *cost = (StepCost){.work = (double)bodies / ranks, .mean_work = (double)bodies / ranks};
    if (ranks == 1) {
        return OK;
    }
    MeshLevels levels = first_cuts_levels(gravity, bodies);
    cost->work = 0;
    cost->exchanges = 3 + mesh_exchanges(&levels, ranks); /* migrants, counts and ghosts */
    cost->collective_bytes = (double)BYTES_OF(int64_t, 2 * ranks + 1); /* the histogram */
    cost->collectives = 2 + (levels.margin == 0) + expansion_is_on(gravity.expansion);

    Census census = {0};
    Memory memory = {0};
    MEMORY_TAKE_IN(&memory, IN_HOST, census.cells, ranks);
    MEMORY_TAKE_IN(&memory, IN_HOST, census.runs, ranks);
    MEMORY_TAKE_IN(&memory, IN_HOST, census.ghosts, ranks);
    MEMORY_TAKE_IN(&memory, IN_HOST, census.traffic[SEND], ranks);
    MEMORY_TAKE_IN(&memory, IN_HOST, census.traffic[RECEIVE], ranks);
    Status status = memory_check(&memory);
    status = status ? status : first_cuts_make(gravity, bodies, ranks, &census.first);
    status = status ? status : count_traffic(&census);
    if (!status) {
        find_busiest(&census, cost);
    }
    first_cuts_free(&census.first);
    memory_release(&memory);
    return status;
}
