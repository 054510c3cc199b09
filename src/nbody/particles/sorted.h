/* This rank's particles, under a method that gives each rank a run of the parts of space, and keeps
 * the particles sorted. An evaluation starts with a census; the method then sets the partition and
 * the cuts, and has the swarm settle.
 *
 * Nothing that is computed for a particle depends on its rank, so the cuts may move at any step. */
#pragma once

#include "kernels/particles/partition.h"
#include "nbody/cosmology/cosmology.h"
#include "nbody/particles/counters.h"

/* What a Force's parts are in the run's units. */
typedef struct {
    double acceleration;
    double potential;
} ForceUnits;

typedef struct {
    Runtime *runtime;
    Partition partition;
    int64_t *cuts; /* each rank's first part, and the end */
    double mass_scale;
    ForceUnits units;

    int64_t count;
    Buffer particles;
    Buffer points;
    Buffer forces;
    Buffer starts; /* of the own cells, and the end */

    Tally census; /* that of kernels/particles/partition.h, then the method's own counts */
    int64_t census_count;
    bool has_census;

    Buffer spare; /* as large as the particles */
    Buffer keys;
    Buffer next;
    Exchange *migration;
} Swarm;

/* Device memory for this many particles in this many cells. */
double swarm_bytes(CellGrid grid, double particles, double cells);

/* Call swarm_destroy afterwards, also if this fails, once the streams are idle. */
Status swarm_create(Runtime *runtime, CellGrid grid, double total_mass, int64_t own_counts,
                    Swarm *swarm);
void swarm_destroy(Swarm *swarm);

static inline Range swarm_parts(const Swarm *swarm, int rank)
{
    return (Range){swarm->cuts[rank], swarm->cuts[rank + 1] - swarm->cuts[rank]};
}

static inline Range swarm_own_parts(const Swarm *swarm)
{
    return swarm_parts(swarm, swarm->runtime->world->rank);
}

/* Refuses more particles than one rank can number. */
Status swarm_check_count(int64_t count);

/* Makes room for `count` particles, which the caller then copies to `particles`. */
Status swarm_replace(Swarm *swarm, int64_t count);

/* Only queues its work. */
Status swarm_move(Swarm *swarm, Move move, bool drifts);

/* Collective. Wraps the particles into the box, if there is one, and collects the census. */
Status swarm_take_census(Swarm *swarm, bool *is_finite);

/* Shares out the parts by the work before each, and before the end. */
void swarm_cut(Swarm *swarm, const int64_t *work_before);

/* Collective. Sends each particle to its rank, and sorts them. `held` is how many of them this rank
 * has in each part; it is spoilt, and in use until the host next waits for the compute stream. */
Status swarm_settle(Swarm *swarm, int64_t *held);
