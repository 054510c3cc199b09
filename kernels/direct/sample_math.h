/* The formulas of kernels/direct/sample.h. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/direct/sample.h"

enum { SAMPLE_SOURCES = 256 }; /* that one element takes */

FORMULA int64_t sample_elements(const SampleForces *pull)
{
    return pull->targets * ((pull->sources.count + SAMPLE_SOURCES - 1) / SAMPLE_SOURCES);
}

/* Neighbouring elements are different targets of the same sources, which a warp loads but once. */
FORMULA void sample_forces_at(const SampleForces *pull, int64_t element)
{
    int64_t t = element % pull->targets;
    int64_t first = element / pull->targets * SAMPLE_SOURCES;
    int64_t end = first + SAMPLE_SOURCES;
    end = end < pull->sources.count ? end : pull->sources.count;
    const BodyView *sources = &pull->sources;
    int64_t itself = pull->index[t];
    SampleTarget target = pull->target[t];
    double softening = softening_pair_squared(target.softening, 0);

    /* Adding this rounds a term to the unit, and leaves the count of units in the lowest bits. */
    double bias = 0x1.8p52 * target.unit;
    uint64_t sums[3] = {0};
    int64_t largest = 0;
    for (int64_t s = first; s < end; s++) {
        double mass = sources->mass[s * sources->stride];
        int64_t index = sources->index ? sources->index[s * sources->stride] : sources->first + s;
        if (!(mass > 0 && mass < pull->mass_limit) || index == itself) {
            continue;
        }
        double apart[3];
        double squared =
            softening + softening_pair_squared(softening_of(&pull->softenings, index), 0);
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] =
                sources->position[s * sources->position_stride + axis] - target.position[axis];
            squared += apart[axis] * apart[axis];
        }
        double inverse = inverse_root(squared);
        double strength = mass * inverse * inverse * inverse;
        for (int axis = 0; axis < 3; axis++) {
            double term = strength * apart[axis];
            int64_t size = bits_of_double(term) & INT64_MAX;
            largest = size > largest ? size : largest;
            sums[axis] += (uint64_t)bits_of_double(term + bias) - (uint64_t)bits_of_double(bias);
        }
    }

    for (int axis = 0; axis < 3; axis++) {
        int64_t *limbs = pull->sums[t].limbs[axis];
        add_atomically(&limbs[0], (int64_t)(sums[axis] & UINT32_MAX));
        add_atomically(&limbs[1], (int64_t)sums[axis] >> SAMPLE_LIMB_BITS);
    }
    raise_atomically(&pull->largest[t], largest);
}

/* Carries first: how a total is shared between the limbs depends on the cuts. */
FORMULA double sample_sum_value(const SampleSum *sum, int axis, double unit)
{
    const int64_t *limbs = sum->limbs[axis];
    int64_t high = limbs[1] + (limbs[0] >> SAMPLE_LIMB_BITS);
    return ((double)high * 0x1p32 + (double)(limbs[0] & UINT32_MAX)) * unit;
}
