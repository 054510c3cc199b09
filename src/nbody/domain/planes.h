/* Domain decomposition in a periodic box: each rank takes a run of the planes of cells, so as to
 * balance the work last counted on them. */
#pragma once

#include "nbody/particles/sorted.h"

typedef struct {
    SortedParticles *sorted;
    int64_t recuts;  /* how often the cuts have been set */
    int64_t *before; /* the particles in all planes before each, and before the end */
    int64_t pairs;   /* on all ranks, in the evaluation before the last migration */
} PlaneDomain;

/* Call planes_destroy afterwards, also if this fails, once the streams are idle. */
Status planes_create(SortedParticles *sorted, CellGrid grid, PlaneDomain *domain);
void planes_destroy(PlaneDomain *domain);

static inline CellGrid planes_grid(const PlaneDomain *domain)
{
    return domain->sorted->partition.grid;
}

int planes_owner(const PlaneDomain *domain, int64_t plane);

/* The particles of a run of planes that one rank has, numbered as it does. */
Range planes_particles_in(const PlaneDomain *domain, Range planes);

/* Where kernels count the work of the own planes. */
int64_t *planes_work(const PlaneDomain *domain);

/* Collective; follows the histogram. Moves the cuts if that pays, then migrates and sorts the
 * particles. */
Status planes_migrate_and_sort(PlaneDomain *domain);
