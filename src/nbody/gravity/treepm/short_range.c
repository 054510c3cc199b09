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

double neighbours_plane_bytes(CellGrid grid, double particles)
{
    return particles * sizeof(Point) + (double)start_bytes(grid);
}

double neighbours_tree_bytes(double particles)
{
    return particles / (CHILDREN - 1) * NODE_BYTES;
}

void neighbours_destroy(Neighbours *neighbours)
{
    if (!neighbours->domain) {
        return;
    }
    Device *device = neighbours->domain->swarm.runtime->device;
    exchange_destroy(neighbours->exchange);
    device_release(device, neighbours->trees.data);
    for (Ghosts *ghosts = neighbours->ghosts; ghosts < neighbours->ghosts + SIDES; ghosts++) {
        DEVICE_RELEASE(device, ghosts->points.data, ghosts->starts.data, ghosts->trees.data);
    }
}

static Trees trees_over(const int32_t *starts, int64_t cells, Range points)
{
    Trees trees = {.leaves = {starts, 1, (int32_t)points.first, CHILD_BITS, false},
                   .cells = cells,
                   .count = (int32_t)points.count};
    trees_lay_out(&trees, 0, points.count);
    return trees;
}

static Status reserve_trees(Runtime *runtime, Buffer *trees, CellBlock *block)
{
    int64_t nodes = trees_end(&block->trees);
    TRY(runtime_reserve(runtime, nodes * NODE_BYTES, trees));
    block->nodes = trees->data;
    block->radii = (float *)(block->nodes + nodes);
    return OK;
}

/* The plane next to a slab that has any. */
static int64_t plane_beside(const Domain *domain, Range planes, int side)
{
    int64_t plane = side == BEFORE ? planes.first - 1 : range_end(planes);
    return (plane + domain_grid(domain).side) % domain_grid(domain).side;
}

static const int32_t *own_starts(const Domain *domain, int64_t plane)
{
    return (const int32_t *)domain->swarm.starts.data +
           (plane - swarm_own_parts(&domain->swarm).first) * plane_cells(domain_grid(domain));
}

/* Receives the ghosts of one side, and sends the rank on the other side its own of the same. */
static Status plan_side(Neighbours *neighbours, int side, Transfer transfers[2 * ARRAYS])
{
    const Domain *domain = neighbours->domain;
    Runtime *runtime = domain->swarm.runtime;
    Ghosts *ghosts = &neighbours->ghosts[side];
    Range own = swarm_own_parts(&domain->swarm);
    int64_t plane = plane_beside(domain, own, side);
    if (range_holds(own, plane)) {
        ghosts->block = neighbours->own;
        ghosts->block.trees.leaves.starts = own_starts(domain, plane);
        ghosts->block.trees.cells = plane_cells(domain_grid(domain));
        return OK;
    }

    Range arriving = domain_particles_in(domain, (Range){plane, 1});
    int64_t bytes = BYTES_OF(Point, arriving.count);
    TRY(runtime_reserve(runtime, bytes, &ghosts->points));
    TRY(runtime_reserve(runtime, start_bytes(domain_grid(domain)), &ghosts->starts));
    ghosts->block = (CellBlock){
        .trees = trees_over(ghosts->starts.data, plane_cells(domain_grid(domain)), arriving),
        .points = ghosts->points.data};
    int from = domain_owner(domain, plane);
    transfers[0] = (Transfer){RECEIVE, from, ghosts->points.data, bytes};
    transfers[1] = (Transfer){RECEIVE, from, ghosts->starts.data, start_bytes(domain_grid(domain))};

    int64_t edge = side == BEFORE ? range_end(own) - 1 : own.first;
    Range leaving = domain_particles_in(domain, (Range){edge, 1});
    int to = domain_owner(domain, plane_beside(domain, own, side == BEFORE ? AFTER : BEFORE));
    transfers[2] = (Transfer){SEND, to, (Point *)domain->swarm.points.data + leaving.first,
                              BYTES_OF(Point, leaving.count)};
    transfers[3] =
        (Transfer){SEND, to, (void *)own_starts(domain, edge), start_bytes(domain_grid(domain))};
    return reserve_trees(runtime, &ghosts->trees, &ghosts->block);
}

