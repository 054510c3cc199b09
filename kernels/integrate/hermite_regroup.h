/* Which bodies of kernels/integrate/hermite.h are regularised, and where their members are. */
#pragma once

#include "kernels/integrate/hermite_criterion.h"
#include "kernels/integrate/hermite_crowd.h"

/* For a source that has just taken a step. A centre of mass always asks. Of two bodies that would
 * form a binary, the first asks. */
FORMULA void hermite_ask_to_regroup(const HermiteJob *job, int64_t place, const HermiteForce *force,
                                    const Relation *relation)
{
    int64_t i = job->body_at[place];
    HermiteSurroundings around = {force->neighbour,           false, force->sums[HERMITE_PULLS],
                                  force->sums[HERMITE_TIDES], 0,     force->other_tides};
    if (relation->is_guided && !job->partner[i] && !job->partner[job->body_at[force->neighbour]]) {
        const double rounding = 0x1p-44;
        Orbit apart =
            orbit_plus(hermite_predicted(job, place), -1, hermite_predicted(job, force->neighbour));
        double strength = hermite_predicted_strength(job, force->neighbour);
        Attraction own = kepler_attraction(&apart, strength);
        around.pulls -= own.pull * (1 - rounding);
        around.tides = fmax(0.0, around.tides - own.tide * (1 + rounding));
        apart = fine_minus(hermite_fine_predicted(job, place),
                           hermite_fine_predicted(job, force->neighbour));
        own = kepler_attraction(&apart, strength);
        for (int axis = 0; axis < 3; axis++) {
            around.virial += apart.position[axis] * (force->sums[axis] - own.acceleration[axis]);
        }
        const HermiteGuide *guide = &job->guide[i];
        int64_t j = job->body_at[force->neighbour];
        BinaryLease lease = binary_lease(job, &guide->orbit, guide->strength, around, false);
        around.would_join =
            lease.is_whole ? !hermite_is_barred(job, i < j ? i : j, 2) : lease.size > 0;
    }
    job->surroundings[place] = around;
    if (job->partner[i] || (around.would_join && place < force->neighbour)) {
        job->requests[add_atomically(&job->clock->requests, 1)] = (int32_t)place;
    } else if (!around.would_join) {
        hermite_join_crowd(job, place, force->sums[HERMITE_TIDES], relation->is_bound);
    }
}

/* For one of `workers`. No two requests share a body, so their order does not matter. */
FORMULA void hermite_regroup(const HermiteJob *job, int64_t worker, int64_t workers)
{
    const HermiteClock *clock = job->clock;
    for (int64_t r = worker; clock->waiting == 0 && r < clock->requests; r += workers) {
        int64_t place = job->requests[r];
        if (job->surroundings[place].would_join) {
            binary_form(job, place);
        } else if (hermite_is_binary(job, job->body_at[place])) {
            binary_advance(job, place);
        } else {
            multiple_advance(job, place);
        }
    }
}

/* Writes a body of the particle store's run, in the coordinates of all. */
FORMULA void hermite_export_at(const HermiteJob *job, int64_t own)
{
    int64_t i = job->own.first + own;
    int64_t first = i;
    while (hermite_is_companion(job, first)) {
        first = job->partner[first] - 1;
    }
    Orbit state = hermite_state(job, first);
    if (job->partner[i]) {
        Members members;
        members_read(job, first, &members);
        for (int k = 0; k < members.inside.count; k++) {
            state = members.body[k] == i ? orbit_plus(state, 1, members.inside.member[k]) : state;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        job->own_position[3 * own + axis] = state.position[axis];
        job->own_velocity[3 * own + axis] = state.velocity[axis];
    }
}
