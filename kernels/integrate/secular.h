/* The secular interaction of a binary and another body, by Gauss's method: the members' masses are
 * spread along their orbits. A multipole of order l is a polynomial of degree l + 1 in the
 * eccentric anomaly there, so six evenly spaced points average it exactly up to the hexadecapole,
 * with no special case for any eccentricity. */
#pragma once

#include "kernels/external/field.h"
#include "kernels/integrate/kepler.h"

enum { SECULAR_POINTS = 6 };

typedef struct {
    Orbit orbit;     /* of the second member, from the first; it is bound */
    double strength; /* G times both masses */
    double share;    /* of the second member in that */
} Binary;

/* A body that perturbs a binary. */
typedef struct {
    Orbit apart; /* from the centre of mass */
    double strength;
    double softening_squared;
} Perturber;

/* All that perturbs it. */
typedef struct {
    Perturber neighbour;
    FieldValue others; /* their tide */
    const ExternalField *field;
    Orbit centre; /* its own, in that field */
} Perturbation;

/* From one point to the next. */
FORMULA Stiefel secular_stride(double beta)
{
    Stiefel g = {sqrt(0.75 / beta), 0.5 / beta, 0};
    return g;
}

/* The share of a period that a point stands for. */
FORMULA double secular_weight(Conic conic)
{
    return conic.radius * conic.beta / (SECULAR_POINTS * conic.strength);
}

/* A point of the orbit, from its present one on. Each is found from that, as one may be a
 * collision, from which there is no going on. */
typedef struct {
    Orbit at_rest;
    double weight;
} SecularPoint;

FORMULA SecularPoint secular_point(Conic conic, const Orbit *orbit, int point)
{
    const double cosines[SECULAR_POINTS] = {1, 0.5, -0.5, -1, -0.5, 0.5};
    const double sines[SECULAR_POINTS] = {0, 1, 1, 0, -1, -1};
    Stiefel g = {sines[point] * secular_stride(conic.beta).g1, (1 - cosines[point]) / conic.beta,
                 0};
    double f = 1 - conic.strength * g.g2 / conic.radius;
    double time = conic.radius * g.g1 + conic.radial * g.g2;
    conic.radius = conic_radius_at(conic, g);
    SecularPoint found = {{{0, 0, 0}, {0, 0, 0}}, secular_weight(conic)};
    for (int axis = 0; axis < 3; axis++) {
        found.at_rest.position[axis] = f * orbit->position[axis] + time * orbit->velocity[axis];
    }
    return found;
}

/* For each unit of G times the binary's mass. */
typedef struct {
    double potential;
    double acceleration[3];
    double jerk[3];
} MeanField;

FORMULA void mean_field_add(const Orbit *apart, double softening_squared, double weight,
                            MeanField *field)
{
    Attraction one = softened_attraction(apart, weight, softening_squared);
    field->potential -= one.tide * (dot3(apart->position, apart->position) + softening_squared);
    for (int axis = 0; axis < 3; axis++) {
        field->acceleration[axis] += one.acceleration[axis];
        field->jerk[axis] += one.jerk[axis];
    }
}

/* At `apart` from the centre of mass, less the field of a point there. */
FORMULA MeanField secular_field(Binary binary, const Orbit *apart, double softening_squared)
{
    MeanField field = {0, {0, 0, 0}, {0, 0, 0}};
    Conic conic = conic_of(&binary.orbit, binary.strength);
    double total = 0;
    UNROLLED
    for (int k = 0; k < SECULAR_POINTS; k++) {
        SecularPoint point = secular_point(conic, &binary.orbit, k);
        Orbit from_first = orbit_plus(*apart, binary.share, point.at_rest);
        Orbit from_second = orbit_plus(*apart, binary.share - 1, point.at_rest);
        mean_field_add(&from_first, softening_squared, point.weight * (1 - binary.share), &field);
        mean_field_add(&from_second, softening_squared, point.weight * binary.share, &field);
        total += point.weight;
    }
    mean_field_add(apart, softening_squared, -total, &field);
    return field;
}

/* The mean of r . T r, for a tidal tensor T. */
FORMULA double secular_virial(Binary binary, const FieldValue *tide)
{
    Conic conic = conic_of(&binary.orbit, binary.strength);
    double virial = 0;
    UNROLLED
    for (int k = 0; k < SECULAR_POINTS; k++) {
        SecularPoint point = secular_point(conic, &binary.orbit, k);
        const double *r = point.at_rest.position;
        for (int axis = 0; axis < 3; axis++) {
            virial += point.weight * r[axis] * dot3(tide->tide[axis], r);
        }
    }
    return virial;
}