Status neighbours_begin(Neighbours *neighbours)
{
    const Domain *domain = neighbours->domain;
    Runtime *runtime = domain->swarm.runtime;
    Range planes = swarm_own_parts(&domain->swarm);
    int64_t cells = planes.count * plane_cells(domain_grid(domain));
    neighbours->own = (CellBlock){
        .trees = trees_over(domain->swarm.starts.data, cells, (Range){0, domain->swarm.count}),
        .points = domain->swarm.points.data};
    TRY(reserve_trees(runtime, &neighbours->trees, &neighbours->own));

    Transfer transfers[SIDES * 2 * ARRAYS] = {0};
    for (int side = 0; planes.count > 0 && side < SIDES; side++) {
        TRY(plan_side(neighbours, side, &transfers[side * 2 * ARRAYS]));
    }
    TRY(exchange_replace(runtime->comm, "ghosts", transfers, COUNT_OF(transfers),
                         &neighbours->exchange));
    return exchange_begin(neighbours->exchange, runtime->compute);
}

static Status build_trees(Neighbours *neighbours, const CellBlock *block)
{
    Runtime *runtime = neighbours->domain->swarm.runtime;
    TRY(span_begin(runtime->compute, SPAN_COMPUTE, "trees"));
    for (MonopoleLevel job = {*block, 1}; job.level <= block->trees.levels; job.level++) {
        TRY(treepm_kernels(runtime->device).monopole_level(runtime->compute, &job));
    }
    return span_end(runtime->compute);
}

/* The planes count from the slab's first. */
static Status compute(Neighbours *neighbours, const char *name, Range planes, bool with_potential)
{
    const Domain *domain = neighbours->domain;
    Runtime *runtime = domain->swarm.runtime;
    Range own = swarm_own_parts(&domain->swarm);
    Range points = domain_particles_in(domain, (Range){own.first + planes.first, planes.count});
    ShortRange job = {.law = neighbours->law,
                      .side = domain_grid(domain).side,
                      .planes = (int)own.count,
                      .own = neighbours->own,
                      .before = neighbours->ghosts[BEFORE].block,
                      .after = neighbours->ghosts[AFTER].block,
                      .first_plane = (int)planes.first,
                      .plane_count = (int)planes.count,
                      .first_point = points.first,
                      .point_count = points.count,
                      .with_potential = with_potential,
                      .forces = domain->swarm.forces.data,
                      .work = domain_work(domain)};
    if (points.count > 0) {
        TRY_COMPUTE(runtime->compute, name,
                    treepm_kernels(runtime->device).short_range(runtime->compute, &job));
    }
    return OK;
}

/* How many planes at each end wait for ghosts: none if the slab is the whole box. */
static int64_t rim(const Domain *domain)
{
    int64_t planes = swarm_own_parts(&domain->swarm).count;
    return planes > 0 && planes < domain_grid(domain).side;
}

Status neighbours_interior(Neighbours *neighbours, bool with_potential)
{
    const Domain *domain = neighbours->domain;
    Range planes = {rim(domain),
                    size_max(0, swarm_own_parts(&domain->swarm).count - 2 * rim(domain))};
    TRY(build_trees(neighbours, &neighbours->own));
    return compute(neighbours, "interior cells", planes, with_potential);
}

Status neighbours_boundary(Neighbours *neighbours, bool with_potential)
{
    const Domain *domain = neighbours->domain;
    TRY(exchange_end(neighbours->exchange, domain->swarm.runtime->compute));
    if (!rim(domain)) {
        return OK;
    }
    int64_t last = swarm_own_parts(&domain->swarm).count - 1;
    TRY(build_trees(neighbours, &neighbours->ghosts[BEFORE].block));
    TRY(build_trees(neighbours, &neighbours->ghosts[AFTER].block));
    TRY(compute(neighbours, "boundary cells", (Range){0, 1}, with_potential));
    return compute(neighbours, "boundary cells", (Range){last, last > 0}, with_potential);
}
