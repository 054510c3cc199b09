/* Kernels that cut a periodic box and sort its particles: by their own cell, then by their place
 * along the curve through it, to FULL_CURVE_BITS, and then by their index. Those in other ranks'
 * columns come last. */
#pragma once

#include "kernels/particles/particles.h"
#include "kernels/particles/point_tags.h"

#include <assert.h>

enum {
    FULL_CURVE_BITS = 63,
    LONGEST_TIE = 32,
};

/* Adds up the particles' work in each tile, or in each column of some tiles. */
typedef struct {
    int64_t count;
    Partition partition;
    const Particle *particles;
    const int32_t *costs; /* of each, besides its unit; may be NULL */
    int32_t unit;         /* the weights are in these */
    const int32_t *slots; /* NULL, or for each tile's place where its columns count, or -1 */
    int64_t *weights;
    int64_t weight_count;
} BoxWeigh;

/* Finds the keys of a run of particles, numbers their `order`, and fills the buckets. */
typedef struct {
    Range run;
    Partition partition;
    int curve_bits;
    const Particle *particles;
    uint64_t *keys; /* NULL to fill only the buckets */
    int32_t *order;
    Buckets buckets;
} BoxKey;

typedef enum { KEY_OF_INDEX, KEY_OF_PLACE, KEY_OF_CELL } KeyKind;

/* Finds one kind of key for the particles in `order`. The first kind numbers that. */
typedef struct {
    int64_t count;
    KeyKind kind;
    Partition partition;
    const Particle *particles;
    uint64_t *keys;
    int32_t *order;
} BoxRekey;

/* Settles the order within each run of equal keys. That costs the square of a run's length, so it
 * gives up on one that is longer than LONGEST_TIE. */
typedef struct {
    int64_t count;
    int64_t unsorted; /* the particles, with any that have left */
    CellGrid grid;
    const Particle *particles;
    const uint64_t *keys;
    const int32_t *order;
    int32_t *settled;
    int64_t *is_too_long;
} BoxBreakTies;

/* A quarter of a Particle, as the widest word that a GPU moves. */
typedef struct __attribute__((aligned(16), may_alias)) {
    int64_t words[2];
} Quarter;

static_assert(offsetof(Particle, position) == 0 &&
                  offsetof(Particle, mass) == 3 * sizeof(Quarter) &&
                  sizeof(Particle) == 4 * sizeof(Quarter),
              "BoxPermute knows what each quarter holds");

/* Moves the particles to their sorted places within their own buffer, and makes their points. It
 * takes three passes: the first halves go to `halves`, the second ones to where those were, and
 * then both to their places. */
typedef struct {
    int64_t count;
    int64_t unsorted;
    CellGrid grid;
    double mass_scale;
    PointTags tags;
    const int32_t *order;
    Particle *particles;
    Quarter *halves;
    Point *points;
} BoxPermute;