/* Gives the orbit what the perturbation would in `time` at this point, but keeps its size. */
FORMULA Orbit secular_kick(Binary binary, const Perturbation *by, double time)
{
    Orbit orbit = binary.orbit;
    double beta = conic_of(&orbit, binary.strength).beta;
    const Perturber *perturber = &by->neighbour;
    Orbit from_first = orbit_plus(perturber->apart, binary.share, orbit);
    Orbit from_second = orbit_plus(perturber->apart, binary.share - 1, orbit);
    Attraction by_first =
        softened_attraction(&from_first, perturber->strength, perturber->softening_squared);
    Attraction by_second =
        softened_attraction(&from_second, perturber->strength, perturber->softening_squared);
    /* The field's tide half way between the members includes its octupole. */
    FieldValue field =
        external_at(by->field, orbit_plus(by->centre, 0.5 - binary.share, orbit).position);
    for (int axis = 0; axis < 3; axis++) {
        orbit.velocity[axis] += time * (by_first.acceleration[axis] - by_second.acceleration[axis] +
                                        dot3(by->others.tide[axis], orbit.position) +
                                        dot3(field.tide[axis], orbit.position));
    }
    return orbit_stretch(orbit, conic_of(&orbit, binary.strength).beta / beta);
}

/* Kicks are given at points that are `angle` apart in eccentric anomaly. A narrow orbit would lose
 * its digits at one near the pericentre. So they begin this much further on, which puts the
 * pericentre half way between two. */
FORMULA double secular_lead(Conic conic, double angle)
{
    double anomaly =
        atan2(conic.radial * sqrt(conic.beta), conic.strength - conic.radius * conic.beta);
    return (floor(anomaly / angle) + 0.5) * angle - anomaly;
}

FORMULA Orbit secular_move(Orbit orbit, double strength, Stiefel g)
{
    return orbit_plus(orbit, 1, conic_gain(conic_of(&orbit, strength), &orbit, g));
}

/* The orbit after a weak, steady perturbation that lasts for `time`, less its Kepler motion. Each
 * point gives a kick. The strides do not quite add up to a period, and taking off their excess
 * leaves the mean anomaly right. */
FORMULA Orbit secular_advance(Binary binary, const Perturbation *by, double time)
{
    Conic first = conic_of(&binary.orbit, binary.strength);
    double beta = first.beta;
    Stiefel stride = secular_stride(beta);
    Stiefel lead = stiefel_at(beta, secular_lead(first, 2 * M_PI / SECULAR_POINTS) / sqrt(beta));
    binary.orbit = secular_move(binary.orbit, binary.strength, lead);
    double excess = first.radius * lead.g1 + first.radial * lead.g2 + first.strength * lead.g3;
    for (int point = 0; point < SECULAR_POINTS; point++) {
        double lasting = time * secular_weight(conic_of(&binary.orbit, binary.strength));
        Orbit orbit = secular_kick(binary, by, lasting);
        Conic conic = conic_of(&orbit, binary.strength);
        excess += (conic.radius - binary.strength / beta) * stride.g1 + conic.radial * stride.g2;
        binary.orbit = orbit_plus(orbit, 1, conic_gain(conic, &orbit, stride));
    }
    return kepler_advance(binary.orbit, binary.strength, -excess);
}

/* From the mean orbit's plane and eccentricity vector to the osculating ones; with a `sign` of -1,
 * back. The difference is the integral of their rates over the next period P, times t / P - 1/2.
 * That sawtooth is taken as its first harmonics in the eccentric anomaly, which are all that the
 * rates have. It takes twice the points. */
FORMULA Orbit secular_osculate(Binary binary, const Perturbation *by, double sign)
{
    Conic first = conic_of(&binary.orbit, binary.strength);
    double root = sqrt(first.beta);
    double angle = M_PI / SECULAR_POINTS;
    double lead = secular_lead(first, angle);
    Stiefel stride = stiefel_at(first.beta, angle / root);
    binary.orbit = secular_move(binary.orbit, binary.strength, stiefel_at(first.beta, lead / root));
    for (int point = 0; point < 2 * SECULAR_POINTS; point++) {
        Conic conic = conic_of(&binary.orbit, binary.strength);
        double sawtooth = (first.radial - conic.radial) * root / binary.strength;
        for (int harmonic = 1; harmonic < SECULAR_POINTS; harmonic++) {
            sawtooth -= 2 * sin(harmonic * (lead + point * angle)) / harmonic;
        }
        Orbit orbit =
            secular_kick(binary, by, sign * sawtooth * conic.radius / (2 * SECULAR_POINTS * root));
        binary.orbit = secular_move(orbit, binary.strength, stride);
    }
    return secular_move(binary.orbit, binary.strength, stiefel_at(first.beta, -lead / root));
}
