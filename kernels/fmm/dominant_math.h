/* The formulas of kernels/fmm/dominant.h, for one particle each. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/fmm/dominant.h"

typedef struct {
    double acceleration[3];
    double potential;
} DoubleForce;

FORMULA PairSource pair_source(PointMass point, const Softenings *softenings, double inverse_length,
                               int64_t index)
{
    double length = softening_of(softenings, index) * inverse_length;
    PairSource source = {point, softening_pair_squared(length, 0), index};
    return source;
}

FORMULA void double_force_add(DoubleForce *sum, const PairSource *target, const PairSource *source)
{
    double apart[3];
    double squared = target->softening + source->softening;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = source->point.at[axis] - target->point.at[axis];
        squared += apart[axis] * apart[axis];
    }
    double mass = source->point.mass;
    double inverse = source->index == target->index || mass == 0 ? 0 : inverse_root(squared);
    sum->potential -= mass * inverse;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        sum->acceleration[axis] += mass * inverse * inverse * inverse * apart[axis];
    }
}

FORMULA Force double_force_round(DoubleForce sum, Force *remainder)
{
    Force force;
    force.potential = (float)sum.potential;
    remainder->potential = (float)(sum.potential - force.potential);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        force.acceleration[axis] = (float)sum.acceleration[axis];
        remainder->acceleration[axis] = (float)(sum.acceleration[axis] - force.acceleration[axis]);
    }
    return force;
}

FORMULA PairSource dominant_describe(const DominantSet *set, int64_t i)
{
    return pair_source(set->points[i], &set->softenings, set->inverse_length,
                       set->particles[i].index);
}

FORMULA void dominant_extract_at(const DominantExtract *job, int64_t i)
{
    const DominantSet *set = &job->set;
    if (set->particles[i].mass < job->least_mass) {
        return;
    }
    int place = 0;
    while (job->indices[place] != set->particles[i].index) {
        place++;
    }
    set->bodies[place] = dominant_describe(set, i);
    set->points[i].mass = 0;
}

FORMULA void dominant_sum_at(const DominantSum *job, int64_t i)
{
    PairSource target = dominant_describe(&job->set, i);
    Force force = job->forces[i];
    DoubleForce sum = {{force.acceleration[0], force.acceleration[1], force.acceleration[2]},
                       force.potential};
    for (int k = 0; k < job->set.dominant; k++) {
        double_force_add(&sum, &target, &job->set.bodies[k]);
    }
    Force remainder;
    force = double_force_round(sum, &remainder);
    const float *parts = force.acceleration;
    if (!isfinite(force.potential + parts[0] + parts[1] + parts[2])) {
        add_atomically(job->not_finite, 1);
    }
    job->forces[i] = force;
    job->remainders[i] = remainder;
}
