/* Kernels that move massless bodies by Gauss-Radau steps of their own (radau.h), through the field
 * of the massive bodies' paths.
 *
 * To check them, a sample of the bodies has a shadow, which takes steps of half the length from the
 * same start of the whole step. Elements count the rank's bodies, and then their shadows. Those
 * with mass are skipped. Vectors are stored as x, y, z for each body. */
#pragma once

#include "kernels/integrate/radau.h"
#include "kernels/particles/softening.h"

/* The most steps that a body takes in one launch, so that a stop is heard. */
enum { MASSLESS_LAUNCH_STEPS = 256 };

/* Along the paths. Zero it when they change. */
typedef struct {
    double elapsed;
    double next_step;
} MasslessProgress;

typedef struct {
    double position[3];
    double velocity[3];
    double first_speed;
} Shadow;

/* Zero it before a launch. Over ranks, the first is a sum and the others are maxima. */
typedef struct {
    int64_t steps;
    int64_t is_unfinished;
    int64_t fault; /* N less the first body whose step shrinks without end; 0 for none */
    int64_t error; /* the bits of the largest distance to a shadow, over the way that it went */
} MasslessReport;

/* The argument of all these kernels. */
typedef struct {
    RadauScheme scheme;
    ExternalField field;
    Softenings softenings;
    double tolerance;
    double span;

    Range bodies;
    int64_t all_bodies;
    double *position;
    double *velocity;
    const double *mass;

    int64_t massive_count;
    BodyState *massive; /* their masses are times G */
    Paths paths;

    int64_t shadow_count;
    int64_t first_sampled; /* in this rank's run */
    int64_t stride;
    Shadow *shadows;

    MasslessProgress *progress;
    double *lost; /* what rounding has kept out of each element's position in this whole step */
    MasslessReport *report;
} MasslessJob;
