/* The forces on a few bodies from all others, by plain sums in double: the judge of faster methods.
 *
 * Each term is rounded to its target's own unit and added as an integer, so the sums do not depend
 * on how the sources are cut up. */
#pragma once

#include "kernels/particles/particles.h"

/* A term may have this many bits above its unit. */
enum { SAMPLE_TERM_BITS = 50, SAMPLE_LIMB_BITS = 32 };

typedef struct {
    double position[3];
    double softening;
    double unit; /* of acceleration over G; a power of two */
} SampleTarget;

/* Low and high limbs of each component. */
typedef struct {
    int64_t limbs[3][2];
} SampleSum;

/* Adds the force over G of those sources that are lighter than a limit. */
typedef struct {
    int64_t targets;
    const SampleTarget *target;
    const int64_t *index; /* each target's global one, for a source to skip itself */
    BodyView sources;
    Softenings softenings;
    double mass_limit;
    SampleSum *sums;
    int64_t *largest; /* for each target, raised to the bits of any term's largest component */
} SampleForces;
