/* Short-range forces between the points of neighbouring cells, in the units of particles.h.
 *
 * A crowded cell has a tree of tree_layout.h, whose nodes are the full runs of 8, 64, 512...
 * points. Most cells are sparse, so they must take no slots of their own. */
#pragma once

#include "kernels/particles/particles.h"
#include "kernels/particles/tree_layout.h"

#include <stdbool.h>

enum {
    CROWDED = 64, /* a cell with more points than this has a tree */
    GROUP_BITS = 5,
    GROUP = 1 << GROUP_BITS, /* consecutive points of a column, which share one walk */
};

/* Whole planes of cells, with their points and trees. */
typedef struct {
    Trees trees;
    const Point *points;
    Point *nodes; /* the centre of mass and the mass */
    float *radii; /* about that centre */
} CellBlock;

/* Builds one level of the trees, from the level below. */
typedef struct {
    CellBlock block;
    int level;
} MonopoleLevel;

enum { SPLIT_TERMS = 4 };

/* With s = r^2 + softening^2, the short-range potential is -(s^-1/2 - potential(s)) and the
 * acceleration is r (s^-3/2 - force(s)). Both fall smoothly to zero at r = 1, and end there. */
typedef struct {
    float softening_squared;  /* above zero, so that a point's force on itself is zero, not NaN */
    float reach_squared;      /* s at r = 1 */
    float force[SPLIT_TERMS]; /* coefficients of powers of s, lowest first */
    float potential[SPLIT_TERMS + 1];
    float contact;         /* the potential of a unit mass at r = 0; infinite without softening */
    float opening_squared; /* of the angle below which a node's monopole is accepted */
} PairLaw;

/* Sets the forces on a run of the own planes. A point's sum has an order that depends only on the
 * cells around it. */
typedef struct {
    PairLaw law;
    int side;
    int planes; /* that `own` has */
    CellBlock own;
    CellBlock before; /* these two start at the planes on either side of `own` */
    CellBlock after;

    int first_plane;
    int plane_count;
    int64_t first_point; /* of those planes */
    int64_t point_count;
    bool with_potential;
    Force *forces;
    int64_t *work; /* added to: the pairs that each own plane took */
} ShortRange;
