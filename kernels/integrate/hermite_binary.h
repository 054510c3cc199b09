/* The regularised binaries of kernels/integrate/hermite.h.
 *
 * Two bodies that are each other's neighbours, and hardly feel the rest, move as one centre of
 * mass. Kepler's solution carries their relative orbit across each of its steps, however many
 * periods or however close a passage that holds. */
#pragma once

#include "kernels/integrate/hermite_neglect.h"

#include <float.h>

/* What may be a binary, and for how long. */
typedef struct {
    double size;         /* a bound on its separation; 0 if it may not be one */
    double longest_step; /* of its centre */
    bool is_whole;       /* its whole orbit is within that size, and not just a close passage */
} BinaryLease;

/* Within it, a pair feels a tide under the tolerance, and the bodies that raise that tide see it as
 * a point: pulls over tides is their typical distance. */
FORMULA double binary_safe_radius(HermiteTolerance tolerance, double strength, double pulls,
                                  double tides)
{
    double nearness = tides > 0 ? tides / pulls : 0;
    return cbrt(fmin(tolerance.tide * strength / tides,
                     tolerance.extent / (nearness * nearness * nearness)));
}

/* A new binary needs a margin, or it would flicker. A close passage may come in every orbit, so its
 * tolerance is strict. A far smaller one would leave the pair to the rounding of its positions. */
FORMULA BinaryLease binary_lease(const HermiteJob *job, const Orbit *orbit, double strength,
                                 HermiteSurroundings around, bool is_new)
{
    double safe = binary_safe_radius(job->binary, strength, around.pulls, around.tides);
    Conic conic = conic_of(orbit, strength);
    double apocentre = conic_apocentre(conic);
    if (apocentre < (is_new ? 0.9 : 1) * safe) {
        BinaryLease whole = {apocentre, 0.01 * conic_mean_motion(conic) / around.tides, true};
        return whole;
    }
    BinaryLease passage = {0, 0, false};
    const HermiteTolerance strict = {1e-8, 1e-8};
    safe = binary_safe_radius(strict, strength, around.pulls, around.tides);
    if (conic.radius < (is_new ? 0.5 : 0.8) * safe) {
        double from = fmax(conic.radius, safe / 3);
        double speed = sqrt(fmax(2 * strength / from - conic.beta, 0.0));
        passage.size = fmin(safe, DBL_MAX);
        passage.longest_step = safe < INFINITY ? (safe - from) / speed : INFINITY;
    }
    return passage;
}

/* The way from the centre of mass to member i, as a share of the companion's orbit. */
FORMULA double binary_share(const HermiteJob *job, int64_t i)
{
    int64_t other = job->partner[i] - 1;
    return (other < i ? 1 : -1) * job->mass[other] / (job->mass[i] + job->mass[other]);
}

/* Companion j's, as of its last step. */
FORMULA Binary binary_of(const HermiteJob *job, int64_t j)
{
    Binary binary = {hermite_state(job, j), hermite_strength(job, j),
                     -binary_share(job, job->partner[j] - 1)};
    return binary;
}

/* Whether companion j's binary has its whole orbit regularised, and not just a close passage. */
FORMULA bool binary_is_whole(const HermiteJob *job, int64_t j, Binary binary)
{
    return conic_apocentre(conic_of(&binary.orbit, binary.strength)) < 1.1 * job->guide[j].size;
}

/* Within this distance a body feels the members of companion j's binary, in place of their
 * centre and mean field. */
FORMULA double binary_felt_within(const HermiteJob *job, int64_t j)
{
    return job->guide[j].size / cbrt(job->binary.extent);
}

/* Its mean field. There is none during a close passage, or close by. */
FORMULA MeanField binary_mean_field(const HermiteJob *job, int64_t j, const Orbit *apart,
                                    double softening_squared)
{
    Binary binary = binary_of(job, j);
    MeanField none = {0, {0, 0, 0}, {0, 0, 0}};
    return binary_is_whole(job, j, binary) &&
                   2 * job->guide[j].size < softened_distance(apart, softening_squared)
               ? secular_field(binary, apart, softening_squared)
               : none;
}

