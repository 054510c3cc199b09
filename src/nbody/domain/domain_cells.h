/* Domain decomposition in open space. A domain cell is the longest segment of a Hilbert curve
 * that holds few enough bodies. The cells depend on the positions alone, and each rank takes a
 * run of them.
 *
 * The ranks count their particles in the entries of one grid around all of them. Each entry that
 * holds too many is refined by a subgrid, and so on. A far outlier only costs more rounds. The
 * host queues as many as the last decomposition took, up to four between two waits, and then
 * numbers the cells. A round adds up only about as many entries as it had last time, and is
 * repeated if it has outgrown them. */
#pragma once

#include "kernels/fmm/fmm.h"
#include "kernels/particles/subgrids.h"
#include "nbody/particles/active.h"
#include "nbody/particles/sorted.h"

/* A run of one subgrid's entries: a domain cell, or one entry that has a subgrid. */
typedef struct {
    EntryRun entries;
    int subgrid; /* 0 for a domain cell */
    EntryLoad load;
} CurveSegment;

typedef struct {
    int first_segment;
    int segments;
    double entries_per_length;
} SubgridNotes;

/* Of the last decomposition of some bodies. */
typedef struct {
    int rounds;
    int64_t reduced[SUBGRID_DEEPEST + 1]; /* the entries that the ranks add up in each round */
} RoundHistory;

typedef struct {
    SortedParticles *sorted;
    int64_t bodies;
    int64_t limit; /* of the particles in a domain cell */
    RoundHistory of_depth[MOST_LEVELS];
    RoundHistory *last; /* of the active bodies */

    /* The arguments of the kernels of the rounds. */
    SubgridsStart start;
    int64_t *counts;
    int64_t *own_counts;
    EntryLoad *sums;
    Buffer entries;
    FoundSegment *found; /* of each round that the host has yet to read */

    int64_t *held;        /* this rank's particles in each domain cell, before migration */
    int64_t *before;      /* all particles before each domain cell, and before the end */
    int64_t *work_before; /* the same of their work */
    int64_t fullest;      /* the most in one domain cell */
    double usual_side;    /* of the subgrid's entries where the median body is; 0 if all are at one
                             point */

    SubgridNotes *notes;
    CurveSegment *segments;
    int segment_count;
    EntryRun *runs; /* of each domain cell */
    struct {
        int64_t held, before, work_before, notes, segments, runs;
    } room; /* in the arrays of those names */
    Buffer runs_on_device;
} DomainBuilder;

/* The most bodies in a domain cell, unless they are at one point. */
int64_t domain_cell_limit(int64_t bodies);

void domain_builder_count_memory(Memory *memory, int64_t bodies);

/* The particles are one in `stride` of the bodies, and get the domain cells of all. Call
 * domain_builder_destroy afterwards, also if this fails, once the streams are idle. */
Status domain_builder_create(SortedParticles *sorted, int64_t bodies, int64_t stride,
                             DomainBuilder *builder);
void domain_builder_destroy(DomainBuilder *builder);

/* From now on the particles are the `active` of `all` bodies, at this depth of active.h. */
void domain_builder_follow(DomainBuilder *builder, int depth, int64_t active, int64_t all);

/* Collective. Sets the subgrids and entries of the particles' decomposition, if all their positions
 * are finite. `costs` are those of the particles, on the device, or NULL. */
Status domain_decompose(DomainBuilder *builder, const int32_t *costs, bool *is_finite);

/* What each of so many ranks would send in a decomposition like the last. */
Traffic domain_traffic(const DomainBuilder *builder, int ranks);

/* The mean of the costs that the last decomposition was given. */
double domain_pairs_per_body(const DomainBuilder *builder);
