/* Finds new multiples for kernels/integrate/hermite_multiple.h. The bodies of a block that might be
 * in one are its crowd, and each that is bound to its neighbour is a seed, from which a search
 * starts. Searches claim their bodies, and after them all those that hold all their claims form. */
#pragma once

#include "kernels/integrate/hermite_multiple.h"

/* A multiple saves many steps only where the tide would turn a body by over four radians in a whole
 * step. Such a body is of the crowd, as is any if all together might be one multiple. */
FORMULA void hermite_join_crowd(const HermiteJob *job, int64_t place, double tides, bool is_bound)
{
    bool is_quick = tides * job->span * job->span > 16;
    if ((is_quick || job->count <= MOST_MEMBERS) && job->least_strength > 0 &&
        softening_of(&job->softenings, job->body_at[place]) == 0) {
        HermiteCrowded entry = {(int32_t)place, is_quick && is_bound, tides, 0};
        job->crowd[add_atomically(&job->clock->crowd_size, 1)] = entry;
        add_atomically(&job->clock->seeds, entry.is_seed ? 1 : 0);
    }
}

/* Places in the crowd. */
typedef struct {
    int count;
    int64_t at[MOST_MEMBERS];
} Chosen;

FORMULA int64_t crowd_body(const HermiteJob *job, int64_t at)
{
    return job->body_at[job->crowd[at].place];
}

/* Keeps them in the order of their bodies. */
FORMULA void chosen_add(const HermiteJob *job, Chosen *chosen, int64_t at)
{
    int k = chosen->count++;
    for (; k > 0 && crowd_body(job, chosen->at[k - 1]) > crowd_body(job, at); k--) {
        chosen->at[k] = chosen->at[k - 1];
    }
    chosen->at[k] = at;
}

/* The k-th in the ring of partners. */
FORMULA const HermiteCrowded *chosen_member(const HermiteJob *job, const Chosen *chosen, int k)
{
    return &job->crowd[chosen->at[(chosen->count - k) % chosen->count]];
}

/* Returns their centre, from the first member. */
FORMULA Orbit chosen_read(const HermiteJob *job, const Chosen *chosen, bool as_predicted,
                          Members *members)
{
    members->inside.count = chosen->count;
    for (int k = 0; k < chosen->count; k++) {
        int64_t place = chosen_member(job, chosen, k)->place;
        members->body[k] = job->body_at[place];
        members->inside.member[k] =
            as_predicted ? orbit_plus(hermite_predicted(job, place), -1,
                                      hermite_predicted(job, chosen_member(job, chosen, 0)->place))
                         : fine_minus(hermite_fine_state(job, members->body[k]),
                                      hermite_fine_state(job, members->body[0]));
    }
    return members_centre(job, members);
}

/* The others' tide is what is left of a member's without the other members', as the pair kernels
 * saw them. */
FORMULA double chosen_lease(const HermiteJob *job, const Chosen *chosen)
{
    const double rounding = 0x1p-44;
    Members members;
    chosen_read(job, chosen, true, &members);
    double rest = INFINITY;
    for (int k = 0; k < chosen->count; k++) {
        double tides = chosen_member(job, chosen, k)->tides;
        rest = fmin(rest, fabs(tides - multiple_attraction(&members.inside, k, k).tide) +
                              rounding * tides);
    }
    return hermite_is_barred(job, members.body[0], chosen->count)
               ? 0
               : multiple_lease(job, &members, rest, true);
}

/* Of the bodies that are not chosen, the one with the strongest tide on the seed; or -1. The crowd
 * has no fixed order, so places decide a tie. */
FORMULA int64_t crowd_strongest(const HermiteJob *job, int64_t seed, const Chosen *chosen,
                                double *tide)
{
    Orbit from = hermite_predicted(job, job->crowd[seed].place);
    int64_t strongest = -1;
    *tide = 0;
    for (int64_t at = 0; at < job->clock->crowd_size; at++) {
        int64_t place = job->crowd[at].place;
        Orbit apart = orbit_plus(hermite_predicted(job, place), -1, from);
        double own = kepler_attraction(&apart, hermite_predicted_strength(job, place)).tide;
        bool is_stronger =
            own > *tide || (own == *tide && strongest >= 0 && place < job->crowd[strongest].place);
        for (int k = 0; is_stronger && k < chosen->count; k++) {
            is_stronger = chosen->at[k] != at;
        }
        strongest = is_stronger ? at : strongest;
        *tide = is_stronger ? own : *tide;
    }
    return strongest;
}

/* Adds bodies to the seed until they get a lease, which it returns; or 0 once too much of the tide
 * on it comes from elsewhere. */
FORMULA double crowd_search(const HermiteJob *job, int64_t seed, Chosen *chosen)
{
    chosen->count = 0;
    chosen_add(job, chosen, seed);
    double lease = 0;
    for (double rest = job->crowd[seed].tides; lease == 0 && chosen->count < MOST_MEMBERS;) {
        double tide;
        int64_t next = crowd_strongest(job, seed, chosen, &tide);
        if (next < 0 || tide * MOST_MEMBERS < rest) {
            break;
        }
        chosen_add(job, chosen, next);
        rest -= tide;
        lease = chosen->count > 2 ? chosen_lease(job, chosen) : 0;
    }
    return lease;
}

/* A larger multiple goes before one within it. */
FORMULA int64_t crowd_claim(const HermiteJob *job, int64_t seed, int count)
{
    return (int64_t)count << 32 | job->crowd[seed].place;
}

/* For one of `workers`. Where all searches would take too long, the seeds take turns from block to
 * block. */
FORMULA void hermite_claim_multiples(const HermiteJob *job, int64_t worker, int64_t workers)
{
    const int64_t most_pairs = 1 << 20;
    const HermiteClock *clock = job->clock;
    if (clock->waiting > 0 || clock->seeds == 0 || clock->crowd_size < 3) {
        return;
    }
    int64_t turns = clock->seeds * clock->crowd_size / most_pairs + 1;
    for (int64_t seed = worker; seed < clock->crowd_size; seed += workers) {
        Chosen chosen;
        if (job->crowd[seed].is_seed &&
            (job->crowd[seed].place + clock->block_steps) % turns == 0 &&
            crowd_search(job, seed, &chosen) > 0) {
            for (int k = 0; k < chosen.count; k++) {
                raise_atomically(&job->crowd[chosen.at[k]].claim,
                                 crowd_claim(job, seed, chosen.count));
            }
        }
    }
}

/* For one of `workers`, after all claims. Success is rare, so the search is made again. */
FORMULA void hermite_form_multiples(const HermiteJob *job, int64_t worker, int64_t workers)
{
    const HermiteClock *clock = job->clock;
    for (int64_t seed = worker; clock->seeds > 0 && seed < clock->crowd_size; seed += workers) {
        int64_t claim = job->crowd[seed].claim;
        if (claim == 0 || (claim & INT32_MAX) != job->crowd[seed].place) {
            continue;
        }
        Chosen chosen;
        double lease = crowd_search(job, seed, &chosen);
        bool holds_all = true;
        for (int k = 0; k < chosen.count; k++) {
            holds_all &= job->crowd[chosen.at[k]].claim == claim;
        }
        if (holds_all) {
            Members members;
            Orbit centre = chosen_read(job, &chosen, false, &members);
            multiple_form(job, &members, centre, lease);
        }
    }
}
