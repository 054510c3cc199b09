/* The predictor and the corrector of kernels/integrate/hermite.h. */
#pragma once

#include "kernels/direct/direct.h"
#include "kernels/integrate/hermite_corrector.h"
#include "kernels/integrate/hermite_regroup.h"

/* What the guide adds to a Taylor series to the jerk. */
FORMULA Orbit hermite_remainder(const HermiteGuide *guide, double dt)
{
    Orbit rest;
    double cubed = dt * dt * dt * (1.0 / 6);
    for (int axis = 0; axis < 3; axis++) {
        double snap = guide->higher[0][axis];
        double crackle = guide->higher[1][axis] * dt;
        rest.position[axis] = cubed * dt / 4 * (snap + 0.2 * crackle);
        rest.velocity[axis] = cubed * (snap + crackle / 4);
    }
    if (guide->strength > 0) {
        Attraction first = kepler_attraction(&guide->orbit, guide->strength);
        Orbit series = hermite_series(guide->orbit.velocity, first.acceleration, first.jerk, dt);
        Orbit exact = kepler_gain(&guide->orbit, guide->strength, dt);
        rest = orbit_plus(rest, guide->share, orbit_plus(exact, -1, series));
    }
    return rest;
}

FORMULA FineState hermite_extrapolate(const HermiteJob *job, int64_t i, double dt)
{
    FineState now = hermite_fine_state(job, i);
    Orbit gain =
        hermite_series(now.rounded.velocity, job->acceleration + 3 * i, job->jerk + 3 * i, dt);
    return fine_plus(now, 1, orbit_plus(gain, 1, hermite_remainder(&job->guide[i], dt)));
}

FORMULA void hermite_predict_at(const HermiteJob *job, int64_t place)
{
    HermiteClock *clock = job->clock;
    int64_t phase = clock->phase;
    if (phase == HERMITE_SAME_BLOCK || phase == HERMITE_OVER) {
        return;
    }
    int64_t i = job->body_at[place];
    Orbit body = {{direct_far_away(PRECISION_DOUBLE), 0, 0}, {0, 0, 0}};
    double mass = 0;

    if (i >= 0 && !hermite_is_companion(job, i)) {
        bool is_due = hermite_ticks_since(job, i) == 0;
        if (phase == HERMITE_HALTING) {
            hermite_set_fine_state(
                job, i, hermite_extrapolate(job, i, is_due ? 0 : hermite_time_since(job, i)));
            return;
        }
        if (!is_due && place >= hermite_source_places(job)) {
            return;
        }
        FineState fine = hermite_extrapolate(job, i, hermite_time_since(job, i));
        for (int axis = 0; axis < 3; axis++) {
            job->source_residue[axis * job->places + place] = fine.residue[axis];
        }
        body = fine.rounded;
        mass = hermite_strength(job, i);
        if (job->partner[i]) {
            take_ticket(&clock->centres, 0);
        }
        if (hermite_is_binary(job, i)) {
            const double *x = body.position;
            HermiteBinarySource binary = {{x[0], x[1], x[2]}, mass, place};
            job->binaries[take_ticket(&clock->binaries, 0)] = binary;
        }
        if (is_due && (int)i % job->ranks == job->rank) {
            const double *x = body.position;
            const double *v = body.velocity;
            HermiteTarget target = {
                {x[0], x[1], x[2]}, {v[0], v[1], v[2]}, softening_of(&job->softenings, i), place};
            job->targets[take_ticket(&clock->listed, 0)] = target;
        }
    }

    double *source = hermite_source_values(job, place);
    for (int axis = 0; axis < 3; axis++) {
        source[axis * HERMITE_TILE] = body.position[axis];
        source[(3 + axis) * HERMITE_TILE] = body.velocity[axis];
    }
    source[6 * HERMITE_TILE] = mass;
}

/* The energy cannot judge a massless body, so the size of its correction does. */
FORMULA void hermite_check_massless(const HermiteJob *job, const Orbit *correction,
                                    const Orbit *corrected, const Orbit *apart, double kick)
{
    double speed = fmin(norm3(corrected->velocity), norm3(apart->velocity));
    double error = norm3(correction->velocity) / (speed + kick);
    if (error > 0) {
        raise_atomically(&job->clock->massless_error, bits_of_double(error));
    }
}

/* `slot` counts all ranks' forces. Of other bodies it reads only what the whole block leaves alone:
 * their predictions, and the companions' states. */
FORMULA void hermite_correct_at(const HermiteJob *job, int64_t slot)
{
    HermiteClock *clock = job->clock;
    HermiteForce force = job->forces[slot];
    int64_t place = force.number - 1;
    if (place < 0) {
        return;
    }
    job->forces[slot].number = 0;
    add_atomically(&clock->waiting, -1);
    int64_t i = job->body_at[place];
    double *sums = force.sums;
    FineState predicted = hermite_fine_predicted(job, place);
    HermiteNeighbour neighbour = hermite_meet_neighbour(job, i, &predicted, &force);
    hermite_add_field(job, &predicted.rounded, sums);

    /* A step may double only where the longer one would begin. */
    int level = job->level[i];
    double dt = hermite_step_at(job, level);
    Derivatives derivatives = hermite_derivatives(job->acceleration + 3 * i, job->jerk + 3 * i,
                                                  sums, sums + HERMITE_JERK, dt);
    Quintic quintic;
    FineState corrected = hermite_corrected(job, i, &derivatives, dt, &quintic);
    Orbit correction = fine_minus(corrected, predicted);
    Relation relation = hermite_relation(job, i, &correction, &neighbour, sums);
    double eta = hermite_eta(job, i, &relation);
    double desired_step =
        dt * hermite_growth(job, i, sums, &derivatives, quintic.slope, &relation, eta, dt);
    desired_step = hermite_foresee_members(job, i, &corrected, force.neighbour, desired_step);
    if (job->field.count > 0) {
        desired_step = hermite_foresee_field(job, &predicted.rounded, sums, eta, desired_step);
    }
    bool may_double = level > 0 && (clock->tick & hermite_ticks(level)) == 0;
    hermite_relevel(job, i, desired_step, may_double ? level - 1 : level);
    if (!(desired_step >= 0)) {
        return;
    }

    hermite_set_fine_state(job, i, corrected);
    for (int axis = 0; axis < 3; axis++) {
        job->acceleration[3 * i + axis] = sums[axis];
        job->jerk[3 * i + axis] = sums[HERMITE_JERK + axis];
    }
    bool is_guided = relation.is_guided;
    HermiteGuide guide = is_guided ? hermite_kepler_guide(relation.apart, hermite_strength(job, i),
                                                          neighbour.strength)
                                   : hermite_no_guide();
    HermitePast past = hermite_past(&derivatives, &guide, dt);
    memcpy(guide.higher, past.higher, sizeof guide.higher);
    if (dt > 0 && guide.strength == job->guide[i].strength) {
        hermite_refine_predictor(&quintic, dt, &guide);
    }
    job->past[i] = past;
    job->guide[i] = guide;
    if (place < hermite_source_places(job)) {
        hermite_ask_to_regroup(job, place, &force, &relation);
    } else {
        hermite_check_massless(job, &correction, &corrected.rounded, &relation.apart,
                               sums[HERMITE_PULLS] * dt);
    }
}
