/* Kernels between the particles and a mesh. The fine mesh meets them through triangular-shaped
 * clouds (TSC). The coarse one has a point at each cell's lowest corner, and meets the fine one
 * through a window. On both, forces come back by the weights that took the masses there, so each
 * pair's are equal and opposite, and no particle pulls on itself.
 *
 * Masses are assigned as 32-bit integers, so their order changes no bit. Their unit is 2^-28 of the
 * heaviest cell nearby, which keeps its error far below that cell's own pull. */
#pragma once

#include "kernels/treepm/brick.h"
#include "kernels/treepm/cells.h"

/* Mesh points that a particle touches, on either side of the nearest. */
enum { ASSIGN_REACH = 1, GATHER_REACH = 3 };

/* A particle touches WINDOW coarse points along an axis, from WINDOW_BEFORE before its cell's own.
 * Their differences reach further. */
enum { WINDOW = 6, WINDOW_BEFORE = WINDOW / 2 - 1, DIFFERENCE_REACH = 6 };

/* Where the mesh's points are, within their spacing. Runs start from lattices, whose harmonics
 * alias onto the longest waves; at 1 / sqrt(12) from the bodies, the leading term of that vanishes.
 */
#define MESH_OFFSET 0.28867513459481287

/* In mesh points, of a place that is so many cells from the box's corner. */
FORMULA double mesh_coordinate(double points_per_cell, double cells)
{
    return cells * points_per_cell - MESH_OFFSET;
}

FORMULA int mesh_nearest(double coordinate)
{
    return (int)floor(coordinate + 0.5);
}

/* An integer mass, which then becomes a density or a potential in its place. */
typedef union {
    int32_t mass;
    float value;
} MeshWord;

/* A part of the fine mesh, round one of a rank's tiles. */
typedef struct {
    int tile;
    int corner[3]; /* that tile's first cell */
    double points_per_cell;
    Brick brick;
    int pitch[2];
    MeshWord *words;
} MeshPatch;

static inline int64_t patch_words(const MeshPatch *patch)
{
    return (int64_t)patch->brick.count[0] * patch->pitch[0];
}

/* Raises the bits of a double to each cell's mass. With a margin, each of the rank's tiles has its
 * own, for the cells within that margin of it. Without, all own cells share one. */
typedef struct {
    CellMap cells;
    int margin;
    int sums; /* of so many points' masses must fit an integer too */
    int64_t *heaviest;
} HeaviestFind;

/* Adds the cells of a tile and its margin; or without a margin, some own columns of it. */
typedef struct {
    CellMap cells;
    int margin;
    Range columns;
    const int64_t *heaviest;
    MeshPatch patch;
} MeshAssign;

/* Turns masses into the density over the mean, less an offset. */
typedef struct {
    int64_t count;
    double points; /* of the whole mesh */
    float offset;
    const int64_t *heaviest;
    MeshWord *words;
} MeshContrast;

/* For the own columns of a tile: adds the potential and its fourth-order differences. */
typedef struct {
    CellMap cells;
    Range columns;
    MeshPatch patch;
    float background; /* added to each potential */
    float self;       /* the same, for each unit of the particle's mass */
    Force *forces;
} MeshGather;

/* Each of a rank's tiles has a dense cube of the coarse points that its particles touch, and a
 * wider one for their differences. */
FORMULA int field_cube_side(int width)
{
    return width + WINDOW - 1;
}

FORMULA int coarse_cube_side(int width)
{
    return field_cube_side(width) + 2 * DIFFERENCE_REACH;
}

/* As a Force. */
typedef struct __attribute__((aligned(16))) {
    float of[4];
} Field4;

typedef struct {
    int tiles;
    int width;
    float stencil[DIFFERENCE_REACH]; /* for the differences over 2, 4, 6... points */
    const float *cubes;
    Field4 *fields;
} CoarseDifferences;

enum { RESTRICTED_AT_ONCE = 8, TAPS_AT_ONCE = 14 };

/* A fine point's shares in consecutive coarse ones. */
typedef struct __attribute__((aligned(16))) {
    float of[RESTRICTED_AT_ONCE];
} RestrictWeights;

/* Along an axis, the most fine points that the clouds of so many cells reach. */
FORMULA int footprint(double points_per_cell, int cells, int reach)
{
    return (int)(cells * points_per_cell) + 2 + 2 * reach;
}

/* For all own columns: adds the coarse field. */
typedef struct {
    CellMap cells;
    double points_per_cell;
    const RestrictWeights *weights; /* for each cell along an axis, and point of its footprint */
    const Field4 *fields;
    Force *forces;
} CoarseGather;

/* Restriction from the fine mesh to the coarse one, along one axis. The coarse points of a line
 * come in chunks, each a weighted sum of `taps` fine points. Lines are numbered by two outer
 * indices and a dense inner one. */
typedef struct {
    int outer[2];
    int inner;
    int points; /* coarse, in a line */
    int chunks;
    int taps;                  /* a multiple of TAPS_AT_ONCE */
    const int32_t *first_taps; /* of each chunk */
    const RestrictWeights *weights;
    const float *fine;
    int fine_pitch[3]; /* for the outer indices, and along a line */
    float *coarse;
    int coarse_pitch[3];
} MeshRestrict;

FORMULA int restrict_chunk_points(int points, int chunks)
{
    return (points + chunks - 1) / chunks;
}
