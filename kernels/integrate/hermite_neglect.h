/* What a regularised binary or multiple of kernels/integrate/hermite.h leaves out. Other bodies
 * feel a multiple as a point, and a binary feels the reaction to its mean field only from its
 * neighbour. So orbits about them lack some precession. That averages out while stars pass by, but
 * adds up while the same few stay, as in a quadruple. So each keeps an account of it, and dissolves
 * when that grows too large. */
#pragma once

#include "kernels/integrate/hermite_body.h"

enum {
    NEGLECT_NEIGHBOURS = 4, /* that can stay with a binary in one multiple */
    NEGLECT_HASH_BITS = 47, /* a prime, and a double holds that many */
    /* A whole step begins with a trial as long as a step of this level. In it, two binaries that
     * have barred each other can both form again. */
    NEGLECT_TRIAL_LEVEL = 7
};

/* Body i may not be the first of this many members, for the rest of the whole step. */
FORMULA void hermite_bar(const HermiteJob *job, int64_t i, int members)
{
    job->barred[i] |= 1U << members;
}

FORMULA bool hermite_is_barred(const HermiteJob *job, int64_t i, int members)
{
    return (job->barred[i] >> members & 1) != 0;
}

/* What was left out stays in the orbits as an error of about that angle. */
FORMULA bool neglect_is_excessive(const HermiteJob *job, const HermiteNeglect *neglect, int members)
{
    return neglect->members == members && neglect->precession > job->small_share / 10;
}

/* Starts the account afresh once too many different bodies have been its neighbour. */
FORMULA void neglect_note_neighbour(HermiteNeglect *neglect, int members, int32_t neighbour)
{
    uint64_t bit = (uint64_t)1 << neighbour % NEGLECT_HASH_BITS;
    uint64_t seen = (uint64_t)neglect->neighbours | bit;
    uint64_t beyond = seen;
    for (int k = 0; k < NEGLECT_NEIGHBOURS; k++) {
        beyond &= beyond - 1;
    }
    if (beyond != 0 || neglect->members != members) {
        HermiteNeglect fresh = {(double)members, 0, 0};
        *neglect = fresh;
        seen = bit;
    }
    neglect->neighbours = (double)seen;
}

/* The inside of a binary or a multiple. */
typedef struct {
    int members;
    /* Of its account: a binary's second body, or a multiple's first. So a binary within a multiple
     * keeps its own. */
    int64_t keeper;
    double size;
} Extent;

/* About the rate of the precession that its neighbour's orbit lacks. For a binary, that is the part
 * that the other bodies have in the tide and the mass, less a small share. */
FORMULA double neglect_rate(const HermiteJob *job, int64_t place, Extent extent)
{
    Perturber neighbour = hermite_perturber(job, place);
    double distance = norm3(neighbour.apart.position);
    double cubed = distance * distance * distance;
    FieldValue field = external_at(&job->field, hermite_predicted(job, place).position);
    double all = (job->surroundings[place].tides - field_tide(&field)) * cubed;
    double both = hermite_predicted_strength(job, place) + all;
    double lacking = extent.members > 2 ? 1 : (all - neighbour.strength) / both - job->small_share;
    double ratio = extent.size / distance;
    return lacking * ratio * ratio / 4 * sqrt(both / cubed);
}

/* After the centre's step: whether it has left out too much, and would go on so. */
FORMULA bool hermite_neglects_too_much(const HermiteJob *job, int64_t place, Extent extent,
                                       double dt)
{
    int32_t neighbour = job->surroundings[place].neighbour;
    if (neighbour < 0) {
        return false;
    }
    HermiteNeglect *neglect = &job->neglect[extent.keeper];
    neglect_note_neighbour(neglect, extent.members, neighbour);
    double rate = neglect_rate(job, place, extent);
    neglect->precession = fmax(0.0, neglect->precession + rate * dt);
    return rate > 0 && job->clock->tick >= hermite_ticks(NEGLECT_TRIAL_LEVEL) &&
           neglect_is_excessive(job, neglect, extent.members);
}
