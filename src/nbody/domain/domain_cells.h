/* Domain decomposition in open space. A domain cell is the longest segment of a Hilbert curve
 * that holds few enough bodies. The cells depend on the positions alone, and each rank takes a
 * run of them.
 *
 * The ranks count their particles in the entries of one grid around all of them. Each entry that
 * holds too many is refined by a subgrid, and so on. A far outlier only costs more rounds. */
#pragma once

#include "kernels/fmm/fmm.h"
#include "kernels/particles/segments.h"
#include "nbody/particles/sorted.h"

/* A run of one subgrid's entries: a domain cell, or one entry that has a subgrid. */
typedef struct {
    int32_t first;
    int span;    /* the logarithm of their number */
    int subgrid; /* 0 for a domain cell */
    EntryLoad load;
} CurveSegment;

typedef struct {
    int first_segment;
    int segments;
    int depth; /* the levels above its entries */
} SubgridNotes;

typedef struct {
    SortedParticles *sorted;
    int64_t bodies;
    int64_t *counts; /* on the device, as ParticlesCount has them */
    int64_t *own_counts;
    EntryLoad *sums;
    FoundSegment *found;

    int64_t *held;        /* this rank's particles in each domain cell, before migration */
    int64_t *before;      /* all particles before each domain cell, and before the end */
    int64_t *work_before; /* the same of their work */
    int64_t fullest;      /* the most in one domain cell */
    double usual_side;    /* of the subgrid's entries where the median body is; 0 if all are at one
                             point */

    Subgrid *subgrids;
    SubgridNotes *notes;
    int32_t *entries;
    CurveSegment *segments;
    int segment_count;
    struct {
        int64_t held, before, work_before, subgrids, notes, entries, segments;
    } room; /* in the arrays of those names */
    Buffer subgrids_on_device;
    Buffer entries_on_device;
} DomainBuilder;

/* The most bodies in a domain cell, unless they are at one point. */
int64_t domain_cell_limit(int64_t bodies);

void domain_builder_count_memory(Memory *memory, int64_t bodies);

/* Call domain_builder_destroy afterwards, also if this fails, once the streams are idle. */
Status domain_builder_create(SortedParticles *sorted, int64_t bodies, DomainBuilder *builder);
void domain_builder_destroy(DomainBuilder *builder);

/* Collective; follows the particles' histogram. Sets the subgrids and entries of their
 * decomposition. `costs` are those of the particles, on the device, or NULL. */
Status domain_decompose(DomainBuilder *builder, const int32_t *costs);

/* The mean of the costs that the last decomposition was given. */
double domain_pairs_per_body(const DomainBuilder *builder);
