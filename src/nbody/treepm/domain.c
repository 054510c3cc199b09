#include "nbody/treepm/domain.h"

#include "comm/slabs.h"

#include <stdlib.h>

/* What sorting and the mesh cost for each particle, in pairs of the short-range force. */
enum { PARTICLE_WORK = 1000 };

/* New cuts cost a migration, so they must shorten the longest slab's work by this factor. */
static const double WORTHWHILE_GAIN = 1.02;

enum { KEY_BYTES = 2 * (sizeof(uint64_t) + sizeof(int32_t)) }; /* before a sort, and after */

_Static_assert(SORT_BYTES_EACH <= sizeof(Particle), "the spare particles are the sort's scratch");

static int64_t particle_bytes(int64_t count)
{
    return count * (int64_t)sizeof(Particle) + SORT_OWN_BYTES;
}

static int64_t tally_count(CellGrid grid)
{
    return 2 * (int64_t)grid.side + 1;
}

double domain_bytes(CellGrid grid, double particles, double planes)
{
    return particles * (2 * sizeof(Particle) + sizeof(Point) + sizeof(Force) + KEY_BYTES) +
           planes * grid.side * grid.side * sizeof(int32_t) + 2 * SORT_OWN_BYTES;
}

Status domain_create(Runtime *runtime, CellGrid grid, double total_mass, Domain *domain)
{
    *domain = (Domain){.runtime = runtime, .grid = grid, .mass_scale = 1 / total_mass};
    int64_t tally_bytes = tally_count(grid) * (int64_t)sizeof(int64_t);
    TRY(ALLOCATE(domain->cuts, runtime->world->size + 1));
    TRY(ALLOCATE(domain->before, grid.side + 1));
    TRY(ALLOCATE(domain->scratch, tally_count(grid)));
    TRY(runtime_allocate_zeroed(runtime, tally_bytes, &domain->tallies));
    TRY(device_allocate_pinned(runtime->device, tally_bytes, &domain->tallies_on_host));
    return device_allocate(runtime->device, grid.side * (int64_t)sizeof(int64_t), &domain->next);
}

void domain_destroy(Domain *domain)
{
    if (!domain->runtime) {
        return;
    }
    Device *device = domain->runtime->device;
    exchange_destroy(domain->migration);
    void *buffers[] = {domain->particles.data, domain->points.data, domain->forces.data,
                       domain->starts.data,    domain->spare.data,  domain->keys.data,
                       domain->tallies,        domain->next};
    for (int b = 0; b < COUNT_OF(buffers); b++) {
        device_release(device, buffers[b]);
    }
    device_release_pinned(device, domain->tallies_on_host);
    free(domain->cuts);
    free(domain->before);
    free(domain->scratch);
}

int domain_owner(const Domain *domain, int64_t plane)
{
    int rank = 0;
    while (domain->cuts[rank + 1] <= plane) {
        rank++;
    }
    return rank;
}

Range domain_particles_in(const Domain *domain, Range planes)
{
    if (planes.count == 0) {
        return (Range){0, 0};
    }
    const int64_t *before = domain->before;
    return (Range){before[planes.first] - before[domain->cuts[domain_owner(domain, planes.first)]],
                   before[range_end(planes)] - before[planes.first]};
}

int64_t *domain_work(const Domain *domain)
{
    return domain->tallies + domain->grid.side + 1 + domain_own_planes(domain).first;
}

Status domain_check_count(int64_t count)
{
    return count > INT32_MAX - GROUP
               ? failure("a rank would have 2^31 bodies or more; it takes more ranks")
               : OK;
}

Status domain_replace(Domain *domain, int64_t count)
{
    TRY(domain_check_count(count));
    domain->count = count;
    return runtime_reserve(domain->runtime, particle_bytes(count), &domain->particles);
}

