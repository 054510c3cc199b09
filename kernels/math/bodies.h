/* The formulas of kernels/bodies.h, for one element each. */
#pragma once

#include "kernels/bodies.h"

/* `i` counts components: three for each body. */
FORMULA void leapfrog_at(const Leapfrog *step, int64_t i)
{
    double velocity = step->velocity[i] + step->acceleration[i] * step->kick;
    step->velocity[i] = velocity;
    if (step->drift != 0) {
        step->position[i] += velocity * step->drift;
    }
}

FORMULA void invariants_add(const Invariants *bodies, int64_t body, double sums[INVARIANT_COUNT])
{
    const double *x = bodies->position + 3 * body;
    const double *v = bodies->velocity + 3 * body;
    double mass = bodies->mass[body];

    sums[INVARIANT_KINETIC] += 0.5 * mass * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    sums[INVARIANT_POTENTIAL] += 0.5 * mass * bodies->potential[body];
    for (int axis = 0; axis < 3; axis++) {
        int next = (axis + 1) % 3;
        int last = (axis + 2) % 3;
        sums[INVARIANT_MOMENTUM + axis] += mass * v[axis];
        sums[INVARIANT_ANGULAR_MOMENTUM + axis] += mass * (x[next] * v[last] - x[last] * v[next]);
    }
}
