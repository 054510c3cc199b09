/* Which rank has which planes of cells, and this rank's particles in the order of their cells.
 *
 * Planes are dealt out in runs that balance the work last counted on them. Nothing that is computed
 * for a particle depends on its rank, so the cuts may move at any step. */
#pragma once

#include "io/bodies.h"
#include "run/runtime.h"

typedef struct {
    Runtime *runtime;
    CellGrid grid;
    double mass_scale;

    int64_t *cuts;   /* each rank's first plane, and the end */
    int64_t recuts;  /* how often they have been set */
    int64_t *before; /* the particles in all planes before each, and before the end */
    int64_t pairs;   /* on all ranks, in the evaluation before the last settling */

    int64_t count;
    Buffer particles;
    Buffer points;
    Buffer forces;
    Buffer starts; /* of the own cells, and the end */

    Buffer spare; /* as large as the particles */
    Buffer keys;
    int64_t *tallies; /* the census of kernels/particles.h, then each plane's work */
    int64_t *tallies_on_host;
    bool has_census;
    int64_t *next;
    int64_t *scratch; /* on the host */
    Exchange *migration;
} Domain;

/* Device memory for this many particles in this many planes. */
double domain_bytes(CellGrid grid, double particles, double planes);

/* Call domain_destroy afterwards, also if this fails, once the streams are idle. */
Status domain_create(Runtime *runtime, CellGrid grid, double total_mass, Domain *domain);
void domain_destroy(Domain *domain);

static inline Range domain_planes(const Domain *domain, int rank)
{
    return (Range){domain->cuts[rank], domain->cuts[rank + 1] - domain->cuts[rank]};
}

static inline Range domain_own_planes(const Domain *domain)
{
    return domain_planes(domain, domain->runtime->world->rank);
}

int domain_owner(const Domain *domain, int64_t plane);

/* The particles of a run of planes that one rank has, numbered as it does. */
Range domain_particles_in(const Domain *domain, Range planes);

/* Where kernels count the work of the own planes. */
int64_t *domain_work(const Domain *domain);

/* Refuses more particles than one rank can number. */
Status domain_check_count(int64_t count);

/* Makes room for `count` particles, which the caller then copies to `particles`. */
Status domain_replace(Domain *domain, int64_t count);

/* Queues a move, whose kick is in the units of the forces. */
Status domain_move(Domain *domain, double keep, double kick, double drift, bool drifts);

/* Collective. Wraps the particles into the box, moves the cuts if that pays, sends each particle to
 * its rank, and sorts them. If a position is not finite, it only says so. */
Status domain_settle(Domain *domain, bool *is_finite);
