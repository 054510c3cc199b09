/* How long a body's next step may be, in kernels/integrate/hermite.h. */
#pragma once

#include "kernels/integrate/hermite_neighbour.h"

FORMULA void hermite_add_field(const HermiteJob *job, const Orbit *body, double sums[HERMITE_SUMS])
{
    FieldValue external = external_at(&job->field, body->position);
    for (int axis = 0; axis < 3; axis++) {
        sums[axis] += external.acceleration[axis];
        sums[HERMITE_JERK + axis] += dot3(external.tide[axis], body->velocity);
    }
    sums[HERMITE_PULLS] += norm3(external.acceleration);
    sums[HERMITE_TIDES] += field_tide(&external);
}

/* The acceleration and its first three derivatives at the end of a step, the k-th times dt^k. */
typedef struct {
    double of_order[4][3];
} Derivatives;

FORMULA Derivatives hermite_derivatives(const double a0[3], const double j0[3], const double a1[3],
                                        const double j1[3], double dt)
{
    Derivatives found;
    for (int axis = 0; axis < 3; axis++) {
        double change = a1[axis] - a0[axis];
        double before = j0[axis] * dt;
        double after = j1[axis] * dt;
        found.of_order[0][axis] = a1[axis];
        found.of_order[1][axis] = after;
        found.of_order[2][axis] = 2 * before + 4 * after - 6 * change;
        found.of_order[3][axis] = 6 * (before + after) - 12 * change;
    }
    return found;
}

/* How a body stands to its neighbour after a step. */
typedef struct {
    Orbit apart;
    double dominance; /* the neighbour's share of the tide; 0 if there is none, or softening */
    bool is_bound;
    bool is_held;   /* it is bound, or the neighbour has much of the pull, as one of a pair has */
    bool is_guided; /* the neighbour all but rules it, and bends their orbit strongly */
} Relation;

/* `correction` is to the predicted state. */
FORMULA Relation hermite_relation(const HermiteJob *job, int64_t i, const Orbit *correction,
                                  const HermiteNeighbour *neighbour, const double *sums)
{
    Relation relation = {orbit_plus(neighbour->apart, 1, *correction), 0, false, false, false};
    if (neighbour->strength > 0 && softening_of(&job->softenings, i) == 0) {
        double radius = norm3(relation.apart.position);
        double swiftness = dot3(relation.apart.velocity, relation.apart.velocity) * radius /
                           (neighbour->strength + hermite_strength(job, i));
        relation.dominance = neighbour->strength / (sums[HERMITE_TIDES] * radius * radius * radius);
        relation.is_bound = swiftness < 2;
        relation.is_held =
            relation.is_bound || neighbour->strength > 0.2 * sums[HERMITE_PULLS] * radius * radius;
        relation.is_guided = relation.dominance > 0.98 && swiftness < 4 && neighbour->is_point;
    }
    return relation;
}

/* Errors add up where orbits repeat: among planets, in an external field, or in a perturbed pair.
 * So steps are shorter there, and the more so unless a guide leaves little to them. They are also
 * shorter for a massless body, which the energy cannot judge. In a cluster, the stars of a barely
 * perturbed binary take twice the length. */
FORMULA double hermite_eta(const HermiteJob *job, int64_t i, const Relation *relation)
{
    bool is_quiet = relation->is_guided && relation->dominance > 0.998;
    if (job->is_planetary) {
        return job->eta / (is_quiet ? 4 : 16);
    }
    if (relation->is_guided && job->mass[i] > 0) {
        bool is_binary = fabs(job->guide[i].share - 0.5) < 0.495;
        return !is_binary ? job->eta / 4
               : is_quiet ? fmax(job->eta, fmin(4 * job->eta, 0.08))
                          : job->eta;
    }
    bool repeats = job->field.count > 0 || (relation->is_bound && relation->dominance > 0.5);
    return job->eta / (job->mass[i] == 0 || repeats ? 4 : 1);
}

/* The noise in an acceleration's changes, as a share of the sum of the pair forces' magnitudes.
 * It comes from rounding that sum and the positions. The neighbour's part is mended, but only while
 * rounded positions resolve the pair; the noise then exceeds 1. */
FORMULA double hermite_noise(const HermiteJob *job, int64_t i, const double *sums,
                             const Relation *relation, double scale, double eta)
{
    const double *x = job->position + 3 * i;
    double reach = fmax(fmax(fabs(x[0]), fabs(x[1])), fabs(x[2]));
    double unmended = fmax(1 - relation->dominance, 0x1p-10);
    return 0x1p-44 / eta * (1 + reach * unmended * sums[HERMITE_TIDES] * scale);
}

/* Aarseth's criterion at the end of a step, as a multiple of that step; at most 2. The derivatives
 * are divided by the sum of the pair forces' magnitudes, so the units do not matter.
 *
 * A strong, smooth pull would hide the motion about a neighbour, as the Sun's does a moon's or a
 * galaxy's a star cluster's. So the acceleration and the jerk count for at most a few times what
 * the tide makes of the way to that neighbour, or more by as much as its own tide is a small part.
 *
 * That criterion also misses a weak pull that turns many times in a step, as an inner pair's
 * quadrupole does. Sampling that in each orbit would lose energy and momentum. It shows in the
 * corrector's term of degree 5, which is therefore kept to about what a smooth orbit gives while a
 * body is held.
 *
 * Where the forces cancel, only noise is left, and no step would resolve that. So the noise is
 * added to the sizes of the acceleration and the jerk. If it is as large as the forces, there is
 * no next step. */
