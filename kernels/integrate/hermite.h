/* Kernels of the fourth-order Hermite scheme with block steps (Makino and Aarseth 1992).
 *
 * A whole step is 2^HERMITE_DEEPEST ticks. A body at level l takes steps of 2^-l of it, from ticks
 * that are multiples of its step, so its level tells when it last moved and when it is due. The
 * bodies that are due together are a block. It is worked off in rounds of a bounded size:
 *
 *     predict    in a block's first round: all bodies to its time, and this rank's targets
 *     pairs      the forces on the next `capacity` targets, which the ranks then gather
 *     correct    the bodies that those belong to
 *     advance    to the next round, or the next block
 *
 * The clock is on the device, so the host may queue rounds without waiting. Those after the whole
 * step's end do nothing. Every rank has all bodies, and takes every `ranks`-th as a target.
 * Vectors are stored as x, y, z for each body. */
#pragma once

#include "base/sizes.h"
#include "kernels/particles/softening.h"

enum { HERMITE_DEEPEST = 50, HERMITE_TILE = 512 };

typedef enum {
    HERMITE_NEW_BLOCK,
    HERMITE_SAME_BLOCK,
    HERMITE_HALTING, /* `predict` brings all positions to the time of the fault */
    HERMITE_OVER
} HermitePhase;

/* Zero it before `begin`. */
typedef struct {
    int64_t phase;
    int64_t tick;    /* of the block */
    int64_t deepest; /* level in use */
    int64_t waiting; /* bodies of the block that are not yet corrected, on all ranks */
    int64_t listed;  /* this rank's targets */
    int64_t taken;   /* of those, by earlier rounds */
    int64_t fault;   /* N less the first body whose step has no level; 0 for none */
    int64_t block_steps;
    int64_t body_steps;
    int64_t population[HERMITE_DEEPEST + 1]; /* of each level */
} HermiteClock;

/* Up to HERMITE_TILE sources of one softening length. Predicted, they are HERMITE_SOURCE_VALUES
 * arrays of that many: position, velocity and G m, filled up with distant, massless bodies. */
typedef struct {
    Range bodies;
    double softening;
} HermiteTile;

enum { HERMITE_SOURCE_VALUES = 7 };

typedef struct {
    double position[3];
    double velocity[3];
    double softening;
    int64_t index;
} HermiteTarget;

/* A target's sums: acceleration, jerk, and G m over the distance's square and cube. */
enum { HERMITE_JERK = 3, HERMITE_PULLS = 6, HERMITE_TIDES = 7, HERMITE_SUMS = 8 };

typedef struct {
    double sums[HERMITE_SUMS];
    int64_t number; /* the body's index plus 1; `correct` leaves 0, for none */
} HermiteForce;

/* The argument of all these kernels. */
typedef struct {
    int64_t count;
    int rank;
    int ranks;
    double constant; /* G */
    double eta;
    double span; /* of the whole step; 0 only finds the forces */

    /* Each body as of its last step. */
    double *position;
    double *velocity;
    double *acceleration;
    double *jerk;
    double *desired_step; /* the longest step that it may take next; 0 before its first */
    double *mass;
    int32_t *level;

    HermiteClock *clock;
    int64_t tile_count;
    HermiteTile *tiles;
    double *sources;
    HermiteTarget *targets; /* in no fixed order */
    int64_t capacity;       /* targets of each rank in a round */
    double *partial;        /* each target's sums from each tile */
    HermiteForce *forces;   /* `capacity` for each rank */
} HermiteJob;

FORMULA int64_t hermite_most_targets(const HermiteJob *job)
{
    return (job->count + job->ranks - 1) / job->ranks;
}

FORMULA int64_t hermite_source_bytes(const HermiteJob *job)
{
    return BYTES_OF(double[HERMITE_SOURCE_VALUES][HERMITE_TILE], job->tile_count);
}

FORMULA int64_t hermite_partial_bytes(const HermiteJob *job)
{
    return BYTES_OF(double, job->capacity * job->tile_count * HERMITE_SUMS);
}

/* The ticks in a step. */
FORMULA int64_t hermite_ticks(int64_t level)
{
    return (int64_t)1 << (HERMITE_DEEPEST - level);
}

/* This round's part of the list of targets. */
FORMULA Range hermite_round(const HermiteJob *job)
{
    int64_t left = job->clock->listed - job->clock->taken;
    Range round = {job->clock->taken, left < 0 ? 0 : left < job->capacity ? left : job->capacity};
    return round;
}
