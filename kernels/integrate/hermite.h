/* Kernels of the Hermite scheme with block steps (Makino and Aarseth 1992), of sixth order, with
 * Kepler's solution for what is nearly two-body motion. docs/reference/hermite.md has the method.
 *
 * A whole step is 2^HERMITE_DEEPEST ticks. A body at level l takes steps of 2^-l of it, from ticks
 * that are multiples of its step, so its level tells when it last moved and when it is due. The
 * bodies that are due together are a block. It is worked off in rounds of a bounded size:
 *
 *     predict    in a block's first round: all bodies to its time, and this rank's targets
 *     pairs      the forces on the next `capacity` targets, each one's strongest binary, and the
 *                tides on centres of mass; the ranks then gather those
 *     correct    the bodies that those belong to
 *     advance    to the next round; or regroup, which forms, moves and dissolves regularised
 *                binaries and multiples, and go on to the next block
 *
 * The clock is on the device, so the host may queue rounds without waiting. Those after the whole
 * step's end do nothing. Every rank has all bodies, and takes every `ranks`-th as a target.
 * Vectors are stored as x, y, z for each body. */
#pragma once

#include "base/sizes.h"
#include "kernels/external/field.h"
#include "kernels/integrate/log_hamiltonian.h"
#include "kernels/particles/softening.h"

enum { HERMITE_DEEPEST = 50, HERMITE_TILE_BITS = 9, HERMITE_TILE = 1 << HERMITE_TILE_BITS };

typedef enum {
    HERMITE_NEW_BLOCK,
    HERMITE_SAME_BLOCK,
    HERMITE_HALTING, /* `predict` brings all positions to the time of the fault */
    HERMITE_OVER
} HermitePhase;

/* A body of the block that might be part of a multiple. */
typedef struct {
    int32_t place;
    bool is_seed;
    double tides;
    int64_t claim; /* the highest on it; 0 for none */
} HermiteCrowded;

/* Zero it before `begin`. */
typedef struct {
    int64_t phase;
    int64_t tick;     /* of the block */
    int64_t deepest;  /* level in use */
    int64_t waiting;  /* bodies of the block that are not yet corrected, on all ranks */
    int64_t listed;   /* this rank's targets */
    int64_t taken;    /* of those, by earlier rounds */
    int64_t centres;  /* of binaries and multiples, among the sources */
    int64_t binaries; /* of those, in their list */
    int64_t requests; /* to `regroup` */
    int64_t fault;    /* N less the first body whose step has no level; 0 for none */
    int64_t block_steps;
    int64_t body_steps;
    int64_t massless_error; /* the bits of the largest correction to such a body, over its move */
    int64_t population[HERMITE_DEEPEST + 1]; /* of each level */
    int64_t crowd_size;
    int64_t seeds; /* in the crowd */
} HermiteClock;

/* Predicted bodies lie in tiles of HERMITE_TILE places, each with HERMITE_SOURCE_VALUES arrays of
 * that many: position, velocity and G m. An empty place has a distant, massless body. The first
 * tiles are the sources: massive bodies, of one softening length in each. Massless ones follow. */
typedef struct {
    int64_t count;
    double softening;
} HermiteTile;

/* The pair kernels read a tile in turns of at most HERMITE_TURN places. */
enum { HERMITE_SOURCE_VALUES = 7, HERMITE_TURN = 32 };

typedef struct {
    double position[3];
    double velocity[3];
    double softening;
    int64_t place;
} HermiteTarget;

/* A target's sums: acceleration, jerk, and G m over the distance's square and cube. */
enum { HERMITE_JERK = 3, HERMITE_PULLS = 6, HERMITE_TIDES = 7, HERMITE_SUMS = 8 };

/* Its xx, yy, zz, xy, yz and zx. */
typedef struct {
    double of[6];
} SymmetricTensor;

/* A regularised binary as a source. */
typedef struct {
    double position[3];
    double strength;
    int64_t place;
} HermiteBinarySource;

typedef struct {
    double sums[HERMITE_SUMS];
    SymmetricTensor other_tides; /* on a centre of mass: of all sources but its neighbour */
    int32_t neighbour;           /* the place of the source with the strongest tide; -1 for none */
    int32_t binary;              /* the same among the other regularised binaries */
    int32_t number;              /* the body's place plus 1; `correct` leaves 0, for none */
} HermiteForce;

/* What predicts a body beyond its jerk. With a `strength`, that is its Kepler orbit about a
 * neighbour that rules it, and its own `share` of their relative motion. `higher` has the second
 * and third derivatives of the rest of its acceleration. A companion's has other contents. */
typedef struct {
    double higher[2][3];
    union {
        double strength;
        double is_new; /* its centre has taken no step */
    };
    union {
        double share;
        double size;         /* a bound on the binary's separation */
        double tidal_energy; /* of a multiple, at the end of its last step */
    };
    Orbit orbit;
} HermiteGuide;

/* A body's last step, which only the corrector reads. */
typedef struct {
    double step;         /* 0 if it is not known */
    double higher[2][3]; /* as the guide's, but of the cubic through that step's ends */
} HermitePast;