static Status advance(Domain *domain, ParticlesAdvance step, bool drifts)
{
    step.count = domain->count;
    step.grid = domain->grid;
    step.particles = domain->particles.data;
    step.census = drifts ? domain->tallies : NULL;
    domain->has_census = drifts;
    return domain->runtime->kernels.particles_advance(domain->runtime->compute, &step);
}

Status domain_move(Domain *domain, double keep, double kick, double drift, bool drifts)
{
    ParticlesAdvance step = {
        .keep = keep, .kick = kick, .drift = drift, .forces = domain->forces.data};
    return advance(domain, step, drifts);
}

/* Leaves this rank's tallies on the host, and all ranks' in the scratch. */
static Status take_census(Domain *domain)
{
    Runtime *runtime = domain->runtime;
    int64_t count = tally_count(domain->grid);
    int64_t bytes = count * (int64_t)sizeof(int64_t);
    if (!domain->has_census) {
        TRY_COMPUTE(runtime->compute, "census", advance(domain, (ParticlesAdvance){0}, true));
    }
    domain->has_census = false;
    TRY(stream_copy(runtime->compute, domain->tallies_on_host, domain->tallies, bytes));
    TRY(stream_zero(runtime->compute, domain->tallies, bytes));
    TRY(runtime_synchronize(runtime));
    memcpy(domain->scratch, domain->tallies_on_host, (size_t)bytes);
    return world_reduce(runtime->world, domain->scratch, (int)count, REDUCE_SUM);
}

static void balance(Domain *domain)
{
    int side = domain->grid.side;
    int ranks = domain->runtime->world->size;
    const int64_t *census = domain->scratch;
    int64_t *work_before = domain->scratch + side; /* the count of those not finite is 0 */
    for (int plane = 0; plane < side; plane++) {
        domain->before[plane + 1] = domain->before[plane] + census[plane];
        work_before[plane + 1] += work_before[plane] + PARTICLE_WORK * census[plane];
    }

    domain->pairs = work_before[side] - PARTICLE_WORK * domain->before[side];

    Slabs even = {side, 1, ranks, work_before};
    int64_t longest_now = 0;
    int64_t longest_then = 0;
    for (int rank = 0; rank < ranks; rank++) {
        longest_now = size_max(longest_now, work_before[domain->cuts[rank + 1]] -
                                                work_before[domain->cuts[rank]]);
        longest_then = size_max(longest_then, slabs_work(even, rank).count);
    }
    if (domain->recuts == 0 || (double)longest_now > WORTHWHILE_GAIN * (double)longest_then) {
        for (int rank = 0; rank < ranks; rank++) {
            domain->cuts[rank + 1] = range_end(slabs_tiles(even, rank));
        }
        domain->recuts++;
    }
}

/* Counts what leaves for each rank, and turns the host's census into each plane's first place. */
static void count_leavers(Domain *domain, int64_t *leaving)
{
    int64_t *census = domain->tallies_on_host;
    int64_t place = 0;
    for (int rank = 0; rank < domain->runtime->world->size; rank++) {
        for (int64_t plane = domain->cuts[rank]; plane < domain->cuts[rank + 1]; plane++) {
            int64_t count = census[plane];
            census[plane] = place;
            place += count;
            leaving[rank] += count;
        }
    }
}

/* Deals the particles into the spare, by rank. Those that stay are copied back while the others
 * travel. */
