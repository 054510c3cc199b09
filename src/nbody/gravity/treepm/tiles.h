/* The fine level of a mesh that has two. A rank takes its tiles in turn, each in one array that
 * stays in a GPU's cache:
 *
 *     assign      the masses of the tile and its margin
 *     restrict    to the tile's coarse points, if the rank has its first column
 *     convolve    by transforms there and back. What wraps round spoils only the margin
 *     gather      for the rank's own columns
 *
 * Ranks that share a tile each do all of it, with the same bits. */
#pragma once

#include "nbody/gravity/treepm/patches.h"

/* A tile's kernels are too short to fill a GPU, so a rank that has many takes two at once. */
enum { MOST_LANES = 2 };

typedef struct {
    Stream *stream; /* the first lane's is the compute stream */
    Event *event;
    Fft fft;
    float *restricted[2]; /* along x, and along y too */
} TileLane;

typedef struct {
    const HeldCells *cells;
    const ForceSplit *split;
    TileLane lanes[MOST_LANES];
    int lane_count;
    float *influence; /* an octant of it */
    Buffer heaviest;  /* for each of the rank's tiles */

    int32_t *first_taps; /* these two are of the restriction, for each tile along an axis */
    RestrictWeights *weights;
} Tiles;

/* What a tile's transforms and margin cost, in pairs of the short-range force. */
double tiles_overhead(const MeshLevels *levels);

void tiles_count_memory(Memory *memory, const MeshLevels *levels);

/* Call tiles_destroy afterwards, also if this fails, once the streams are idle. */
Status tiles_create(const HeldCells *cells, const ForceSplit *split, Tiles *tiles);
void tiles_destroy(Tiles *tiles);

/* Only queues its work. Adds the fine level's forces, and sets the coarse density contrast in the
 * cubes of a CoarseDifferences, which start zeroed. */
Status tiles_compute(Tiles *tiles, float *cubes);
