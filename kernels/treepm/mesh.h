/* Kernels between the particles and a mesh. The fine mesh meets them through triangular-shaped
 * clouds (TSC). The coarse one has a point at each cell's lowest corner, and B-splines of order 6.
 *
 * Masses are assigned as 32-bit integers, so their order changes no bit. Their unit is 2^-29 of the
 * heaviest cell nearby, which keeps its error far below that cell's own pull. */
#pragma once

#include "kernels/treepm/brick.h"
#include "kernels/treepm/cells.h"

/* Mesh points that a particle touches, on either side of the nearest. */
enum { ASSIGN_REACH = 1, GATHER_REACH = 3 };

/* A particle touches the coarse points from SPLINE_BEFORE before its cell's own. */
enum { SPLINE = 6, SPLINE_BEFORE = SPLINE / 2 - 1 };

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
    uint32_t mass;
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

/* Turns masses into the density over the mean, less 1. */
typedef struct {
    int64_t count;
    double points; /* of the whole mesh */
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

/* For all own columns: adds the coarse potential and its gradient. Each of the rank's tiles has a
 * dense cube of the points that it touches. */
typedef struct {
    CellMap cells;
    const float *cubes;
    Force *forces;
} CoarseGather;

FORMULA int coarse_cube_side(int width)
{
    return width + SPLINE - 1;
}

enum { RESTRICTED_AT_ONCE = 8, TAPS_AT_ONCE = 14 };

typedef struct __attribute__((aligned(16))) {
    float of[RESTRICTED_AT_ONCE];
} RestrictWeights;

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