/* Keeps the centre's next step within the lease, and the companion in step with it. */
FORMULA void binary_renew(const HermiteJob *job, int64_t i, int64_t j, BinaryLease lease)
{
    hermite_relevel(job, i, fmin(job->desired_step[i], lease.longest_step), job->level[i]);
    job->level[j] = job->level[i];
    job->desired_step[j] = job->desired_step[i];
    job->guide[j].size = lease.size;
}

/* The others feel only a binary's mean field. So its orbit takes over the rest of the pair's
 * energy in their tide, and gives that back when it dissolves. The orbit keeps its shape; or near a
 * passage, its position. */
FORMULA Orbit binary_add_energy(Orbit orbit, double strength, double energy)
{
    double beta = conic_of(&orbit, strength).beta;
    double squared_speed = dot3(orbit.velocity, orbit.velocity);
    if (squared_speed < 4 * beta) {
        return orbit_stretch(orbit, beta / (beta - 2 * energy));
    }
    for (int axis = 0; axis < 3; axis++) {
        orbit.velocity[axis] *= sqrt(1 + 2 * energy / squared_speed);
    }
    return orbit;
}

/* The tide at the centre of mass decides. That on a member varies along the orbit, so the binary
 * would always form at the same phase, and the small errors of each forming would add up. */
FORMULA void binary_form(const HermiteJob *job, int64_t place)
{
    HermiteSurroundings around = job->surroundings[place];
    HermiteSurroundings theirs = job->surroundings[around.neighbour];
    int64_t i = job->body_at[place];
    int64_t j = job->body_at[around.neighbour];
    if (!theirs.would_join || theirs.neighbour != place || hermite_ticks_since(job, j) != 0) {
        return;
    }
    Orbit orbit = fine_minus(hermite_fine_state(job, j), hermite_fine_state(job, i));
    double strength = job->constant * (job->mass[i] + job->mass[j]);
    double share = job->mass[j] / (job->mass[i] + job->mass[j]);
    around.pulls += share * (theirs.pulls - around.pulls);
    around.tides += share * (theirs.tides - around.tides);
    BinaryLease lease = binary_lease(job, &orbit, strength, around, true);
    if (lease.size == 0) {
        return;
    }
    job->partner[i] = j + 1;
    job->partner[j] = i + 1;
    hermite_set_fine_state(job, i, fine_plus(hermite_fine_state(job, i), share, orbit));
    hermite_set_state(job, j,
                      binary_add_energy(orbit, strength, -(around.virial + theirs.virial) / 2));
    double *derivatives[] = {job->acceleration, job->jerk};
    for (int k = 0; k < 2; k++) {
        for (int axis = 0; axis < 3; axis++) {
            double *first = &derivatives[k][3 * i + axis];
            double *second = &derivatives[k][3 * j + axis];
            *first = binary_share(job, j) * *first + share * *second;
            *second = 0;
        }
    }
    hermite_forget(job, i);
    hermite_forget(job, j);
    job->guide[j].is_new = true;
    add_atomically(&job->clock->population[job->level[j]], -1);
    binary_renew(job, i, j, lease);
}

FORMULA void binary_dissolve(const HermiteJob *job, int64_t i, int64_t j, Orbit orbit,
                             const FieldValue *tide, double mean_energy)
{
    double strength = hermite_strength(job, i);
    double tidal[3];
    for (int axis = 0; axis < 3; axis++) {
        tidal[axis] = dot3(tide->tide[axis], orbit.position);
    }
    orbit = binary_add_energy(orbit, strength, mean_energy + dot3(tidal, orbit.position) / 2);
    Attraction own = kepler_attraction(&orbit, strength);
    double step =
        fmin(job->desired_step[i], sqrt(job->eta / kepler_squared_rate(&orbit, strength)) / 2);
    job->level[j] = job->level[i];
    add_atomically(&job->clock->population[job->level[j]], 1);

    int64_t members[] = {j, i}; /* the centre is overwritten last */
    for (int k = 0; k < 2; k++) {
        int64_t member = members[k];
        double share = binary_share(job, member);
        hermite_set_fine_state(job, member, fine_plus(hermite_fine_state(job, i), share, orbit));
        for (int axis = 0; axis < 3; axis++) {
            job->acceleration[3 * member + axis] =
                job->acceleration[3 * i + axis] + share * (own.acceleration[axis] + tidal[axis]);
            job->jerk[3 * member + axis] = job->jerk[3 * i + axis] + share * own.jerk[axis];
        }
        hermite_forget(job, member);
        job->guide[member] = hermite_kepler_guide(
            member == j ? orbit : orbit_plus(orbit, -2, orbit), job->constant * job->mass[member],
            job->constant * job->mass[members[1 - k]]);
        hermite_relevel(job, member, step, job->level[member]);
    }
    job->partner[i] = job->partner[j] = 0;
}

