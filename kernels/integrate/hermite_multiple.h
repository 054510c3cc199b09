/* The regularised multiples of kernels/integrate/hermite.h: three or more bodies that are close
 * together and far from the rest, as in a compact triple or a binary's encounter with a star. They
 * move as one centre of mass, and one thread carries their own motion across each of its steps. */
#pragma once

#include "kernels/integrate/hermite_binary.h"
#include "kernels/integrate/log_hamiltonian.h"

/* A multiple's bodies, in the order of their ring of partners. */
typedef struct {
    int64_t body[MOST_MEMBERS];
    Multiple inside;
} Members;

/* Sets the weights, and takes the members' orbits about their centre of mass, which it returns. */
FORMULA Orbit members_centre(const HermiteJob *job, Members *members)
{
    Multiple *inside = &members->inside;
    double mass = 0;
    for (int k = 0; k < inside->count; k++) {
        mass += job->mass[members->body[k]];
    }
    inside->strength = job->constant * mass;
    Orbit centre = {{0, 0, 0}, {0, 0, 0}};
    for (int k = 0; k < inside->count; k++) {
        inside->weight[k] = job->mass[members->body[k]] / mass;
        centre = orbit_plus(centre, inside->weight[k], inside->member[k]);
    }
    for (int k = 0; k < inside->count; k++) {
        inside->member[k] = orbit_plus(inside->member[k], -1, centre);
    }
    return centre;
}

/* Those of the binary or the multiple whose centre body i stands for. */
FORMULA void members_read(const HermiteJob *job, int64_t i, Members *members)
{
    Multiple *inside = &members->inside;
    memset(&inside->member[0], 0, sizeof(Orbit));
    members->body[0] = i;
    inside->count = 1;
    for (int64_t j = job->partner[i] - 1; j > i && inside->count < MOST_MEMBERS;
         j = job->partner[j] - 1) {
        members->body[inside->count] = j;
        inside->member[inside->count++] = hermite_state(job, j);
    }
    members_centre(job, members);
}

/* What the other members do to member k, but for the one that is `left_out`. */
FORMULA Attraction multiple_attraction(const Multiple *inside, int k, int left_out)
{
    Attraction sum = {{0, 0, 0}, {0, 0, 0}, 0, 0};
    for (int other = 0; other < inside->count; other++) {
        if (other != k && other != left_out) {
            Orbit apart = orbit_plus(inside->member[k], -1, inside->member[other]);
            Attraction one = kepler_attraction(&apart, inside->strength * inside->weight[other]);
            for (int axis = 0; axis < 3; axis++) {
                sum.acceleration[axis] += one.acceleration[axis];
                sum.jerk[axis] += one.jerk[axis];
            }
            sum.pull += one.pull;
            sum.tide += one.tide;
        }
    }
    return sum;
}

FORMULA double multiple_size(const Multiple *inside)
{
    double size = 0;
    for (int k = 1; k < inside->count; k++) {
        for (int j = 0; j < k; j++) {
            size = fmax(size, norm3(orbit_plus(inside->member[k], -1, inside->member[j]).position));
        }
    }
    return size;
}

/* The others feel a multiple as a point, so all must be far from it. Their tide sets a least
 * distance for any body, even the run's lightest. A planet could orbit the multiple at that
 * distance for good, unseen beneath the stars' tide, so a run with planets needs more room. */
FORMULA double multiple_safe_size(const HermiteJob *job, double strength, double tides)
{
    double hidden = fmin(30 * job->least_strength / strength, 1.0);
    return cbrt(job->multiple_tolerance * hidden * job->least_strength / tides);
}

/* The apocentre within which members k and j could be a binary. One that has neglected too much
 * must have a single perturber. */
FORMULA double multiple_binary_room(const HermiteJob *job, const Members *members, int k, int j,
                                    double tides)
{
    const Multiple *inside = &members->inside;
    Attraction rest = multiple_attraction(inside, k, j);
    int64_t second = members->body[k] > members->body[j] ? members->body[k] : members->body[j];
    bool has_one_perturber = inside->count == 3 && tides < job->small_share / 2 * rest.tide;
    if (!has_one_perturber && neglect_is_excessive(job, &job->neglect[second], 2)) {
        return 0;
    }
    double strength = inside->strength * (inside->weight[k] + inside->weight[j]);
    return binary_safe_radius(job->binary, strength, rest.pull, rest.tide + tides);
}

