/* Counts the parts of the locally essential trees that many ranks would send each other, from the
 * trees that one rank has built over a sample of the bodies.
 *
 * It descends the trees that all the bodies would have, and asks of each node what the selection of
 * exports asks. A node is the run of the sample that its bodies come to. If that is shorter than a
 * leaf, the node takes the shape of the sample's leaf there, shrunk to its number of bodies. A
 * sampled body may so stand for many nodes. */
#pragma once

#include "nbody/gravity/fmm/let.h"

/* What may open nodes: a root, or all those of a rank. */
typedef struct {
    BoundingBox bbox;
    float tolerance;
    float softening;
    int peer;
} Opener;

typedef struct {
    double nodes;
    double sources;
} PartSize;

typedef struct {
    const LocalTree *sample;
    int64_t stride;
    int ranks;
    const int64_t *cuts;

    Opener *roots; /* in the order of their cells */
    Opener *hulls; /* of each rank */
    Opener *stack; /* for each level of a descent, the roots that opened the node above */
    PartSize *parts;
    int *part_of_rank; /* in which its needs are counted; negative for none */
} LetCensus;

/* The sample has one body in `stride`, which is a power of two. The stream that built its trees
 * must be the CPU's, and idle. Call let_census_free afterwards, also if this fails. */
Status let_census_create(const LocalTree *sample, int64_t stride, int ranks, const int64_t *cuts,
                         LetCensus *census);
void let_census_free(LetCensus *census);

/* Fills in the blocks that a rank has for each rank. */
void let_census_parts(LetCensus *census, int rank, int64_t *blocks);

/* The blocks of its common part, given those. */
int64_t let_census_common_part(LetCensus *census, CommonRule rule, int rank, const int64_t *blocks);
