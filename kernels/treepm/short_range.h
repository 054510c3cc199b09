/* Short-range forces between the points of neighbouring cells. */
#pragma once

#include "kernels/treepm/cells.h"

enum { SPLIT_TERMS = 4 };

/* With s = r^2 + softening^2, the short-range potential is -(s^-1/2 - potential(s)) and the
 * acceleration is r (s^-3/2 - force(s)). Both fall smoothly to zero at r = 1, and end there.
 *
 * With softening by type, s has the pair's own length, and all else is as for the least. Such a
 * pair's force ends a little before r = 1, and by then has turned into that of the least length. */
typedef struct {
    TagTable tags;
    float softening_squared;  /* above zero, so that a point's force on itself is zero, not NaN */
    float reach_squared;      /* s at r = 1 */
    float force[SPLIT_TERMS]; /* coefficients of powers of s, lowest first */
    float potential[SPLIT_TERMS + 1];
    float contact;         /* the potential of a unit mass at r = 0; infinite without softening */
    float opening_squared; /* of the angle below which a node's monopole is accepted */
    float core_squared;    /* of a radius so far below the softening that a node is a point */
} PairLaw;

/* A boundary group has ghosts among the cells around it. */
typedef enum { GROUPS_ALL, GROUPS_INTERIOR, GROUPS_BOUNDARY } GroupChoice;

/* Adds to the forces of the groups in some slots. A point's sum has an order that depends only on
 * the cells around it. */
typedef struct {
    PairLaw law;
    CellMap cells;
    Range slots;
    GroupChoice choice;
    bool with_potential;
    Force *forces;
    float *pulls;   /* set, unless it is NULL: the size of what was added to each acceleration */
    int32_t *costs; /* set: each point's share of its group's pairs */
    int64_t *work;  /* added to: all those pairs */
} ShortRange;
