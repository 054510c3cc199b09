/* How the force is split between the mesh and the cells, in the units of
 * kernels/particles/particles.h.
 *
 * Beyond one cell's side the long-range potential is Plummer's. Within, it is the Taylor polynomial
 * of that in r^2, about r = 1. So the short-range force ends exactly there, and needs no error
 * function; and the two parts add up to Plummer's force for any softening. */
#pragma once

#include "kernels/treepm/short_range.h"
#include "nbody/gravity/gravity.h"

enum { LEAST_MESH = 16, MOST_MESH = 8192 };

/* If this many bodies make up one cubic lattice, or two, its side; or else 0. */
int split_lattice_side(int64_t bodies);

/* About two points for each mean spacing. It is a multiple of a lattice's side, as the two would
 * otherwise beat against each other; without one, it has no prime factor above 5. */
int split_usual_mesh(int64_t bodies);

CellGrid split_grid(Gravity gravity);

typedef struct {
    CellGrid grid;
    int mesh;
    double softening;
    double potential[SPLIT_TERMS + 1]; /* as in the law, unrounded */
    PairLaw law;
} ForceSplit;

ForceSplit split_make(Gravity gravity, int64_t bodies);

/* The long-range potential of a unit mass at r = 0, without its sign. */
double split_self_potential(const ForceSplit *split);

/* The Fourier transform of the short-range potential, without its sign. */
double split_short_transform(const ForceSplit *split, double wave);

/* That of the density whose potential is the long-range one. It is 1 for the longest waves. */
double split_source(const ForceSplit *split, double wave);