/* The account of kernels/integrate/hermite_neglect.h. All are doubles, for the checkpoint. */
typedef struct {
    double members;    /* of the binary or multiple that it is for */
    double neighbours; /* a bit for each that it has had, by a hash of its place */
    double precession; /* in radians */
} HermiteNeglect;

/* What `correct` leaves for `regroup`. */
typedef struct {
    int32_t neighbour;
    bool would_join; /* that neighbour, in a binary; the sums then leave it out */
    double pulls;
    double tides;
    double virial; /* if it would join: the way from the neighbour, times the others' force */
    SymmetricTensor other_tides;
} HermiteSurroundings;

/* How far a regularised binary may be from an undisturbed point. */
typedef struct {
    double tide;   /* on it, as a share of its members' own attraction */
    double extent; /* the cube of its size over the distance of other bodies */
} HermiteTolerance;

/* The argument of all these kernels. */
typedef struct {
    int64_t count;
    int rank;
    int ranks;
    double constant; /* G */
    double eta;
    bool is_planetary; /* few bodies have all the mass, or nearly */
    HermiteTolerance binary;
    double multiple_tolerance; /* of its extent */
    double small_share;        /* of a radian, a tide or a distance, which may be neglected */
    double least_strength;     /* G m of the lightest body */
    double span;               /* of the whole step; 0 only finds the forces */
    Softenings softenings;
    ExternalField field;

    /* Each body as of its last step. Of the members of a regularised binary or multiple, the first
     * stands for the centre of mass. The others are its companions: they take no steps, their
     * positions and velocities are those from the first, and their levels and desired steps are
     * copies. The members form a ring, in which the first's partner is the last, and each other's
     * is the one before it. */
    double *position;
    double *velocity;
    double *residue; /* what rounding has taken from the position */
    double *acceleration;
    double *jerk;
    double *desired_step; /* the longest step that it may take next; 0 before its first */
    HermiteGuide *guide;
    HermitePast *past;
    HermiteNeglect *neglect;
    int64_t *partner; /* its index plus 1; 0 for a single body */
    double *mass;
    int32_t *level;
    uint32_t *barred; /* bit k: it may not be the first of k members, in this whole step */

    HermiteClock *clock;
    int64_t tile_count; /* of sources */
    HermiteTile *tiles;
    int64_t places;   /* in all tiles, up to the last that is read */
    int32_t *body_at; /* each place; -1 if it is empty */
    double *sources;
    double *source_residue;        /* of the predicted positions: all places' x, then y, then z */
    HermiteBinarySource *binaries; /* in no fixed order */
    HermiteTarget *targets;        /* in no fixed order */
    int64_t capacity;              /* targets of each rank in a round */
    double *partial;               /* each target's sums from each tile */
    uint32_t *strongest;           /* and its hermite_tide_key there */
    HermiteForce *forces;          /* `capacity` for each rank */
    HermiteSurroundings *surroundings; /* at each place of the sources */
    int32_t *requests;                 /* places, in no fixed order */
    HermiteCrowded *crowd;             /* likewise */

    /* The particle store's run of bodies, which `export` writes. */
    Range own;
    double *own_position;
    double *own_velocity;
} HermiteJob;

FORMULA int64_t hermite_most_targets(const HermiteJob *job)
{
    return (job->count + job->ranks - 1) / job->ranks;
}

FORMULA int64_t hermite_most_binaries(const HermiteJob *job)
{
    return job->count / 2;
}

FORMULA int64_t hermite_source_places(const HermiteJob *job)
{
    return job->tile_count * HERMITE_TILE;
}

FORMULA int64_t hermite_source_bytes(const HermiteJob *job)
{
    return BYTES_OF(double[HERMITE_SOURCE_VALUES][HERMITE_TILE],
                    (job->places + HERMITE_TILE - 1) / HERMITE_TILE);
}

/* One for each target of a round and each tile. */
FORMULA int64_t hermite_partials(const HermiteJob *job)
{
    return job->capacity * job->tile_count;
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

/* The upper half of the bits of a source's tide, ending in its place in the tile. An integer
 * maximum of these finds the strongest, at no cost to the floating-point units. */
FORMULA uint32_t hermite_tide_key(double tide, int place)
{
    return ((uint32_t)(bits_of_double(tide) >> 32) & ~(uint32_t)(HERMITE_TILE - 1)) |
           (uint32_t)place;
}

/* The same across tiles. */
FORMULA int64_t hermite_wide_key(uint32_t key, int64_t tile)
{
    return (int64_t)(key >> HERMITE_TILE_BITS) << 32 | (tile * HERMITE_TILE + key % HERMITE_TILE);
}

/* A wide key of a binary's tide on a target; 0 if it is that target or its neighbour. */
FORMULA int64_t hermite_binary_key(const HermiteBinarySource *binary, const HermiteTarget *target,
                                   int64_t neighbour)
{
    double apart[3];
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = binary->position[axis] - target->position[axis];
    }
    double inverse = 1 / dot3(apart, apart);
    double pull = binary->strength * inverse;
    return binary->place == target->place || binary->place == neighbour
               ? 0
               : bits_of_double(pull * pull * inverse) >> 32 << 32 | binary->place;
}

FORMULA int32_t hermite_key_place(int64_t wide_key)
{
    return wide_key >> 32 > 0 ? (int32_t)(wide_key & INT32_MAX) : -1;
}
