#include "nbody/domain/planes.h"

#include "comm/slabs.h"

#include <stdlib.h>

/* What sorting and the mesh cost for each particle, in pairs of the short-range force. */
enum { PARTICLE_WORK = 1000 };

/* New cuts cost a migration, so they must shorten the longest slab's work by this factor. */
static const double WORTHWHILE_GAIN = 1.02;

/* The census also counts each plane's work. */
Status domain_create(Runtime *runtime, CellGrid grid, double total_mass, Domain *domain)
{
    *domain = (Domain){0};
    TRY(ALLOCATE(domain->before, grid.side + 1));
    return swarm_create(runtime, grid, total_mass, grid.side, &domain->swarm);
}

void domain_destroy(Domain *domain)
{
    swarm_destroy(&domain->swarm);
    free(domain->before);
}

int domain_owner(const Domain *domain, int64_t plane)
{
    int rank = 0;
    while (domain->swarm.cuts[rank + 1] <= plane) {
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
    return (Range){before[planes.first] -
                       before[domain->swarm.cuts[domain_owner(domain, planes.first)]],
                   before[range_end(planes)] - before[planes.first]};
}

int64_t *domain_work(const Domain *domain)
{
    return domain->swarm.census.on_device + domain_grid(domain).side + 1 +
           swarm_own_parts(&domain->swarm).first;
}

static void balance(Domain *domain)
{
    int side = domain_grid(domain).side;
    int ranks = domain->swarm.runtime->world->size;
    const int64_t *census = domain->swarm.census.all;
    int64_t *work_before = domain->swarm.census.all + side; /* the count of those not finite is 0 */
    for (int plane = 0; plane < side; plane++) {
        domain->before[plane + 1] = domain->before[plane] + census[plane];
        work_before[plane + 1] += work_before[plane] + PARTICLE_WORK * census[plane];
    }

    domain->pairs = work_before[side] - PARTICLE_WORK * domain->before[side];

    Slabs even = {side, 1, ranks, work_before};
    int64_t longest_now = 0;
    int64_t longest_then = 0;
    for (int rank = 0; rank < ranks; rank++) {
        longest_now = size_max(longest_now, work_before[domain->swarm.cuts[rank + 1]] -
                                                work_before[domain->swarm.cuts[rank]]);
        longest_then = size_max(longest_then, slabs_work(even, rank).count);
    }
    if (domain->recuts == 0 || (double)longest_now > WORTHWHILE_GAIN * (double)longest_then) {
        swarm_cut(&domain->swarm, work_before);
        domain->recuts++;
    }
}

Status domain_settle(Domain *domain)
{
    balance(domain);
    return swarm_settle(&domain->swarm, domain->swarm.census.own);
}
