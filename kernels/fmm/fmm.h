/* The trees of the fast multipole method (FMM), with Cartesian expansions (Dehnen 2002).
 *
 * A cell is the particles of one domain cell that share a softening length, which is their kind.
 * Massless particles have kinds of their own, so their trees are only ever targets.
 * Each cell has a local tree of tree_layout.h, whose leaves are runs of LEAF sources. Every rank
 * has the roots of all these trees, and above them a top tree for each kind. A node's values,
 * and the order of the terms in a force, depend on the particles alone. */
#pragma once

#include "kernels/particles/particles.h"
#include "kernels/particles/tree_layout.h"

enum {
    LEAF_BITS = 4,
    LEAF = 1 << LEAF_BITS,
    TOP_TREE_LEVELS = 8, /* enough for 2^24 domain cells */
    MOST_NODES = 1 << 28,

    /* Taylor series keep the terms up to this degree, in source and target together. */
    DEGREE = 4,
    LOCAL_TERMS = (DEGREE + 1) * (DEGREE + 2) * (DEGREE + 3) / 6,
    FIRST_MOMENT = 4, /* about the centre of mass, there is no dipole */
    MOMENTS = DEGREE * (DEGREE + 1) * (DEGREE + 2) / 6 - FIRST_MOMENT,
};

typedef struct __attribute__((aligned(16))) {
    double centre[3];
    float mass;
    float radius;    /* above zero */
    float softening; /* half the square of the length; a pair adds its two */
    int32_t below;   /* the first child or source; -1 if they were not sent */
    int32_t cell;    /* whose tree it is in; -1 in a top tree */
    int16_t count;   /* of children or sources; 0 in an unused slot */
    int16_t is_leaf;
} NodeHeader;

typedef struct {
    NodeHeader header;
    float moments[MOMENTS]; /* see expansion.h */
} Multipole;

/* Of a node's bodies. */
typedef struct {
    double low[3];
    double high[3];
    float widest;      /* the largest radius of the node or any below it */
    float widest_leaf; /* the same of the leaves */
} BoundingBox;

/* All that one rank's walks read. The nodes are the roots, kind by kind; then the top trees;
 * then the local trees, level by level. The nodes and sources of the locally essential tree
 * (LET), which come from other ranks, are numbered after those. */
typedef struct {
    int32_t domain_cells;
    int kinds;
    float softening[2 * SOFTENING_TYPES]; /* of each kind */
    int32_t tops;                         /* the first of the top trees' roots */

    int32_t first_cell;
    Trees trees; /* of the own cells */
    const PointMass *sources;
    Multipole *nodes;
    BoundingBox *bboxes;
    float *tolerances; /* of each root; see OpeningCriterion */

    int64_t let_node_count;
    int64_t let_source_count;
    const Multipole *let_nodes;
    const PointMass *let_sources;
} FmmTree;

FORMULA int32_t fmm_roots(const FmmTree *fmm)
{
    return fmm->domain_cells * fmm->kinds;
}

/* Builds one level of the own trees, from the level below. The last also writes their roots. */
typedef struct {
    FmmTree fmm;
    int level;
} MultipoleLevel;

/* Builds one level of the top trees. The first also unlinks other ranks' roots from their children.
 */
typedef struct {
    FmmTree fmm;
    int32_t first_child;
    int32_t children; /* of each kind */
} TopTreeLevel;

FORMULA int32_t top_tree_level_parents(const TopTreeLevel *job)
{
    return (job->children + CHILDREN - 1) / CHILDREN;
}

FORMULA TopTreeLevel top_tree_level_above(const TopTreeLevel *job)
{
    TopTreeLevel above = {job->fmm, job->first_child + job->children * job->fmm.kinds,
                          top_tree_level_parents(job)};
    return above;
}

/* The opening criterion. The opening angle of two nodes is the sum of their radii over their
 * distance. The error of an M2L is about the source's acceleration times that angle to the power
 * DEGREE. The M2L is accepted if this is within the tolerance of the target's tree, which is a
 * share of the acceleration estimated there. So a light source may come far closer than a heavy
 * one. If the source is smaller than the target, its error is multiplied by the square of the
 * ratio of their radii, since many such sources err in the same direction. */
typedef struct {
    float share;
    float first_share;    /* before any tightening */
    bool pairs_in_double; /* all pairs are summed in double */
    float narrowest;      /* squared angles: always accepted below one, never above the other */
    float widest;
} OpeningCriterion;

/* Sets each root's tolerance, by a walk of the top trees' monopoles. */
typedef struct {
    FmmTree fmm;
    OpeningCriterion criterion;
    Range start; /* the level that the walks start from: the roots, unless they are many */
} FmmTolerances;

/* What a node passes to its children: its local expansion, and its interaction list of the
 * sources that it could not accept. */
typedef struct __attribute__((aligned(16))) {
    float local[LOCAL_TERMS];
    int32_t list; /* its last chunk; -1 for none */
} LocalExpansion;

enum { CHUNK_NODES = 32 };

typedef struct {
    int32_t nodes[CHUNK_NODES]; /* -1 for none */
    int32_t previous;
} ListChunk;

/* A target's own domain cell needs nothing from other ranks, so that pass runs while the LET
 * travels. */
typedef enum { PASS_OWN_CELL, PASS_OTHER_CELLS } Pass;

/* A particle is misjudged if its acceleration turns out far below the estimate that set its
 * tolerance. It adds up to this much to the count WALK_MISJUDGED. */
enum { MOST_MISJUDGED = 32 };

/* What the walks count. */
enum {
    WALK_NOT_FINITE,
    WALK_UNSENT, /* nodes that the LET lacks, which is a fault */
    WALK_MISJUDGED,
    WALK_SHORT_OF_CHUNKS,
    WALK_CHUNKS, /* one for each pass */
    WALK_COUNTS = WALK_CHUNKS + 2
};

/* Takes one level of the own trees as targets, after the level above. At the leaves the first pass
 * sets the forces and costs, and the second adds to them. */
typedef struct {
    FmmTree fmm;
    OpeningCriterion criterion;
    Pass pass;
    int level;
    LocalExpansion *local_expansions; /* of the nodes from level 2 on */
    ListChunk *chunks;
    int64_t chunk_capacity;
    int64_t *counts; /* added to */
    Force *forces;
    int32_t *costs; /* of each particle, in pairs */
} FmmWalk;
