/* What the benchmarks measure the real kernels against. */
#pragma once

#include "kernels/precision.h"

#include <stdint.h>

/* Gravity as a textbook has it, each ordered pair on its own: the shared-memory kernel on a GPU,
 * the plain loop on one thread of a CPU. G is 1. */
typedef struct {
    int64_t count;
    int64_t targets; /* the first bodies, whose accelerations are wanted */
    double softening;
    const void *bodies; /* x, y, z and mass of each, as reals */
    void *acceleration; /* x, y and z of each target, as reals */
} Textbook;

/* Nothing but independent multiply-adds, on every core that kernels may use. */
typedef struct {
    int64_t rounds;
    double *sink; /* keeps the compiler from dropping the work */
} Peak;