static Status swap_particles(Domain *domain, const int64_t *leaving, const int64_t *arriving,
                             Transfer *transfers)
{
    Runtime *runtime = domain->runtime;
    Stream *compute = runtime->compute;
    int own = runtime->world->rank;
    TRY(runtime_reserve(runtime, particle_bytes(domain->count), &domain->spare));
    ParticlesDeal deal = {domain->count, domain->grid, domain->particles.data, domain->next,
                          domain->spare.data};
    TRY(stream_copy(compute, domain->next, domain->tallies_on_host,
                    domain->grid.side * (int64_t)sizeof(int64_t)));
    TRY_COMPUTE(compute, "deal", runtime->kernels.particles_deal(compute, &deal));
    TRY(domain_replace(domain, domain_particles_in(domain, domain_own_planes(domain)).count));

    Particle *out = domain->spare.data;
    Particle *in = domain->particles.data;
    for (int rank = 0; rank < runtime->world->size; rank++) {
        transfers[2 * rank] = (Transfer){SEND, rank, out, leaving[rank] * (int64_t)sizeof *out};
        transfers[2 * rank + 1] =
            (Transfer){RECEIVE, rank, in, arriving[rank] * (int64_t)sizeof *in};
        out += leaving[rank];
        in += arriving[rank];
    }
    Transfer *stay = &transfers[2 * own];
    int64_t staying_bytes = stay[0].bytes;
    stay[0].bytes = stay[1].bytes = 0;
    TRY(exchange_replace(runtime->comm, "migration", transfers, 2 * runtime->world->size,
                         &domain->migration));
    TRY(exchange_begin(domain->migration, compute));
    TRY_COMPUTE(compute, "deal", stream_copy(compute, stay[1].data, stay[0].data, staying_bytes));
    return exchange_end(domain->migration, compute);
}

static Status migrate(Domain *domain)
{
    World *world = domain->runtime->world;
    int64_t *counts = NULL;
    Transfer *transfers = NULL;
    Status status =
        status_first(ALLOCATE(counts, 2 * world->size), ALLOCATE(transfers, 2 * world->size));
    if (!status) {
        count_leavers(domain, counts);
        status = world_swap_counts(world, counts, counts + world->size);
    }
    status = status ? status : swap_particles(domain, counts, counts + world->size, transfers);
    free(counts);
    free(transfers);
    return status;
}

static Status sort(Domain *domain)
{
    Runtime *runtime = domain->runtime;
    Stream *compute = runtime->compute;
    CellGrid grid = domain->grid;
    int64_t count = domain->count;
    int64_t plane_cells = (int64_t)grid.side * grid.side;
    Range planes = domain_own_planes(domain);
    TRY(runtime_reserve(runtime, particle_bytes(count), &domain->spare));
    TRY(runtime_reserve(runtime, count * KEY_BYTES, &domain->keys));
    TRY(runtime_reserve(runtime, count * (int64_t)sizeof(Point), &domain->points));
    TRY(runtime_reserve(runtime, count * (int64_t)sizeof(Force), &domain->forces));
    TRY(runtime_reserve(runtime, (planes.count * plane_cells + 1) * (int64_t)sizeof(int32_t),
                        &domain->starts));

    uint64_t *keys = domain->keys.data;
    int32_t *order = (int32_t *)(keys + 2 * count);
    ParticlesKey key = {count, grid, domain->particles.data, keys, order};
    SortKeys sorting = {count,         grid_key_bits(grid), keys, order, keys + count,
                        order + count, domain->spare.data};
    ParticlesArrange arrange = {
        count,         grid,          domain->mass_scale, keys + count,
        order + count, key.particles, domain->spare.data, domain->points.data};
    CellsFind find = {count,
                      grid,
                      planes.first * plane_cells,
                      planes.count * plane_cells,
                      keys + count,
                      domain->starts.data};
    TRY(span_begin(compute, SPAN_COMPUTE, "sort"));
    TRY(runtime->kernels.particles_key(compute, &key));
    TRY(runtime->kernels.sort_keys(compute, &sorting));
    TRY(runtime->kernels.particles_arrange(compute, &arrange));
    TRY(runtime->kernels.cells_find(compute, &find));

    Buffer unsorted = domain->particles;
    domain->particles = domain->spare;
    domain->spare = unsorted;
    return span_end(compute);
}

Status domain_settle(Domain *domain, bool *is_finite)
{
    TRY(take_census(domain));
    *is_finite = domain->scratch[domain->grid.side] == 0;
    if (!*is_finite) {
        return OK;
    }
    balance(domain);
    TRY(domain->runtime->world->size > 1 ? migrate(domain) : OK);
    return sort(domain);
}
