/* Direct summation in double among the few active particles of a deep level of steps, for which a
 * tree would cost more to build than it saves. */
#pragma once

#include "kernels/fmm/dominant.h"

/* Describes the own particles as sources. */
typedef struct {
    int64_t count;
    const Particle *particles;
    Softenings softenings;
    double inverse_length;
    double mass_scale;
    PairSource *sources;
} FewPack;

/* Copies all ranks' sources to `ordered`, by ascending index, so that no rank count changes a sum.
 * Then it sets the forces on the own ones. */
typedef struct {
    int64_t count;
    Range own;
    const PairSource *sources;
    PairSource *ordered;
    Force *forces;
    Force *remainders; /* may be NULL */
} FewSum;
