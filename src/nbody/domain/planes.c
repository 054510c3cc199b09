#include "nbody/domain/planes.h"

#include "comm/slabs.h"

#include <stdlib.h>

/* What sorting and the mesh cost for each particle, in pairs of the short-range force. */
enum { PARTICLE_WORK = 1000 };

/* New cuts cost a migration, so they must shorten the longest slab's work by this factor. */
static const double WORTHWHILE_GAIN = 1.02;

/* The histogram also counts each plane's work. */
Status planes_create(SortedParticles *sorted, CellGrid grid, PlaneDomain *domain)
{
    *domain = (PlaneDomain){.sorted = sorted};
    TRY(ALLOCATE(domain->before, grid.side + 1));
    return sorted_set_partition(sorted, (Partition){.kind = PARTITION_PLANES, .grid = grid},
                                grid.side);
}

void planes_destroy(PlaneDomain *domain)
{
    free(domain->before);
}

int planes_owner(const PlaneDomain *domain, int64_t plane)
{
    int rank = 0;
    while (domain->sorted->cuts[rank + 1] <= plane) {
        rank++;
    }
    return rank;
}

Range planes_particles_in(const PlaneDomain *domain, Range planes)
{
    if (planes.count == 0) {
        return (Range){0, 0};
    }
    const int64_t *before = domain->before;
    return (Range){before[planes.first] -
                       before[domain->sorted->cuts[planes_owner(domain, planes.first)]],
                   before[range_end(planes)] - before[planes.first]};
}

int64_t *planes_work(const PlaneDomain *domain)
{
    return domain->sorted->histogram.on_device + planes_grid(domain).side + 1 +
           sorted_own_parts(domain->sorted).first;
}

static void balance(PlaneDomain *domain)
{
    int side = planes_grid(domain).side;
    int ranks = domain->sorted->runtime->world->size;
    const int64_t *histogram = domain->sorted->histogram.all;
    int64_t *work_before =
        domain->sorted->histogram.all + side; /* the count of those not finite is 0 */
    for (int plane = 0; plane < side; plane++) {
        domain->before[plane + 1] = domain->before[plane] + histogram[plane];
        work_before[plane + 1] += work_before[plane] + PARTICLE_WORK * histogram[plane];
    }

    domain->pairs = work_before[side] - PARTICLE_WORK * domain->before[side];

    Slabs even = {side, 1, ranks, work_before};
    int64_t longest_now = 0;
    int64_t longest_then = 0;
    for (int rank = 0; rank < ranks; rank++) {
        longest_now = size_max(longest_now, work_before[domain->sorted->cuts[rank + 1]] -
                                                work_before[domain->sorted->cuts[rank]]);
        longest_then = size_max(longest_then, slabs_work(even, rank).count);
    }
    if (domain->recuts == 0 || (double)longest_now > WORTHWHILE_GAIN * (double)longest_then) {
        sorted_cut(domain->sorted, work_before);
        domain->recuts++;
    }
}

Status planes_migrate_and_sort(PlaneDomain *domain)
{
    balance(domain);
    return sorted_migrate_and_sort(domain->sorted, domain->sorted->histogram.own);
}
