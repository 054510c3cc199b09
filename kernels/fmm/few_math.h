/* The formulas of kernels/fmm/few.h, for one particle each. The work of a particle may be shared
 * among `lanes`, whose results add up. */
#pragma once

#include "kernels/fmm/dominant_math.h"
#include "kernels/fmm/few.h"

FORMULA void few_pack_at(const FewPack *job, int64_t i)
{
    Particle particle = job->particles[i];
    PointMass point = {{0, 0, 0}, particle.mass * job->mass_scale};
    for (int axis = 0; axis < 3; axis++) {
        point.at[axis] = particle.position[axis] * job->inverse_length;
    }
    job->sources[i] = pair_source(point, &job->softenings, job->inverse_length, particle.index);
}

/* The sources with a lower index than source k. */
FORMULA int few_count_before(const FewSum *job, int64_t k, int lane, int lanes)
{
    int before = 0;
    for (int64_t j = lane; j < job->count; j += lanes) {
        before += job->sources[j].index < job->sources[k].index;
    }
    return before;
}

FORMULA DoubleForce few_pull_on(const FewSum *job, int64_t i, int lane, int lanes)
{
    PairSource target = job->sources[job->own.first + i];
    DoubleForce sum = {{0, 0, 0}, 0};
    for (int64_t j = lane; j < job->count; j += lanes) {
        double_force_add(&sum, &target, &job->ordered[j]);
    }
    return sum;
}

FORMULA void few_store(const FewSum *job, int64_t i, DoubleForce sum)
{
    Force remainder;
    job->forces[i] = double_force_round(sum, &remainder);
    if (job->remainders) {
        job->remainders[i] = remainder;
    }
}
