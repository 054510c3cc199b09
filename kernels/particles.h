/* Kernels for the bodies of a periodic box, which move from rank to rank and are kept sorted.
 *
 * The box is cut into cubic cells, numbered with z fastest. A column is the cells of one x and y,
 * and a plane those of one x. Forces are computed in single precision, in units where G, a cell's
 * side and the total mass are 1. */
#pragma once

#include <stdint.h>

typedef struct __attribute__((aligned(16))) {
    double position[3];
    double velocity[3];
    double mass;
    int64_t index; /* its place in the input */
} Particle;

/* A particle, or a node of a tree, as a source of force: from the middle of its cell. */
typedef struct __attribute__((aligned(16))) {
    float at[3];
    float mass;
} Point;

typedef struct __attribute__((aligned(16))) {
    float acceleration[3];
    float potential;
} Force;

/* A key is a cell's number, followed by the place along a Hilbert curve through the cell. */
typedef struct {
    double box;
    double cells_per_length;
    int side;   /* in cells */
    int levels; /* of the curve: three bits each */
} CellGrid;

static inline int grid_key_bits(CellGrid grid)
{
    uint64_t cells = (uint64_t)grid.side * (uint64_t)grid.side * (uint64_t)grid.side;
    return 64 - __builtin_clzll(cells) + 3 * grid.levels;
}

/* v = keep v + kick a. With a census, then also x += drift v, wrapped into the box. */
typedef struct {
    int64_t count;
    CellGrid grid;
    double keep;
    double kick;
    double drift;
    const Force *forces; /* NULL leaves the velocities alone */
    Particle *particles;
    int64_t *census; /* added to: the particles in each plane, then those that are not finite */
} ParticlesAdvance;

/* Puts the particles in the order of their planes, and in any order within a plane. */
typedef struct {
    int64_t count;
    CellGrid grid;
    const Particle *particles;
    int64_t *next; /* for each plane, its next free place */
    Particle *dealt;
} ParticlesDeal;

/* Also numbers `order` from 0. */
typedef struct {
    int64_t count;
    CellGrid grid;
    const Particle *particles;
    uint64_t *keys;
    int32_t *order;
} ParticlesKey;

/* The scratch memory of a sort. */
enum { SORT_BYTES_EACH = 16, SORT_OWN_BYTES = 1 << 20 };

/* By the keys' lowest `bits`. The unsorted arrays may be spoilt. */
typedef struct {
    int64_t count;
    int bits;
    uint64_t *keys;
    int32_t *order;
    uint64_t *sorted_keys;
    int32_t *sorted_order;
    void *scratch;
} SortKeys;

/* Moves the particles to their sorted places, and makes their points. Among equal keys the index
 * decides, so the order does not depend on where the particles came from. */
typedef struct {
    int64_t count;
    CellGrid grid;
    double mass_scale;
    const uint64_t *keys;
    const int32_t *order;
    const Particle *particles;
    Particle *arranged;
    Point *points;
} ParticlesArrange;

/* Finds where each of a run of cells starts among the sorted keys, and where the last one ends. */
typedef struct {
    int64_t count;
    CellGrid grid;
    int64_t first_cell;
    int64_t cells;
    const uint64_t *keys;
    int32_t *starts;
} CellsFind;