/* Its neighbour, as that was a while ago. */
FORMULA Perturber binary_past_neighbour(const HermiteJob *job, int64_t place, double ago)
{
    Perturber neighbour = hermite_perturber(job, place);
    Attraction mutual = softened_attraction(
        &neighbour.apart, hermite_predicted_strength(job, place) + neighbour.strength,
        neighbour.softening_squared);
    neighbour.apart = orbit_plus(
        neighbour.apart, 1,
        hermite_series(neighbour.apart.velocity, mutual.acceleration, mutual.jerk, -ago));
    return neighbour;
}

/* Its mean energy in the tide, for each unit of reduced mass. */
FORMULA double binary_mean_energy(const HermiteJob *job, int64_t place, int64_t j, double ago)
{
    Binary binary = binary_of(job, j);
    Perturber neighbour = binary_past_neighbour(job, place, ago);
    FieldValue smooth = hermite_smooth_tide(job, place);
    return neighbour.strength *
               binary_mean_field(job, j, &neighbour.apart, neighbour.softening_squared).potential /
               (binary.share * (1 - binary.share)) -
           (binary_is_whole(job, j, binary) ? secular_virial(binary, &smooth) / 2 : 0);
}

/* Its neighbour and the external field are as they were a while ago. */
FORMULA Perturbation binary_perturbation(const HermiteJob *job, int64_t place, double ago)
{
    int64_t i = job->body_at[place];
    Orbit centre = hermite_state(job, i);
    centre = orbit_plus(
        centre, 1,
        hermite_series(centre.velocity, job->acceleration + 3 * i, job->jerk + 3 * i, -ago));
    Perturbation by = {binary_past_neighbour(job, place, ago), hermite_other_tides(job, place),
                       &job->field, centre};
    return by;
}

/* After the centre's step, whose length the companion's level still has. */
FORMULA void binary_advance(const HermiteJob *job, int64_t place)
{
    int64_t i = job->body_at[place];
    int64_t j = job->partner[i] - 1;
    double dt = hermite_time_since(job, j);
    Binary binary = binary_of(job, j);
    double strength = binary.strength;
    bool is_whole = binary_is_whole(job, j, binary);
    bool is_new = job->guide[j].is_new != 0; /* only now is its neighbour known */
    if (is_whole && is_new) {
        Perturbation by = binary_perturbation(job, place, dt);
        binary.orbit = secular_osculate(binary, &by, -1);
    }
    binary.orbit = kepler_advance(binary.orbit, strength, dt);
    BinaryLease lease = binary_lease(job, &binary.orbit, strength, job->surroundings[place], false);
    if (is_new) {
        binary.orbit =
            binary_add_energy(binary.orbit, strength, -binary_mean_energy(job, place, j, dt));
        job->guide[j].is_new = false;
    }
    if (is_whole) {
        Perturbation by = binary_perturbation(job, place, dt / 2);
        binary.orbit = secular_advance(binary, &by, dt);
    }
    Extent extent = {2, j, lease.size};
    if (lease.is_whole && hermite_neglects_too_much(job, place, extent, dt)) {
        hermite_bar(job, i, 2);
        lease.size = 0;
    }
    if (lease.size == 0) {
        Perturbation by = binary_perturbation(job, place, 0);
        binary.orbit = is_whole ? secular_osculate(binary, &by, 1) : binary.orbit;
        FieldValue tide = hermite_tide_at(job, place);
        binary_dissolve(job, i, j, binary.orbit, &tide, binary_mean_energy(job, place, j, 0));
        return;
    }
    hermite_set_state(job, j, binary.orbit);
    binary_renew(job, i, j, lease);
}
