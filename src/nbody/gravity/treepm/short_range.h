/* The short-range force on a domain. It reaches one cell, so the ghosts are the plane on either
 * side of a slab, whoever has it, and however thin the slab. In the order of the calls:
 *
 *     begin       the ghosts set out
 *     interior    the planes that need none, meanwhile
 *     boundary    they arrive; the outer two planes */
#pragma once

#include "kernels/treepm/short_range.h"
#include "nbody/domain/planes.h"

enum { BEFORE, AFTER, SIDES };

typedef struct {
    CellBlock block; /* a plane of the own block, if the slab is the whole box */
    Buffer points;
    Buffer starts;
    Buffer trees;
} GhostPlane;

/* Start it zeroed, but for the first two. */
typedef struct {
    PlaneDomain *domain;
    PairLaw law;
    CellBlock own;
    Buffer trees;
    GhostPlane ghosts[SIDES];
    Exchange *exchange;
} ShortRangeForce;

/* What one plane of this many particles takes to send. */
double short_range_plane_bytes(CellGrid grid, double particles);

/* For this many own particles, and so many in a plane. */
void short_range_count_memory(Memory *memory, CellGrid grid, double own, double in_plane);

Status short_range_begin(ShortRangeForce *short_range);
Status short_range_interior(ShortRangeForce *short_range, bool with_potential);
Status short_range_boundary(ShortRangeForce *short_range, bool with_potential);
void short_range_destroy(ShortRangeForce *short_range);