FORMULA double hermite_growth(const HermiteJob *job, int64_t i, const double *sums,
                              const Derivatives *derivatives, const double fifth[3],
                              const Relation *relation, double eta, double dt)
{
    double scale = sums[HERMITE_PULLS] > 0 ? 1 / sums[HERMITE_PULLS] : 0;
    double sizes[4];
    for (int k = 0; k < 4; k++) {
        const double *of = derivatives->of_order[k];
        double scaled[3] = {of[0] * scale, of[1] * scale, of[2] * scale};
        sizes[k] = norm3(scaled);
    }
    if (relation->dominance > 0) {
        double local = 2 * sums[HERMITE_TIDES] * scale / relation->dominance;
        sizes[0] = fmin(sizes[0], local * norm3(relation->apart.position));
        sizes[1] = fmin(sizes[1], local * norm3(relation->apart.velocity) * dt);
    }
    double noise = hermite_noise(job, i, sums, relation, scale, eta);
    double above = eta * ((sizes[0] + noise) * sizes[2] + (sizes[1] + noise) * sizes[1]);
    double below = sizes[1] * sizes[3] + sizes[2] * sizes[2];
    double squared = above >= 4 * below ? 4 : above / below;
    double scaled[3] = {fifth[0] * scale, fifth[1] * scale, fifth[2] * scale};
    double plain = fmin(eta, job->eta);
    double roughness =
        relation->is_held ? norm3(scaled) / (0.1 * plain * plain * sqrt(plain) + noise) : 0;
    return noise > 1 ? 0
                     : sqrt(roughness * squared * squared > 1 ? inverse_root(roughness) : squared);
}

/* The time in which a pair's distance falls by `gap`, at the inward parts of its present radial
 * speed and acceleration. */
FORMULA double time_to_approach(const Orbit *apart, double distance, double strength, double gap)
{
    double radial = dot3(apart->position, apart->velocity) / distance;
    double across = dot3(apart->velocity, apart->velocity) - radial * radial;
    double speed = fmax(0.0, -radial);
    double acceleration = fmax(0.0, strength / distance - across) / distance;
    return 2 * gap / (speed + sqrt(speed * speed + 2 * acceleration * gap));
}

/* A body that comes close to a regularised binary dissolves it, or feels its members. Their pull
 * turns many times in the long steps that the mean field allows, and a step that sampled it at its
 * end would change the body's energy. So the steps shrink on the way there, until they resolve the
 * binary's orbit. Returns body i's next step, which is at most `step`. */
FORMULA double hermite_foresee_members(const HermiteJob *job, int64_t i, const FineState *body,
                                       int64_t neighbour, double step)
{
    int64_t first = neighbour < 0 ? -1 : job->body_at[neighbour];
    if (first < 0 || !hermite_is_binary(job, first)) {
        return step;
    }
    int64_t companion = job->partner[first] - 1;
    Binary binary = binary_of(job, companion);
    Orbit apart = fine_minus(*body, hermite_fine_predicted(job, neighbour));
    double distance = softened_distance(&apart, hermite_softening_squared(job, i));
    double size = job->guide[companion].size;
    double felt_within = binary_felt_within(job, companion);
    if (distance < felt_within || !binary_is_whole(job, companion, binary)) {
        return step;
    }
    double dissolves_within =
        size * cbrt(hermite_strength(job, i) / (job->binary.tide * binary.strength));
    double gap = distance - fmax(felt_within, dissolves_within);
    double strength = binary.strength + hermite_strength(job, i);
    double approach = gap > 0 ? time_to_approach(&apart, distance, strength, gap) / 2 : 0;
    double resolving =
        2 * sqrt(job->eta) / conic_mean_motion(conic_of(&binary.orbit, binary.strength));
    double longest = fmax(approach, resolving);
    return longest < step ? longest : step;
}

/* Aarseth's criterion looks back, and a cusp or a thin disc gives no sign before it is crossed. So
 * this halves the next step until the external field is smooth along it, or a jump in it no longer
 * matters. */
FORMULA double hermite_foresee_field(const HermiteJob *job, const Orbit *body, const double *sums,
                                     double eta, double step)
{
    double first[HERMITE_SUMS] = {0};
    hermite_add_field(job, body, first);
    double smooth = 8 * eta * sqrt(eta) * sums[HERMITE_PULLS];
    double harmless = eta * eta * eta / 8 * norm3(body->velocity);
    for (int halving = 0; halving < HERMITE_DEEPEST; halving++, step /= 2) {
        double last[HERMITE_SUMS] = {0};
        Orbit end =
            orbit_plus(*body, 1, hermite_series(body->velocity, sums, sums + HERMITE_JERK, step));
        hermite_add_field(job, &end, last);
        Derivatives along =
            hermite_derivatives(first, first + HERMITE_JERK, last, last + HERMITE_JERK, step);
        double crackle = norm3(along.of_order[3]);
        if (crackle <= smooth + 0x1p-40 * first[HERMITE_PULLS] || crackle * step <= harmless) {
            break;
        }
    }
    return step;
}
