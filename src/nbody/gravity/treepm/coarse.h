/* The coarse level of a mesh that has two: its window, its differences, and its forces.
 *
 * The window is Kaiser and Bessel's, which lets through less of the aliases than a B-spline of its
 * width. The differences are the exact derivative's, under another such window. */
#pragma once

#include "kernels/treepm/mesh.h"
#include "nbody/gravity/treepm/held_cells.h"
#include "nbody/gravity/treepm/split.h"

typedef struct {
    const HeldCells *cells;
    const MeshLevels *levels;
    RestrictWeights *weights; /* a CoarseGather's */
    Buffer fields;            /* if the particles' arena has no room for them */
} CoarseLevel;

/* A fine point's shares in the coarse points from `first` on, times a factor. */
RestrictWeights coarse_shares(const MeshLevels *levels, int point, int first, double factor);

Wave coarse_wave(const MeshLevels *levels, int index);

void coarse_count_memory(Memory *memory, Arena *arena, const MeshLevels *levels, double tiles);
Status coarse_create(const HeldCells *cells, const MeshLevels *levels, CoarseLevel *coarse);

/* Only queues its work. The cubes of a CoarseDifferences have the potential. */
Status coarse_add_forces(CoarseLevel *coarse, const float *cubes);
