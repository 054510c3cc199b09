#include "nbody/gravity/treepm/short_range.h"

#include "kernels/treepm/table.h"

enum { NODE_BYTES = sizeof(Point) + sizeof(float), ARRAYS = 2 }; /* points and starts travel */

static int64_t plane_cells(CellGrid grid)
{
    return (int64_t)grid.side * grid.side;
}

static int64_t start_bytes(CellGrid grid)
{
    return BYTES_OF(int32_t, plane_cells(grid) + 1);
}

double short_range_plane_bytes(CellGrid grid, double particles)
{
    return particles * sizeof(Point) + (double)start_bytes(grid);
}

static void reserve_nodes(Memory *memory, double nodes, Buffer *trees)
{
    memory_reserve(memory, nodes, NODE_BYTES, trees);
}

static void reserve_ghosts(Memory *memory, CellGrid grid, double particles, GhostPlane *ghosts)
{
    memory_reserve(memory, particles, sizeof(Point), &ghosts->points);
    memory_reserve(memory, (double)start_bytes(grid), 1, &ghosts->starts);
}

void short_range_count_memory(Memory *memory, CellGrid grid, double own, double in_plane)
{
    reserve_nodes(memory, own / (CHILDREN - 1), &(Buffer){0});
    for (int side = 0; memory->ranks > 1 && side < SIDES; side++) {
        GhostPlane ghosts = {0};
        reserve_ghosts(memory, grid, in_plane, &ghosts);
        reserve_nodes(memory, in_plane / (CHILDREN - 1), &ghosts.trees);
    }
}

void short_range_destroy(ShortRangeForce *short_range)
{
    exchange_destroy(short_range->exchange);
}

static Trees trees_over(const int32_t *starts, int64_t cells, Range points)
{
    Trees trees = {.leaves = {starts, 1, (int32_t)points.first, CHILD_BITS, false},
                   .cells = cells,
                   .count = (int32_t)points.count};
    trees_lay_out(&trees, 0, points.count);
    return trees;
}

static Status reserve_trees(Memory *memory, Buffer *trees, CellBlock *block)
{
    int64_t nodes = trees_end(&block->trees);
    reserve_nodes(memory, (double)nodes, trees);
    TRY(memory_check(memory));
    block->nodes = trees->data;
    block->radii = (float *)(block->nodes + nodes);
    return OK;
}

/* The plane next to a slab that has any. */
static int64_t plane_beside(const PlaneDomain *domain, Range planes, int side)
{
    int64_t plane = side == BEFORE ? planes.first - 1 : range_end(planes);
    return (plane + planes_grid(domain).side) % planes_grid(domain).side;
}

static const int32_t *own_starts(const PlaneDomain *domain, int64_t plane)
{
    return (const int32_t *)domain->sorted->starts.data +
           (plane - sorted_own_parts(domain->sorted).first) * plane_cells(planes_grid(domain));
}

/* Receives the ghosts of one side, and sends the rank on the other side its own of the same. */
static Status plan_side(ShortRangeForce *short_range, int side, Transfer transfers[2 * ARRAYS])
{
    const PlaneDomain *domain = short_range->domain;
    Memory *memory = domain->sorted->memory;
    GhostPlane *ghosts = &short_range->ghosts[side];
    Range own = sorted_own_parts(domain->sorted);
    int64_t plane = plane_beside(domain, own, side);
    if (range_holds(own, plane)) {
        ghosts->block = short_range->own;
        ghosts->block.trees.leaves.starts = own_starts(domain, plane);
        ghosts->block.trees.cells = plane_cells(planes_grid(domain));
        return OK;
    }

    Range arriving = planes_particles_in(domain, (Range){plane, 1});
    int64_t bytes = BYTES_OF(Point, arriving.count);
    reserve_ghosts(memory, planes_grid(domain), (double)arriving.count, ghosts);
    TRY(memory_check(memory));
    ghosts->block = (CellBlock){
        .trees = trees_over(ghosts->starts.data, plane_cells(planes_grid(domain)), arriving),
        .points = ghosts->points.data};
    int from = planes_owner(domain, plane);
    transfers[0] = (Transfer){RECEIVE, from, ghosts->points.data, bytes};
    transfers[1] = (Transfer){RECEIVE, from, ghosts->starts.data, start_bytes(planes_grid(domain))};

    int64_t edge = side == BEFORE ? range_end(own) - 1 : own.first;
    Range leaving = planes_particles_in(domain, (Range){edge, 1});
    int to = planes_owner(domain, plane_beside(domain, own, side == BEFORE ? AFTER : BEFORE));
    transfers[2] = (Transfer){SEND, to, (Point *)domain->sorted->points.data + leaving.first,
                              BYTES_OF(Point, leaving.count)};
    transfers[3] =
        (Transfer){SEND, to, (void *)own_starts(domain, edge), start_bytes(planes_grid(domain))};
    return reserve_trees(memory, &ghosts->trees, &ghosts->block);
}

