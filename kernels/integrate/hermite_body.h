/* Reading and writing the bodies of kernels/integrate/hermite.h. */
#pragma once

#include "kernels/integrate/hermite_clock.h"
#include "kernels/integrate/secular.h"

/* A Taylor series to the jerk. */
FORMULA Orbit hermite_series(const double v[3], const double a[3], const double j[3], double dt)
{
    Orbit gain;
    for (int axis = 0; axis < 3; axis++) {
        gain.position[axis] = dt * (v[axis] + dt / 2 * (a[axis] + dt * (1.0 / 3) * j[axis]));
        gain.velocity[axis] = dt * (a[axis] + dt / 2 * j[axis]);
    }
    return gain;
}

FORMULA Orbit hermite_state(const HermiteJob *job, int64_t i)
{
    const double *x = job->position + 3 * i;
    const double *v = job->velocity + 3 * i;
    Orbit state = {{x[0], x[1], x[2]}, {v[0], v[1], v[2]}};
    return state;
}

/* A state with twice the digits in its position. A hard pair needs them far from the origin, as in
 * a cluster that orbits a galaxy. */
typedef struct {
    Orbit rounded;
    double residue[3];
} FineState;

FORMULA FineState fine_plus(FineState state, double factor, Orbit gain)
{
    for (int axis = 0; axis < 3; axis++) {
        double before = state.rounded.position[axis];
        double move = factor * gain.position[axis] + state.residue[axis];
        state.rounded.position[axis] = before + move;
        state.residue[axis] = move - (state.rounded.position[axis] - before);
        state.rounded.velocity[axis] += factor * gain.velocity[axis];
    }
    return state;
}

FORMULA Orbit fine_minus(FineState a, FineState b)
{
    Orbit apart = orbit_plus(a.rounded, -1, b.rounded);
    for (int axis = 0; axis < 3; axis++) {
        apart.position[axis] += a.residue[axis] - b.residue[axis];
    }
    return apart;
}

FORMULA FineState hermite_fine_state(const HermiteJob *job, int64_t i)
{
    const double *residue = job->residue + 3 * i;
    FineState state = {hermite_state(job, i), {residue[0], residue[1], residue[2]}};
    return state;
}

FORMULA void hermite_set_fine_state(const HermiteJob *job, int64_t i, FineState state)
{
    for (int axis = 0; axis < 3; axis++) {
        job->position[3 * i + axis] = state.rounded.position[axis];
        job->velocity[3 * i + axis] = state.rounded.velocity[axis];
        job->residue[3 * i + axis] = state.residue[axis];
    }
}

/* For a companion. */
FORMULA void hermite_set_state(const HermiteJob *job, int64_t i, Orbit orbit)
{
    FineState state = {orbit, {0, 0, 0}};
    hermite_set_fine_state(job, i, state);
}

/* G times the mass; of a member of a binary or a multiple, that of all. */
FORMULA double hermite_strength(const HermiteJob *job, int64_t i)
{
    double mass = job->mass[i];
    int64_t j = job->partner[i] - 1;
    for (int count = 1; j >= 0 && j != i && count < MOST_MEMBERS; count++) {
        mass += job->mass[j];
        j = job->partner[j] - 1;
    }
    return job->constant * mass;
}

FORMULA bool hermite_is_binary(const HermiteJob *job, int64_t i)
{
    return job->partner[i] > 0 && job->partner[job->partner[i] - 1] == i + 1;
}

/* The first of a place's values, which are HERMITE_TILE apart. */
FORMULA double *hermite_source_values(const HermiteJob *job, int64_t place)
{
    return job->sources + (place - place % HERMITE_TILE) * HERMITE_SOURCE_VALUES +
           place % HERMITE_TILE;
}

FORMULA Orbit hermite_predicted(const HermiteJob *job, int64_t place)
{
    const double *source = hermite_source_values(job, place);
    Orbit state;
    for (int axis = 0; axis < 3; axis++) {
        state.position[axis] = source[axis * HERMITE_TILE];
        state.velocity[axis] = source[(3 + axis) * HERMITE_TILE];
    }
    return state;
}

FORMULA FineState hermite_fine_predicted(const HermiteJob *job, int64_t place)
{
    const double *residue = job->source_residue + place;
    FineState state = {hermite_predicted(job, place),
                       {residue[0], residue[job->places], residue[2 * job->places]}};
    return state;
}

FORMULA double hermite_predicted_strength(const HermiteJob *job, int64_t place)
{
    return hermite_source_values(job, place)[6 * HERMITE_TILE];
}

FORMULA HermiteGuide hermite_no_guide(void)
{
    HermiteGuide guide;
    memset(&guide, 0, sizeof guide);
    return guide;
}

/* For a body that takes on another role: it has no guide and no past. */
FORMULA void hermite_forget(const HermiteJob *job, int64_t i)
{
    job->guide[i] = hermite_no_guide();
    memset(&job->past[i], 0, sizeof(HermitePast));
}

/* The strengths are G times each mass. */
FORMULA HermiteGuide hermite_kepler_guide(Orbit apart, double own_strength, double their_strength)
{
    HermiteGuide guide = hermite_no_guide();
    guide.orbit = apart;
    guide.strength = own_strength + their_strength;
    guide.share = their_strength / guide.strength;
    return guide;
}

/* Of the force between body i and an unsoftened one. */
FORMULA double hermite_softening_squared(const HermiteJob *job, int64_t i)
{
    return softening_pair_squared(softening_of(&job->softenings, i), 0);
}

FORMULA double softened_distance(const Orbit *apart, double softening_squared)
{
    return sqrt(dot3(apart->position, apart->position) + softening_squared);
}

/* The neighbour of a centre that has just taken a step. Without one, a body of no mass. */
FORMULA Perturber hermite_perturber(const HermiteJob *job, int64_t place)
{
    int64_t neighbour = job->surroundings[place].neighbour;
    Perturber perturber = {{{1, 0, 0}, {0, 0, 0}}, 0, 1};
    if (neighbour >= 0) {
        perturber.apart =
            orbit_plus(hermite_predicted(job, neighbour), -1, hermite_predicted(job, place));
        perturber.strength = hermite_predicted_strength(job, neighbour);
        perturber.softening_squared = hermite_softening_squared(job, job->body_at[neighbour]);
    }
    return perturber;
}

/* The tide on it of all other bodies. */
FORMULA FieldValue hermite_other_tides(const HermiteJob *job, int64_t place)
{
    const double *of = job->surroundings[place].other_tides.of;
    FieldValue value = {
        0, {0, 0, 0}, {{of[0], of[3], of[5]}, {of[3], of[1], of[4]}, {of[5], of[4], of[2]}}};
    return value;
}

/* The same with the external field's. */
FORMULA FieldValue hermite_smooth_tide(const HermiteJob *job, int64_t place)
{
    FieldValue value = external_at(&job->field, hermite_predicted(job, place).position);
    FieldValue others = hermite_other_tides(job, place);
    for (int at = 0; at < 9; at++) {
        value.tide[at / 3][at % 3] += others.tide[at / 3][at % 3];
    }
    return value;
}

/* And with the neighbour's. */
FORMULA FieldValue hermite_tide_at(const HermiteJob *job, int64_t place)
{
    FieldValue value = hermite_smooth_tide(job, place);
    Perturber neighbour = hermite_perturber(job, place);
    const double *apart = neighbour.apart.position;
    add_profile(
        kepler_profile(neighbour.strength, dot3(apart, apart) + neighbour.softening_squared), apart,
        1, &value);
    return value;
}
