/* The formulas of kernels/fmm/dominant.h, for one particle each. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/fmm/dominant.h"

FORMULA DominantBody dominant_describe(const DominantSet *set, int64_t i)
{
    int64_t index = set->particles[i].index;
    double length = softening_of(&set->softenings, index) * set->inverse_length;
    DominantBody body = {set->points[i], softening_pair_squared(length, 0), index};
    return body;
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
    DominantBody target = dominant_describe(&job->set, i);
    Force force = job->forces[i];
    double potential = force.potential;
    double acceleration[3] = {force.acceleration[0], force.acceleration[1], force.acceleration[2]};
    for (int k = 0; k < job->set.dominant; k++) {
        DominantBody source = job->set.bodies[k];
        double apart[3];
        double squared = target.softening + source.softening;
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = source.point.at[axis] - target.point.at[axis];
            squared += apart[axis] * apart[axis];
        }
        double inverse =
            source.index == target.index || source.point.mass == 0 ? 0 : inverse_root(squared);
        potential -= source.point.mass * inverse;
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            acceleration[axis] += source.point.mass * inverse * inverse * inverse * apart[axis];
        }
    }

    Force remainder;
    force.potential = (float)potential;
    remainder.potential = (float)(potential - force.potential);
    float total = force.potential;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        force.acceleration[axis] = (float)acceleration[axis];
        remainder.acceleration[axis] = (float)(acceleration[axis] - force.acceleration[axis]);
        total += force.acceleration[axis];
    }
    if (!isfinite(total)) {
        add_atomically(job->not_finite, 1);
    }
    job->forces[i] = force;
    job->remainders[i] = remainder;
}