Status short_range_begin(ShortRangeForce *short_range)
{
    const PlaneDomain *domain = short_range->domain;
    Runtime *runtime = domain->sorted->runtime;
    Range planes = sorted_own_parts(domain->sorted);
    int64_t cells = planes.count * plane_cells(planes_grid(domain));
    short_range->own = (CellBlock){
        .trees = trees_over(domain->sorted->starts.data, cells, (Range){0, domain->sorted->count}),
        .points = domain->sorted->points.data};
    TRY(reserve_trees(domain->sorted->memory, &short_range->trees, &short_range->own));

    Transfer transfers[SIDES * 2 * ARRAYS] = {0};
    for (int side = 0; planes.count > 0 && side < SIDES; side++) {
        TRY(plan_side(short_range, side, &transfers[side * 2 * ARRAYS]));
    }
    TRY(exchange_replace(runtime->comm, "ghosts", transfers, COUNT_OF(transfers),
                         &short_range->exchange));
    return exchange_begin(short_range->exchange, runtime->compute);
}

static Status build_trees(ShortRangeForce *short_range, const CellBlock *block)
{
    Runtime *runtime = short_range->domain->sorted->runtime;
    TRY(span_begin(runtime->compute, SPAN_COMPUTE, "trees"));
    for (MonopoleLevel job = {*block, 1}; job.level <= block->trees.levels; job.level++) {
        TRY(treepm_kernels(runtime->device).monopole_level(runtime->compute, &job));
    }
    return span_end(runtime->compute);
}

/* The planes count from the slab's first. */
static Status compute(ShortRangeForce *short_range, const char *name, Range planes,
                      bool with_potential)
{
    const PlaneDomain *domain = short_range->domain;
    Runtime *runtime = domain->sorted->runtime;
    Range own = sorted_own_parts(domain->sorted);
    Range points = planes_particles_in(domain, (Range){own.first + planes.first, planes.count});
    ShortRange job = {.law = short_range->law,
                      .side = planes_grid(domain).side,
                      .planes = (int)own.count,
                      .own = short_range->own,
                      .before = short_range->ghosts[BEFORE].block,
                      .after = short_range->ghosts[AFTER].block,
                      .first_plane = (int)planes.first,
                      .plane_count = (int)planes.count,
                      .first_point = points.first,
                      .point_count = points.count,
                      .with_potential = with_potential,
                      .forces = domain->sorted->forces.data,
                      .work = planes_work(domain)};
    if (points.count > 0) {
        TRY_COMPUTE(runtime->compute, name,
                    treepm_kernels(runtime->device).short_range(runtime->compute, &job));
    }
    return OK;
}

/* How many planes at each end wait for ghosts: none if the slab is the whole box. */
static int64_t boundary_planes(const PlaneDomain *domain)
{
    int64_t planes = sorted_own_parts(domain->sorted).count;
    return planes > 0 && planes < planes_grid(domain).side;
}

Status short_range_interior(ShortRangeForce *short_range, bool with_potential)
{
    const PlaneDomain *domain = short_range->domain;
    Range planes = {boundary_planes(domain), size_max(0, sorted_own_parts(domain->sorted).count -
                                                             2 * boundary_planes(domain))};
    TRY(build_trees(short_range, &short_range->own));
    return compute(short_range, "interior cells", planes, with_potential);
}

Status short_range_boundary(ShortRangeForce *short_range, bool with_potential)
{
    const PlaneDomain *domain = short_range->domain;
    TRY(exchange_end(short_range->exchange, domain->sorted->runtime->compute));
    if (!boundary_planes(domain)) {
        return OK;
    }
    int64_t last = sorted_own_parts(domain->sorted).count - 1;
    TRY(build_trees(short_range, &short_range->ghosts[BEFORE].block));
    TRY(build_trees(short_range, &short_range->ghosts[AFTER].block));
    TRY(compute(short_range, "boundary cells", (Range){0, 1}, with_potential));
    return compute(short_range, "boundary cells", (Range){last, last > 0}, with_potential);
}
