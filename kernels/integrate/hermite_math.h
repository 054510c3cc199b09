/* The formulas of kernels/integrate/hermite.h, but for the pairs. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/direct/direct.h"
#include "kernels/integrate/hermite.h"

/* The criterion needs the derivatives from an earlier step. So the first step is very short, and
 * the next ones double. */
enum { HERMITE_FIRST_LEVEL = 30 };

FORMULA double hermite_step_at(const HermiteJob *job, int level)
{
    return job->span * power_of_two(-level);
}

/* From `level` down, the first whose step is no longer than the desired one; or one past the
 * deepest. */
FORMULA int hermite_level_for(const HermiteJob *job, double desired_step, int level)
{
    while (level <= HERMITE_DEEPEST && !(hermite_step_at(job, level) <= desired_step)) {
        level++;
    }
    return level;
}

/* All bodies are at the whole step's start, so each may take any level. */
FORMULA void hermite_begin_at(const HermiteJob *job, int64_t i)
{
    double desired_step = job->desired_step[i];
    int level = desired_step == 0 && job->span > 0 ? HERMITE_FIRST_LEVEL
                                                   : hermite_level_for(job, desired_step, 0);
    job->level[i] = level < HERMITE_DEEPEST ? level : HERMITE_DEEPEST;
    take_ticket(job->clock->population, job->level[i]);
}

/* For one thread. */
FORMULA void hermite_advance_at(const HermiteJob *job, int64_t unused)
{
    (void)unused;
    HermiteClock *clock = job->clock;
    if (clock->waiting > 0) {
        clock->phase = HERMITE_SAME_BLOCK;
        clock->taken += job->capacity;
        return;
    }
    clock->listed = clock->taken = 0;
    if (clock->fault || clock->tick == hermite_ticks(0)) {
        bool halts = clock->fault && clock->phase < HERMITE_HALTING;
        clock->phase = halts ? HERMITE_HALTING : HERMITE_OVER;
        return;
    }

    int deepest = 0;
    UNROLLED
    for (int level = 0; level <= HERMITE_DEEPEST; level++) {
        deepest = clock->population[level] > 0 ? level : deepest;
    }
    int64_t tick = (clock->tick | (hermite_ticks(deepest) - 1)) + 1;
    int64_t due = 0;
    UNROLLED
    for (int level = 0; level <= HERMITE_DEEPEST; level++) {
        due += (tick & (hermite_ticks(level) - 1)) == 0 ? clock->population[level] : 0;
    }
    clock->phase = HERMITE_NEW_BLOCK;
    clock->tick = tick;
    clock->deepest = deepest;
    clock->waiting = due;
    clock->block_steps++;
    clock->body_steps += due;
}

FORMULA HermiteTarget hermite_extrapolate(const HermiteJob *job, int64_t i, int64_t ticks)
{
    double dt = (double)ticks * hermite_step_at(job, HERMITE_DEEPEST);
    HermiteTarget body = {{0}, {0}, 0, i};
    for (int axis = 0; axis < 3; axis++) {
        double v = job->velocity[3 * i + axis];
        double a = job->acceleration[3 * i + axis];
        double j = job->jerk[3 * i + axis];
        body.position[axis] =
            job->position[3 * i + axis] + dt * (v + dt / 2 * (a + dt * (1.0 / 3) * j));
        body.velocity[axis] = v + dt * (a + dt / 2 * j);
    }
    return body;
}

/* `slot` counts the places in the tiles, filled or not. */
FORMULA void hermite_predict_at(const HermiteJob *job, int64_t slot)
{
    HermiteClock *clock = job->clock;
    int64_t phase = clock->phase;
    if (phase == HERMITE_SAME_BLOCK || phase == HERMITE_OVER) {
        return;
    }
    HermiteTile tile = job->tiles[slot / HERMITE_TILE];
    int64_t place = slot % HERMITE_TILE;
    int64_t i = tile.bodies.first + place;
    HermiteTarget body = {{direct_far_away(PRECISION_DOUBLE), 0, 0}, {0}, 0, i};
    double mass = 0;

    if (place < tile.bodies.count) {
        int64_t step = hermite_ticks(job->level[i]);
        int64_t since = clock->tick & (step - 1);
        bool is_due = since == 0 && phase == HERMITE_NEW_BLOCK;
        body = hermite_extrapolate(job, i, is_due ? step : since);
        body.softening = tile.softening;
        mass = job->constant * job->mass[i];
        if (is_due && (int)i % job->ranks == job->rank) {
            job->targets[take_ticket(&clock->listed, 0)] = body;
        }
        for (int axis = 0; phase == HERMITE_HALTING && axis < 3; axis++) {
            job->position[3 * i + axis] = body.position[axis];
        }
    }

    double *source = job->sources + (slot - place) * HERMITE_SOURCE_VALUES + place;
    for (int axis = 0; axis < 3; axis++) {
        source[axis * HERMITE_TILE] = body.position[axis];
        source[(3 + axis) * HERMITE_TILE] = body.velocity[axis];
    }
    source[6 * HERMITE_TILE] = mass;
}

