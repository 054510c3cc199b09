/* The tiles of open space: the largest stretches of a Hilbert curve that hold few enough bodies.
 * They depend on the positions alone.
 *
 * The ranks count their particles in the entries of one map around all of them. Each entry that
 * holds too many gets a map of its own, and so on. A far outlier only costs more rounds. */
#pragma once

#include "kernels/fmm/fmm.h"
#include "nbody/particles/sorted.h"

/* A run of one map's entries: a tile, or one entry that has a map. */
typedef struct {
    int32_t first;
    int span;    /* the logarithm of their number */
    int subgrid; /* 0 for a tile */
    int64_t count;
    int64_t held; /* by this rank */
    int64_t cost;
} CurveSegment;

typedef struct {
    int first_segment;
    int segments;
    int depth; /* the levels above its entries */
} SubgridNotes;

typedef struct {
    SortedParticles *sorted;
    int64_t bodies;
    Counters counters;

    int64_t *held;        /* this rank's particles in each tile, before they settle */
    int64_t *before;      /* all particles before each tile, and before the end */
    int64_t *work_before; /* the same of their work */
    int64_t fullest;      /* the most in one tile */
    double usual_side;    /* of the map's entries where the median body is */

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

/* The most bodies in a tile, unless they are at one point. */
int64_t domain_cell_limit(int64_t bodies);

void domain_builder_count_memory(Memory *memory, int64_t bodies);

/* Call domain_builder_destroy afterwards, also if this fails, once the streams are idle. */
Status domain_builder_create(SortedParticles *sorted, int64_t bodies, DomainBuilder *builder);
void domain_builder_destroy(DomainBuilder *builder);

/* Collective; follows the swarm's census. Sets the maps and entries of its atlas. `costs` are those
 * of its particles, on the device, or NULL. */
Status domain_decompose(DomainBuilder *builder, const int32_t *costs);

/* The mean of the costs that the last survey was given. */
double domain_pairs_per_body(const DomainBuilder *builder);
