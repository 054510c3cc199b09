/* The corrector of kernels/integrate/hermite.h. It integrates the polynomial of degree 5 that has
 * the body's accelerations and jerks at the ends of this step and of the last one (Dittmann 2024).
 * That is the usual cubic through this step's ends, plus a part that vanishes there. */
#pragma once

#include "kernels/integrate/hermite_criterion.h"

/* That part is s^2 (1 - s)^2 (level + slope (s - 1/2)), at the share s of the step. */
typedef struct {
    double level[3];
    double slope[3];
} Quintic;

/* `cubic` is this step's. Without a last step there is no such part. */
FORMULA Quintic hermite_quintic(const HermitePast *past, const Derivatives *cubic, double dt)
{
    Quintic quintic = {{0, 0, 0}, {0, 0, 0}};
    double back = past->step / dt;
    double inverse = 1 / (1 + back);
    for (int axis = 0; past->step > 0 && axis < 3; axis++) {
        double crackle = cubic->of_order[3][axis];
        double snap = cubic->of_order[2][axis] - crackle;
        double crackle_jump = (past->higher[1][axis] * dt * dt * dt - crackle) * (1.0 / 6);
        double snap_jump = (past->higher[0][axis] * dt * dt - snap) / 2;
        double before = (snap_jump - back * crackle_jump) * inverse * inverse;
        quintic.slope[axis] = (crackle_jump * inverse + 2 * before) * inverse;
        quintic.level[axis] = before + quintic.slope[axis] * (back + 0.5);
    }
    return quintic;
}

/* Takes the guide's share of a Kepler orbit's acceleration off a cubic. */
FORMULA void hermite_less_kepler(const HermiteGuide *guide, const Orbit *start, const Orbit *end,
                                 double dt, Derivatives *cubic)
{
    Attraction first = kepler_attraction(start, guide->strength);
    Attraction last = kepler_attraction(end, guide->strength);
    Derivatives known =
        hermite_derivatives(first.acceleration, first.jerk, last.acceleration, last.jerk, dt);
    for (int k = 0; k < 4; k++) {
        for (int axis = 0; axis < 3; axis++) {
            cubic->of_order[k][axis] -= guide->share * known.of_order[k][axis];
        }
    }
}

/* Where a Kepler orbit guides the body, that is exact, and only the perturbation is integrated. */
FORMULA FineState hermite_corrected(const HermiteJob *job, int64_t i,
                                    const Derivatives *derivatives, double dt, Quintic *quintic)
{
    const HermiteGuide *guide = &job->guide[i];
    const double *v = job->velocity + 3 * i;
    Derivatives cubic = *derivatives;
    Orbit gain = {{dt * v[0], dt * v[1], dt * v[2]}, {0, 0, 0}};
    if (guide->strength > 0) {
        Orbit exact = kepler_gain(&guide->orbit, guide->strength, dt);
        Orbit end = orbit_plus(guide->orbit, 1, exact);
        hermite_less_kepler(guide, &guide->orbit, &end, dt, &cubic);
        for (int axis = 0; axis < 3; axis++) {
            exact.position[axis] -= dt * guide->orbit.velocity[axis];
        }
        gain = orbit_plus(gain, guide->share, exact);
    }
    *quintic = hermite_quintic(&job->past[i], &cubic, dt);
    for (int axis = 0; axis < 3; axis++) {
        double a = cubic.of_order[0][axis];
        double jerk = cubic.of_order[1][axis];
        double snap = cubic.of_order[2][axis];
        double crackle = cubic.of_order[3][axis];
        double level = quintic->level[axis];
        gain.velocity[axis] +=
            dt * (a - (jerk / 2 - ((1.0 / 6) * snap - (1.0 / 24) * crackle + (1.0 / 30) * level)));
        gain.position[axis] += dt * dt *
                               (a / 2 - (1.0 / 3) * jerk + snap / 8 - (1.0 / 30) * crackle +
                                (1.0 / 60) * level - (1.0 / 840) * quintic->slope[axis]);
    }
    return fine_plus(hermite_fine_state(job, i), 1, gain);
}

/* The step's cubic, less what the new guide would have made of it. */
FORMULA HermitePast hermite_past(const Derivatives *derivatives, const HermiteGuide *guide,
                                 double dt)
{
    Derivatives cubic = *derivatives;
    if (guide->strength > 0) {
        Orbit start = kepler_advance(guide->orbit, guide->strength, -dt);
        hermite_less_kepler(guide, &start, &guide->orbit, dt, &cubic);
    }
    double rate = dt > 0 ? 1 / dt : 0;
    HermitePast past;
    past.step = dt;
    for (int axis = 0; axis < 3; axis++) {
        past.higher[0][axis] = cubic.of_order[2][axis] * rate * rate;
        past.higher[1][axis] = cubic.of_order[3][axis] * rate * rate * rate;
    }
    return past;
}

/* Adds the quintic's own second and third derivatives at the step's end. */
FORMULA void hermite_refine_predictor(const Quintic *quintic, double dt, HermiteGuide *guide)
{
    double rate = 1 / dt;
    for (int axis = 0; axis < 3; axis++) {
        double end = quintic->level[axis] + quintic->slope[axis] / 2;
        guide->higher[0][axis] += 2 * end * rate * rate;
        guide->higher[1][axis] += (12 * end + 6 * quintic->slope[axis]) * rate * rate * rate;
    }
}
