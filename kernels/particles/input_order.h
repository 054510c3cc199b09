/* Kernels that put sorted particles back into the input's order, a piece at a time, and that take
 * the checksum of the bodies. Each thread has one body, and memory bounds the speed. */
#pragma once

#include "kernels/particles/particles.h"

/* Every rank is the home of an even part of the bodies. That is cut into runs, which are dealt out
 * to the pieces in turn. */
typedef struct {
    int64_t bodies;
    int ranks;
    int64_t run;
    int64_t pieces;
} InputPieces;

/* A counting sort of the particles by their piece, and then their home. It adds one to `next` for
 * each, and lists it at the place that this had, unless `places` is NULL. */
typedef struct {
    InputPieces cut;
    int64_t count;
    const Particle *particles;
    int64_t *next;
    int32_t *places;
} ParticlesBin;

/* The last two may be NULL. */
typedef struct {
    int64_t count;
    Particle *particles;
    Force *forces;
    Force *remainders;
} Records;

/* Copies the records at some places of `all` to `picked`; or their particles back. */
typedef struct {
    const int32_t *places;
    Records all;
    Records picked;
    bool goes_back;
} RecordsPick;

/* Positions and velocities may go both ways at once, which swaps them. */
typedef enum { STATE_TO_HOST = 1, FORCES_TO_HOST = 2, STATE_TO_DEVICE = 4, TAKE_CHECKSUM = 8 } Move;

/* The bodies' hashes are spread over this many sums. A last one counts those that are not finite.
 */
enum { CHECKSUM_SUMS = 256, CHECKSUM_WORDS = CHECKSUM_SUMS + 1 };

/* The runs of one piece, end to end. Only the arrays that the moves need are there. */
typedef struct {
    int64_t size;
    double *position;
    double *velocity;
    double *acceleration;
    double *potential;
    uint64_t *id;
} OrderedPiece;

/* Makes the moves between a piece and the `count` records of its bodies. Those are at `places`; or
 * come first, if that is NULL. */
typedef struct {
    InputPieces cut;
    int64_t first; /* of this rank's part */
    int moves;
    int64_t count;
    const int32_t *places;
    Records records;
    ForceUnits units;
    OrderedPiece piece;
    int64_t *checksum;
} RecordsOrder;

/* Adds bodies that are in the input's order to a checksum. */
typedef struct {
    Range bodies;
    const double *position;
    const double *velocity;
    const double *mass;
    const uint64_t *id;
    int64_t *checksum;
} ArraysChecksum;
