/* The particle store's sorted layout: each rank holds a run of the parts of space, and keeps their
 * particles in the order of a Hilbert curve through each cell.
 *
 * An evaluation of the forces starts with a histogram of the positions. The gravity solver then
 * sets the partition and the cuts between ranks, and has the particles migrate and be sorted.
 * Nothing that is computed for a particle depends on its rank, so the cuts may move at any step. */
#pragma once

#include "comm/all_to_all.h"
#include "kernels/particles/input_order.h"
#include "kernels/particles/point_tags.h"
#include "nbody/particles/counters.h"

typedef void ForceVisitor(void *context, const BodyForce *body);

typedef struct {
    Runtime *runtime;
    Memory *memory;
    Partition partition;
    int64_t *cuts; /* each rank's first part, and the end */
    double mass_scale;
    ForceUnits units;
    PointTags tags; /* in a box */

    Buffer storage;
    int64_t parked; /* the first so many particles there are not active, and nothing touches them */

    int64_t count;
    bool is_sorted;   /* as the last evaluation left them */
    bool has_points;  /* a transfer to or from the input's order overwrites them */
    Buffer particles; /* the rest of the storage */
    Buffer points;    /* in a box, this and the next two lie in `spare` */
    Buffer forces;
    Buffer order;      /* in a box: an integer for each particle, free from one sort to the next */
    Arena arena;       /* in a box: what the forces leave of `forces`, until the next sort */
    Force *remainders; /* what rounding took from the forces, or NULL; they lie in `spare` */
    float *short_range_pulls; /* where the forces include a mesh's, the size of the rest; or NULL */
    Buffer starts;            /* of the own cells, and the end */

    Counters histogram; /* that of kernels/particles/partition.h, then the solver's own counts */
    int64_t histogram_count;
    bool has_histogram;

    Buffer spare;   /* the sort's and the migration's */
    Buffer keys;    /* in open space */
    int sort_depth; /* these two are for box_sort.c */
    Counters long_ties;
    Buffer next;
    AllToAll migration_plan;
    Exchange *migration;
} SortedParticles;

/* Counts what this many particles in this many cells take. */
void sorted_count_memory(Memory *memory, PartitionKind kind, double particles, double cells);

/* In a box, `forces` has at least this room for each particle. Whoever takes it all overwrites the
 * arena too, and must have the forces found again. */
enum { BOX_SCRATCH_BYTES = 33 };

/* For a counter: the least arena of a box's rank that has this many particles. */
Arena sorted_plan_arena(int ranks, double particles);

/* Call sorted_destroy afterwards, also if this fails, once the streams are idle. */
Status sorted_create(Memory *memory, double total_mass, SortedParticles *sorted);
void sorted_destroy(SortedParticles *sorted);

/* For the gravity solver, once, before its first evaluation. It may have the histogram carry counts
 * of its own. */
Status sorted_set_partition(SortedParticles *sorted, Partition partition, int64_t own_counts);

static inline Range sorted_parts(const SortedParticles *sorted, int rank)
{
    return (Range){sorted->cuts[rank], sorted->cuts[rank + 1] - sorted->cuts[rank]};
}

static inline Range sorted_own_parts(const SortedParticles *sorted)
{
    return sorted_parts(sorted, sorted->runtime->world->rank);
}

static inline Range sorted_own_cells(const SortedParticles *sorted)
{
    const Partition *partition = &sorted->partition;
    bool is_box = partition_is_periodic(partition);
    Range runs = is_box ? partition->columns.own : sorted_own_parts(sorted);
    int64_t each = is_box ? partition->grid.width : partition->decomposition.kinds;
    return (Range){runs.first * each, runs.count * each};
}

/* Refuses more particles than one rank can number. */
Status sorted_check_count(int64_t count);

/* Makes room for `count` particles, which the caller then copies to `particles`. */
Status sorted_replace(SortedParticles *sorted, int64_t count);

/* Leaves so many of the storage's particles parked, and makes the rest active. */
Status sorted_park(SortedParticles *sorted, int64_t parked);

static inline Records sorted_records(const SortedParticles *sorted)
{
    return (Records){sorted->count, sorted->particles.data, sorted->forces.data,
                     sorted->remainders};
}

/* Fills in the particles and their forces. */
ParticlesAdvance sorted_with_forces(const SortedParticles *sorted, ParticlesAdvance step);

/* Only queues its work. It fills in the particles and their forces; a drift also makes the
 * histogram. */
Status sorted_kick_drift(SortedParticles *sorted, ParticlesAdvance step, bool drifts);

/* Wraps the particles into the box, if there is one, and makes their histogram on the device. The
 * caller must leave zeros there again. */
Status sorted_queue_histogram(SortedParticles *sorted);

/* Collective. The same, and collects it. */
Status sorted_take_histogram(SortedParticles *sorted, bool *is_finite);

/* Shares out the parts by the work before each, and before the end. */
void sorted_cut(SortedParticles *sorted, const int64_t *work_before);

/* Collective. Sends each particle to its rank, and sorts them. `held` is how many of them this rank
 * has in each part; it is overwritten, and in use until the host next waits for the compute stream.
 */
Status sorted_migrate_and_sort(SortedParticles *sorted, int64_t *held);
