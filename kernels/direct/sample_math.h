/* The formulas of kernels/direct/sample.h. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/direct/sample.h"

/* That one element takes. Its targets share the work of reading a source. */
enum { SAMPLE_SOURCES = 256, SAMPLE_TARGETS = 4 };

FORMULA int64_t sample_teams(const SampleForces *pull)
{
    return (pull->targets + SAMPLE_TARGETS - 1) / SAMPLE_TARGETS;
}

FORMULA int64_t sample_elements(const SampleForces *pull)
{
    return sample_teams(pull) * ((pull->sources.count + SAMPLE_SOURCES - 1) / SAMPLE_SOURCES);
}

typedef struct {
    double position[3];
    double softening; /* half its square */
    int64_t index;
} SampleBody;

typedef struct {
    SampleBody body;
    double bias; /* adding it rounds a term to the unit, and leaves the count in the lowest bits */
    uint64_t sums[3];
    int64_t largest;
} SamplePart;

FORMULA void sample_part_add(SamplePart *part, const SampleBody *source, double mass)
{
    double apart[3];
    double squared =
        source->index == part->body.index ? 1 : part->body.softening + source->softening;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = source->position[axis] - part->body.position[axis];
        squared += apart[axis] * apart[axis];
    }
    double inverse = inverse_root(squared);
    double strength = mass * inverse * inverse * inverse;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        double term = strength * apart[axis];
        int64_t size = bits_of_double(term) & INT64_MAX;
        part->largest = size > part->largest ? size : part->largest;
        part->sums[axis] +=
            (uint64_t)bits_of_double(term + part->bias) - (uint64_t)bits_of_double(part->bias);
    }
}

FORMULA SamplePart sample_part_begin(const SampleForces *pull, int64_t t)
{
    SampleTarget target = pull->target[t];
    const double *x = target.position;
    SamplePart part = {
        {{x[0], x[1], x[2]}, softening_pair_squared(target.softening, 0), pull->index[t]},
        0x1.8p52 * target.unit,
        {0, 0, 0},
        0};
    return part;
}

FORMULA void sample_part_finish(const SampleForces *pull, int64_t t, const SamplePart *part)
{
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        int64_t *limbs = pull->sums[t].limbs[axis];
        add_atomically(&limbs[0], (int64_t)(part->sums[axis] & UINT32_MAX));
        add_atomically(&limbs[1], (int64_t)part->sums[axis] >> SAMPLE_LIMB_BITS);
    }
    raise_atomically(&pull->largest[t], part->largest);
}

/* Neighbouring elements are different targets of the same sources, which a warp loads but once. */
FORMULA void sample_forces_at(const SampleForces *pull, int64_t element)
{
    const BodyView *sources = &pull->sources;
    int64_t first_target = element % sample_teams(pull) * SAMPLE_TARGETS;
    int64_t first = element / sample_teams(pull) * SAMPLE_SOURCES;
    int64_t end = first + SAMPLE_SOURCES < sources->count ? first + SAMPLE_SOURCES : sources->count;
    SamplePart parts[SAMPLE_TARGETS];
    UNROLLED
    for (int k = 0; k < SAMPLE_TARGETS; k++) {
        parts[k] = sample_part_begin(pull, (first_target + k) % pull->targets);
    }
    for (int64_t s = first; s < end; s++) {
        double mass = sources->mass[s * sources->stride];
        if (!(mass > 0 && mass < pull->mass_limit)) {
            continue;
        }
        int64_t index = sources->index ? sources->index[s * sources->stride] : sources->first + s;
        const double *x = sources->position + s * sources->position_stride;
        SampleBody source = {{x[0], x[1], x[2]},
                             softening_pair_squared(softening_of(&pull->softenings, index), 0),
                             index};
        UNROLLED
        for (int k = 0; k < SAMPLE_TARGETS; k++) {
            sample_part_add(&parts[k], &source, mass);
        }
    }
    UNROLLED
    for (int k = 0; k < SAMPLE_TARGETS; k++) {
        if (first_target + k < pull->targets) {
            sample_part_finish(pull, first_target + k, &parts[k]);
        }
    }
}

/* Carries first: how a total is shared between the limbs depends on the cuts. */
FORMULA double sample_sum_value(const SampleSum *sum, int axis, double unit)
{
    const int64_t *limbs = sum->limbs[axis];
    int64_t high = limbs[1] + (limbs[0] >> SAMPLE_LIMB_BITS);
    return ((double)high * 0x1p32 + (double)(limbs[0] & UINT32_MAX)) * unit;
}
