/* Which rank has which planes of cells: runs that balance the work last counted on them. */
#pragma once

#include "nbody/particles/sorted.h"

typedef struct {
    Swarm swarm;
    int64_t recuts;  /* how often the cuts have been set */
    int64_t *before; /* the particles in all planes before each, and before the end */
    int64_t pairs;   /* on all ranks, in the evaluation before the last settling */
} Domain;

/* Call domain_destroy afterwards, also if this fails, once the streams are idle. */
Status domain_create(Runtime *runtime, CellGrid grid, double total_mass, Domain *domain);
void domain_destroy(Domain *domain);

static inline CellGrid domain_grid(const Domain *domain)
{
    return domain->swarm.partition.grid;
}

int domain_owner(const Domain *domain, int64_t plane);

/* The particles of a run of planes that one rank has, numbered as it does. */
Range domain_particles_in(const Domain *domain, Range planes);

/* Where kernels count the work of the own planes. */
int64_t *domain_work(const Domain *domain);

/* Collective; follows a census. Moves the cuts if that pays, and settles the swarm. */
Status domain_settle(Domain *domain);
