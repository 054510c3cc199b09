/* How the force is split between the cells and the meshes, in the units of
 * kernels/particles/particles.h.
 *
 * Beyond one cell's side the long-range potential is Plummer's. Within, it is the Taylor polynomial
 * of that in r^2, about r = 1. So the short-range force ends exactly there, and needs no error
 * function; and the two parts add up to Plummer's force for any softening.
 *
 * A large mesh has two levels (Merz, Pen and Trac 2005), and the long-range potential is split
 * again in the same way, a margin of a few cells out. The coarse level has the far part. The fine
 * one has what lies between, which each tile can find alone from the cells within that margin. */
#pragma once

#include "kernels/treepm/modes.h"
#include "kernels/treepm/short_range.h"
#include "nbody/gravity/gravity.h"

enum { LEAST_MESH = 16, MOST_MESH = 8192 };

/* If this many bodies make up one cubic lattice, or two, its side; or else 0. */
int split_lattice_side(int64_t bodies);

/* About two points for each mean spacing. It is a multiple of a lattice's side, as the two would
 * otherwise beat against each other; without one, it has no prime factor above 5. */
int split_usual_mesh(int64_t bodies);

/* The problem alone fixes these. Bodies count as many as there would be, if all had the mass of a
 * typical share of the matter. */
typedef struct {
    CellGrid grid;
    int mesh;
    double points_per_cell;
    int margin;    /* in cells; 0 if there is one level, and then one tile */
    int tile_side; /* of a tile's transform, with its margin */
} MeshLevels;

MeshLevels split_levels(Gravity gravity, double weighted_bodies);

/* The side of the mesh that all ranks transform together. */
static inline int levels_global_side(const MeshLevels *levels)
{
    return levels->margin > 0 ? levels->grid.side : levels->mesh;
}

typedef struct {
    MeshLevels levels;
    double softening; /* the least */
    PointTags tags;
    PairLaw law;
    double self;       /* what the mesh gives a unit mass of its own potential, without the sign */
    double background; /* gives the whole potential a mean of zero */
} ForceSplit;

ForceSplit split_make(Gravity gravity, BodyCounts counts);

/* Refuses lengths by type that the short-range force cannot give. */
Status split_check_softenings(Gravity gravity);

/* Tables for radial_at. Both take a density contrast's modes to a potential's, with the
 * normalisation of the transforms. The first is times the squared wave number. */
void split_global_source(const ForceSplit *split, float table[RADIAL_INTERVALS + 1]);
void split_tile_potential(const ForceSplit *split, float table[RADIAL_INTERVALS + 1]);

/* Of the fine mesh's clouds and differences, on a mesh of this side. */
Wave fine_wave(int index, int side);
double fine_aliases(int index, int side);
