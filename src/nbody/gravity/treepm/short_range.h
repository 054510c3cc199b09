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
} Ghosts;

/* Start it zeroed, but for the first two. */
typedef struct {
    Domain *domain;
    PairLaw law;
    CellBlock own;
    Buffer trees;
    Ghosts ghosts[SIDES];
    Exchange *exchange;
} Neighbours;

/* What one plane of this many particles takes to send. */
double neighbours_plane_bytes(CellGrid grid, double particles);

/* What trees over this many particles take of the device. */
double neighbours_tree_bytes(double particles);

Status neighbours_begin(Neighbours *neighbours);
Status neighbours_interior(Neighbours *neighbours, bool with_potential);
Status neighbours_boundary(Neighbours *neighbours, bool with_potential);
void neighbours_destroy(Neighbours *neighbours);