/* The longest step of its centre under the others' tide, or 0 if it may not be a multiple. If a
 * binary in it could be regularised alone, that is cheaper than following its every orbit. A new
 * multiple needs a margin, or it would flicker. */
FORMULA double multiple_lease(const HermiteJob *job, const Members *members, double tides,
                              bool is_new)
{
    const Multiple *inside = &members->inside;
    const double most_radians = 256;
    double size = multiple_size(inside);
    double squared_speed = 0;
    double fastest = 0;
    bool has_binary = false;
    for (int k = 1; k < inside->count; k++) {
        for (int j = 0; j < k; j++) {
            Orbit apart = orbit_plus(inside->member[k], -1, inside->member[j]);
            Conic conic =
                conic_of(&apart, inside->strength * (inside->weight[k] + inside->weight[j]));
            squared_speed = fmax(squared_speed, fabs(conic.beta));
            if (conic.beta > 0) {
                has_binary |=
                    conic_apocentre(conic) <
                    (is_new ? 0.8 : 0.7) * multiple_binary_room(job, members, k, j, tides);
                fastest = fmax(fastest, conic_mean_motion(conic));
            }
        }
    }
    double safe = multiple_safe_size(job, inside->strength, tides);
    if (has_binary || !(size < (is_new ? 0.6 : 0.9) * safe)) {
        return 0;
    }
    return fmin(most_radians / fastest, (safe - size) / sqrt(squared_speed));
}

/* Stores the companions, and keeps them and the centre's next step within the lease. */
FORMULA void multiple_renew(const HermiteJob *job, const Members *members, double longest_step)
{
    const Multiple *inside = &members->inside;
    int64_t i = members->body[0];
    hermite_relevel(job, i, fmin(job->desired_step[i], longest_step), job->level[i]);
    for (int k = 1; k < inside->count; k++) {
        int64_t j = members->body[k];
        hermite_set_state(job, j, orbit_plus(inside->member[k], -1, inside->member[0]));
        job->level[j] = job->level[i];
        job->desired_step[j] = job->desired_step[i];
    }
}

/* `centre` is from the first member. The members' attractions cancel in the mean of their
 * accelerations and of their jerks. */
FORMULA void multiple_form(const HermiteJob *job, const Members *members, Orbit centre,
                           double longest_step)
{
    const Multiple *inside = &members->inside;
    double *derivatives[] = {job->acceleration, job->jerk};
    for (int at = 0; at < 6; at++) {
        double *values = derivatives[at / 3] + at % 3;
        double mean = 0;
        for (int k = 0; k < inside->count; k++) {
            mean += inside->weight[k] * values[3 * members->body[k]];
            values[3 * members->body[k]] = 0;
        }
        values[3 * members->body[0]] = mean;
    }
    for (int k = 0; k < inside->count; k++) {
        int64_t j = members->body[k];
        job->partner[j] = members->body[(k + 1) % inside->count] + 1;
        hermite_forget(job, j);
        add_atomically(&job->clock->population[job->level[j]], k > 0 ? -1 : 0);
    }
    job->guide[members->body[1]].is_new = true;
    int64_t i = members->body[0];
    hermite_set_fine_state(job, i, fine_plus(hermite_fine_state(job, i), 1, centre));
    multiple_renew(job, members, longest_step);
}

