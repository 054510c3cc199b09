/* A target's neighbour in kernels/integrate/hermite.h: the source with the strongest tide on it.
 * The pair kernels see rounded positions, and take a regularised binary for a point. This mends
 * both for the neighbour, and the second also for the strongest other binary. */
#pragma once

#include "kernels/integrate/hermite_binary.h"

typedef struct {
    Orbit apart;     /* of the target, from it */
    double strength; /* G m; 0 if there is none */
    bool is_point;   /* it has no softening */
} HermiteNeighbour;

/* Adds a body's attraction on the target, times `sign`, and returns its tide. */
FORMULA double hermite_add_attraction(double softening_squared, const HermiteNeighbour *from,
                                      double sign, double *sums)
{
    Attraction found = softened_attraction(&from->apart, from->strength, softening_squared);
    for (int axis = 0; axis < 3; axis++) {
        sums[axis] += sign * found.acceleration[axis];
        sums[HERMITE_JERK + axis] += sign * found.jerk[axis];
    }
    sums[HERMITE_PULLS] += sign * found.pull;
    sums[HERMITE_TIDES] += sign * found.tide;
    return found.tide;
}

FORMULA void hermite_add_mean_field(MeanField field, double strength, double *sums)
{
    for (int axis = 0; axis < 3; axis++) {
        sums[axis] += strength * field.acceleration[axis];
        sums[HERMITE_JERK + axis] += strength * field.jerk[axis];
    }
}

FORMULA HermiteNeighbour hermite_source_at(const HermiteJob *job, const FineState *target,
                                           int64_t place)
{
    HermiteNeighbour source = {fine_minus(*target, hermite_fine_predicted(job, place)),
                               hermite_predicted_strength(job, place),
                               softening_of(&job->softenings, job->body_at[place]) == 0};
    return source;
}

/* The pulls and the tides stay as the pair kernels had them, so that others can be taken off. */
FORMULA void hermite_undo_rounding(const Orbit *rounded, const HermiteNeighbour *from, double *sums)
{
    Attraction seen = kepler_attraction(rounded, from->strength);
    Attraction fine = kepler_attraction(&from->apart, from->strength);
    for (int axis = 0; axis < 3; axis++) {
        sums[axis] += fine.acceleration[axis] - seen.acceleration[axis];
        sums[HERMITE_JERK + axis] += fine.jerk[axis] - seen.jerk[axis];
    }
}

/* A light body can come near a binary without dissolving it. It then feels the two members in place
 * of their centre, and this returns the stronger. Further out it feels the mean field. */
FORMULA HermiteNeighbour hermite_meet_binary(const HermiteJob *job, int64_t i,
                                             const FineState *target, int64_t place,
                                             HermiteForce *force)
{
    int64_t j = job->body_at[place];
    int64_t companion = job->partner[j] - 1;
    HermiteNeighbour centre = hermite_source_at(job, target, place);
    double softening_squared = hermite_softening_squared(job, i);
    if (softened_distance(&centre.apart, softening_squared) > binary_felt_within(job, companion)) {
        hermite_add_mean_field(binary_mean_field(job, companion, &centre.apart, softening_squared),
                               centre.strength, force->sums);
        return centre;
    }

    Orbit orbit = kepler_advance(hermite_state(job, companion), centre.strength,
                                 hermite_time_since(job, companion));
    HermiteNeighbour first = {orbit_plus(centre.apart, -binary_share(job, j), orbit),
                              job->constant * job->mass[j], true};
    HermiteNeighbour second = {orbit_plus(centre.apart, -binary_share(job, companion), orbit),
                               job->constant * job->mass[companion], true};
    hermite_add_attraction(softening_squared, &centre, -1, force->sums);
    double first_tide = hermite_add_attraction(softening_squared, &first, 1, force->sums);
    double second_tide = hermite_add_attraction(softening_squared, &second, 1, force->sums);
    return first_tide > second_tide ? first : second;
}

/* Mends the target's sums, and returns its neighbour. If the target is a binary, it feels the
 * reaction to its mean field from that. */
FORMULA HermiteNeighbour hermite_meet_neighbour(const HermiteJob *job, int64_t i,
                                                const FineState *target, HermiteForce *force)
{
    if (force->neighbour < 0 || job->body_at[force->neighbour] < 0) {
        HermiteNeighbour none = {{{0, 0, 0}, {0, 0, 0}}, 0, false};
        return none;
    }
    HermiteNeighbour neighbour = hermite_source_at(job, target, force->neighbour);
    if (neighbour.is_point && softening_of(&job->softenings, i) == 0) {
        Orbit rounded = orbit_plus(target->rounded, -1, hermite_predicted(job, force->neighbour));
        hermite_undo_rounding(&rounded, &neighbour, force->sums);
    }
    if (hermite_is_binary(job, i)) {
        Orbit theirs = orbit_plus(neighbour.apart, -2, neighbour.apart);
        double softening_squared = hermite_softening_squared(job, job->body_at[force->neighbour]);
        hermite_add_mean_field(
            binary_mean_field(job, job->partner[i] - 1, &theirs, softening_squared),
            -neighbour.strength, force->sums);
    }
    if (force->binary >= 0) {
        hermite_meet_binary(job, i, target, force->binary, force);
    }
    return hermite_is_binary(job, job->body_at[force->neighbour])
               ? hermite_meet_binary(job, i, target, force->neighbour, force)
               : neighbour;
}