/* The noise in an acceleration's changes, as a share of the sum of the pair forces' magnitudes.
 * It comes from rounding that sum and the positions, and exceeds 1 where a pair is too close for
 * the positions to resolve. */
FORMULA double hermite_noise(const HermiteJob *job, int64_t i, const double *sums, double scale)
{
    const double *x = job->position + 3 * i;
    double reach = fmax(fmax(fabs(x[0]), fabs(x[1])), fabs(x[2]));
    return 0x1p-44 / job->eta * (1 + reach * sums[HERMITE_TIDES] * scale);
}

/* Aarseth's criterion at the end of a step, as a multiple of that step; at most 2. The k-th
 * derivative of the acceleration is multiplied by dt^k and divided by the sum of the pair
 * forces' magnitudes, so the units do not matter.
 *
 * Where the forces cancel, only noise is left, and no step would resolve that. So the noise is
 * added to the sizes of the acceleration and the jerk. If it is as large as the forces, there is
 * no next step. */
FORMULA double hermite_growth(const HermiteJob *job, int64_t i, const double *sums, double dt)
{
    double scale = sums[HERMITE_PULLS] > 0 ? 1 / sums[HERMITE_PULLS] : 0;
    double squares[4] = {0};
    for (int axis = 0; axis < 3; axis++) {
        double change = sums[axis] - job->acceleration[3 * i + axis];
        double before = job->jerk[3 * i + axis] * dt;
        double after = sums[HERMITE_JERK + axis] * dt;
        double derivatives[4] = {sums[axis], after, 2 * before + 4 * after - 6 * change,
                                 6 * (before + after) - 12 * change};
        for (int k = 0; k < 4; k++) {
            squares[k] += (derivatives[k] * scale) * (derivatives[k] * scale);
        }
    }
    double noise = hermite_noise(job, i, sums, scale);
    double jerk = sqrt(squares[1]);
    double above =
        job->eta * ((sqrt(squares[0]) + noise) * sqrt(squares[2]) + (jerk + noise) * jerk);
    double below = sqrt(squares[1] * squares[3]) + squares[2];
    return noise > 1 ? 0 : above >= 4 * below ? 2 : sqrt(above / below);
}

/* `slot` counts all ranks' forces. */
FORMULA void hermite_correct_at(const HermiteJob *job, int64_t slot)
{
    HermiteClock *clock = job->clock;
    HermiteForce force = job->forces[slot];
    int64_t i = force.number - 1;
    if (i < 0) {
        return;
    }
    job->forces[slot].number = 0;
    add_atomically(&clock->waiting, -1);

    /* A step may double only where the longer one would begin. */
    int level = job->level[i];
    double dt = hermite_step_at(job, level);
    double desired_step = dt * hermite_growth(job, i, force.sums, dt);
    bool may_double = level > 0 && (clock->tick & hermite_ticks(level)) == 0;
    int next = hermite_level_for(job, desired_step, may_double ? level - 1 : level);
    if (next > HERMITE_DEEPEST) {
        raise_atomically(&clock->fault, job->count - i);
    } else if (next != level) {
        job->level[i] = next;
        add_atomically(&clock->population[level], -1);
        add_atomically(&clock->population[next], 1);
    }
    if (!(desired_step >= 0)) {
        return;
    }

    job->desired_step[i] = desired_step;
    for (int axis = 0; axis < 3; axis++) {
        int64_t at = 3 * i + axis;
        double v0 = job->velocity[at];
        double a0 = job->acceleration[at];
        double a1 = force.sums[axis];
        double j1 = force.sums[HERMITE_JERK + axis];
        double v1 = v0 + dt / 2 * (a0 + a1 + dt / 6 * (job->jerk[at] - j1));
        job->position[at] += dt / 2 * (v0 + v1 + dt / 6 * (a0 - a1));
        job->velocity[at] = v1;
        job->acceleration[at] = a1;
        job->jerk[at] = j1;
    }
}
