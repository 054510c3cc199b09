/* Kernels for bodies that move from rank to rank and are kept sorted by their keys.
 *
 * Forces are computed in single precision, in units where G and the total mass are 1, and so is a
 * cell's side in a box, or the decomposition's length in open space. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/external/field.h"
#include "kernels/particles/subgrids.h"

typedef struct __attribute__((aligned(16))) {
    double position[3];
    double velocity[3];
    double mass;
    int64_t index; /* its place in the input */
} Particle;

/* A particle, or a node of a tree, as a source of force in a box: from the middle of its cell. */
typedef struct __attribute__((aligned(16))) {
    float at[3];
    float mass;
} Point;

typedef struct __attribute__((aligned(16))) {
    float acceleration[3];
    float potential;
} Force;

/* What a Force's parts are in the run's units. */
typedef struct {
    double acceleration;
    double potential;
} ForceUnits;

/* A particle as a source of force in open space, where a cell may be of any size. */
typedef struct __attribute__((aligned(16))) {
    double at[3];
    double mass;
} PointMass;

/* v += a kick, then x += v drift, on arrays that hold x, y, z for each body. The acceleration is
 * the stored one plus the external field's.
 *
 * Unless `worst` is NULL, a kick with a drift keeps that in `earlier`. One without watches the step
 * (step_watch.h): the angle is the acceleration's relative change since then. Near a point of no
 * force, the change is taken relative to `least_acceleration`. */
typedef struct {
    Range bodies;
    double kick;
    double drift;
    ExternalField field;
    const double *acceleration;
    double *velocity;
    double *position;
    double *earlier;
    double least_acceleration;
    int64_t *worst;
} ArraysKickDrift;

/* v = keep v + kick a, where a is the Force's plus the external field's. With a histogram, then
 * also x += drift v, wrapped into the box if there is one. Without one it watches the step that
 * it closes (step_watch.h), unless `worst` is NULL. */
typedef struct {
    int64_t count;
    Partition partition;
    double keep;
    double kick;
    double drift;
    ForceUnits units;
    ExternalField field;
    double squared_step; /* of the step that is watched: its kicks times its drift */
    Softenings softenings;
    int64_t *worst;
    const Force *forces;     /* NULL leaves the velocities alone */
    const Force *remainders; /* added to the forces, in double; may be NULL */
    Particle *particles;
    int64_t *histogram; /* added to; see histogram_bins. The largest coordinate's exponent counts */
} ParticlesAdvance;

/* A body with its self-gravity, for work that needs no array of those. */
typedef struct {
    int64_t index;
    double position[3];
    double acceleration[3];
    double potential;
    double mass;
} BodyForce;

FORMULA BodyForce body_force(const Particle *particle, Force force, Force remainder,
                             ForceUnits units)
{
    BodyForce body = {particle->index,
                      {0, 0, 0},
                      {0, 0, 0},
                      ((double)force.potential + remainder.potential) * units.potential,
                      particle->mass};
    for (int axis = 0; axis < 3; axis++) {
        body.position[axis] = particle->position[axis];
        body.acceleration[axis] =
            ((double)force.acceleration[axis] + remainder.acceleration[axis]) * units.acceleration;
    }
    return body;
}

/* Copies each particle whose index is in an ascending list to that place of `found`. */
typedef struct {
    ParticlesAdvance from; /* its particles and their forces */
    int count;
    const int64_t *indices;
    BodyForce *found;
} ParticlesFind;

/* The bodies on a device, in either layout. The strides are in doubles. */
typedef struct {
    int64_t count;
    const double *position;
    int position_stride;
    const double *mass;
    int stride;
    const int64_t *index; /* with that stride too; if NULL, they count from `first` */
    int64_t first;
} BodyView;

/* ParticlesCount samples the cost of one particle in this many. */
enum { COST_STRIDE = 16 };

/* Counts the particles in each entry of a round's subgrids, whose entries are not read. */
typedef struct {
    int64_t count;
    Decomposition decomposition;
    const SubgridRound *round;
    int64_t most_entries; /* in a round */
    const Particle *particles;
    const int32_t *costs; /* may be NULL */
    EntryWord form;
    int64_t *counts; /* added to: a word for each entry */
} ParticlesCount;

/* Copies of the particles that are to move, in the order of their parts. */
typedef struct {
    Range staying;    /* the parts that are not copied */
    int64_t *next;    /* for each part, its next free place */
    Particle *copies; /* NULL for none */
    int64_t count;
} Buckets;

FORMULA void buckets_offer(const Buckets *buckets, int part, const Particle *particle)
{
    int64_t within = part - buckets->staying.first;
    if (within < 0 || within >= buckets->staying.count) {
        buckets->copies[take_ticket(buckets->next, part)] = *particle;
    }
}

/* In open space: finds the keys of a run of particles, numbers their `order`, and fills the
 * buckets. */
typedef struct {
    Range run;
    Decomposition decomposition;
    const Particle *particles;
    uint64_t *keys;
    int32_t *order;
    Buckets buckets;
} ParticlesKey;

/* The scratch memory of a sort. */
enum { SORT_BYTES_EACH = 16, SORT_OWN_BYTES = 1 << 20 };

/* By the keys' lowest `bits`. The unsorted arrays may be overwritten. */
typedef struct {
    int64_t count;
    int bits;
    uint64_t *keys;
    int32_t *order;
    uint64_t *sorted_keys;
    int32_t *sorted_order;
    void *scratch;
} SortKeys;

/* Replaces each value by the sum of those before it, modulo 2^32. */
typedef struct {
    int64_t count;
    uint32_t *values;
    void *scratch;
} Scan;

static inline int64_t scan_scratch_bytes(int64_t count)
{
    return count / 32 + 4096;
}

/* In open space: moves the particles to their sorted places, and makes their points. Among equal
 * keys the index decides, so the order does not depend on where the particles came from. */
typedef struct {
    int64_t count;
    double inverse_length;
    double mass_scale;
    const uint64_t *keys;
    const int32_t *order;
    const Particle *particles;
    int64_t unsorted; /* their number, with any that have left */
    Particle *permuted;
    PointMass *points;
} ParticlesPermute;

/* Finds where each of a run of cells starts among the sorted keys, and where the last one ends. */
typedef struct {
    int64_t count;
    int curve_bits;
    int64_t first_cell;
    int64_t cells;
    const uint64_t *keys;
    int32_t *starts;
} CellsFind;