/* The members have no past step to predict from, so their first is short. */
FORMULA void multiple_dissolve(const HermiteJob *job, const Members *members,
                               const FieldValue *tide)
{
    const Multiple *inside = &members->inside;
    int64_t i = members->body[0];
    double squared_rate = 0;
    for (int k = 1; k < inside->count; k++) {
        for (int j = 0; j < k; j++) {
            Orbit apart = orbit_plus(inside->member[k], -1, inside->member[j]);
            squared_rate = fmax(squared_rate, kepler_squared_rate(&apart, inside->strength));
        }
    }
    double step = fmin(job->desired_step[i], sqrt(job->eta / squared_rate) / 16);
    for (int k = inside->count - 1; k >= 0; k--) { /* the centre is overwritten last */
        int64_t j = members->body[k];
        Attraction own = multiple_attraction(inside, k, k);
        hermite_set_fine_state(job, j, fine_plus(hermite_fine_state(job, i), 1, inside->member[k]));
        for (int axis = 0; axis < 3; axis++) {
            job->acceleration[3 * j + axis] = job->acceleration[3 * i + axis] +
                                              own.acceleration[axis] +
                                              dot3(tide->tide[axis], inside->member[k].position);
            job->jerk[3 * j + axis] = job->jerk[3 * i + axis] + own.jerk[axis] +
                                      dot3(tide->tide[axis], inside->member[k].velocity);
        }
        job->partner[j] = 0;
        hermite_forget(job, j);
        job->level[j] = job->level[i];
        add_atomically(&job->clock->population[job->level[j]], k > 0 ? 1 : 0);
        hermite_relevel(job, j, step, job->level[j]);
    }
}

/* Its potential energy in a tide, for each unit of mass. */
FORMULA double multiple_tidal_energy(const Multiple *inside, const FieldValue *tide)
{
    double energy = 0;
    for (int k = 0; k < inside->count; k++) {
        const double *x = inside->member[k].position;
        for (int axis = 0; axis < 3; axis++) {
            energy -= inside->weight[k] / 2 * x[axis] * dot3(tide->tide[axis], x);
        }
    }
    return energy;
}

/* By stretching it a little. */
FORMULA void multiple_add_energy(Multiple *inside, double energy)
{
    double depth = multiple_depth(inside);
    for (int k = 0; k < inside->count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            inside->member[k].position[axis] *= depth / (depth - energy);
        }
    }
}

/* Whether its neighbour is on an orbit about it that the others' tide will not break, and so near
 * that it should precess. That needs no account to show it. */
FORMULA bool multiple_is_orbited(const HermiteJob *job, int64_t place, double size)
{
    Perturber neighbour = hermite_perturber(job, place);
    Conic conic =
        conic_of(&neighbour.apart, hermite_predicted_strength(job, place) + neighbour.strength);
    double apocentre = conic_apocentre(conic);
    double rest = job->surroundings[place].tides -
                  kepler_attraction(&neighbour.apart, neighbour.strength).tide;
    return neighbour.strength > 0 && conic.beta > 0 &&
           rest * apocentre * apocentre * apocentre < 0.3 * conic.strength &&
           size > job->small_share * conic.radius;
}

/* After the centre's step, whose length the companions' level still has. The others feel a point,
 * so they cannot pay for the energy that a change in their tide gives it. It is taken back. */
FORMULA void multiple_advance(const HermiteJob *job, int64_t place)
{
    int64_t i = job->body_at[place];
    Members members;
    members_read(job, i, &members);
    FieldValue tide = hermite_tide_at(job, place);
    HermiteGuide *kept = &job->guide[members.body[1]];
    if (kept->is_new == 0) {
        multiple_add_energy(&members.inside,
                            kept->tidal_energy - multiple_tidal_energy(&members.inside, &tide));
    }
    double dt = hermite_time_since(job, members.body[1]);
    if (!multiple_integrate(&members.inside, &tide, dt)) {
        raise_atomically(&job->clock->fault, job->count - i);
    }
    kept->is_new = false;
    kept->tidal_energy = multiple_tidal_energy(&members.inside, &tide);
    double longest_step = multiple_lease(job, &members, job->surroundings[place].tides, false);
    double size = multiple_size(&members.inside);
    Extent extent = {members.inside.count, i, size};
    if (hermite_neglects_too_much(job, place, extent, dt) ||
        multiple_is_orbited(job, place, size)) {
        hermite_bar(job, i, extent.members); /* it may form again with its neighbours */
        longest_step = 0;
    }
    if (longest_step > 0) {
        multiple_renew(job, &members, longest_step);
    } else {
        multiple_dissolve(job, &members, &tide);
    }
}
