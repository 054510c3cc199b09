/* What a regularised binary or multiple of kernels/integrate/hermite.h leaves out. It feels only
 * its neighbour's tide and the external field's, and other bodies feel little more than a point.
 * That averages out while stars pass by, but adds up while the same few bodies stay, as in a
 * quadruple. So each keeps an account of it, and dissolves when that grows too large. */
#pragma once

#include "kernels/integrate/hermite_body.h"

/* Body i may not be the first of this many members, for the rest of the whole step. */
FORMULA void hermite_bar(const HermiteJob *job, int64_t i, int members)
{
    job->barred[i] |= 1U << members;
}

FORMULA bool hermite_is_barred(const HermiteJob *job, int64_t i, int members)
{
    return (job->barred[i] >> members & 1) != 0;
}

FORMULA bool neglect_is_excessive(const HermiteJob *job, const HermiteNeglect *neglect, int members)
{
    return neglect->members == members && neglect->turn > job->most_neglect &&
           neglect->age > 2 * M_PI;
}

/* Starts the account afresh once more bodies have been its neighbour than stay together. */
FORMULA void neglect_note_neighbour(HermiteNeglect *neglect, int members, int32_t neighbour)
{
    uint64_t bit = (uint64_t)1 << neighbour % 47;
    uint64_t seen = (uint64_t)neglect->neighbours | bit;
    uint64_t beyond = seen;
    for (int k = 0; k < MOST_MEMBERS - 2; k++) {
        beyond &= beyond - 1;
    }
    if (beyond != 0 || neglect->members != members) {
        HermiteNeglect fresh = {(double)members, 0, 0, 0};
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
    double mean_motion; /* of its widest orbit */
} Extent;

/* The rate at which what it leaves out would turn its own orbit or its neighbour's, less a small
 * share of the rate at which the neighbour does turn it. */
FORMULA double neglect_rate(const HermiteJob *job, int64_t place, Extent extent)
{
    HermiteSurroundings around = job->surroundings[place];
    Orbit centre = hermite_predicted(job, place);
    Perturber neighbour = hermite_perturber(job, place);
    Attraction felt =
        softened_attraction(&neighbour.apart, neighbour.strength, neighbour.softening_squared);
    FieldValue field = external_at(&job->field, centre.position);
    double rest = around.tides - field_tide(&field) - (1 + job->most_neglect) * felt.tide;

    /* A neighbour feels a binary's mean field unless it has another neighbour itself. */
    double own = hermite_predicted_strength(job, place);
    HermiteSurroundings theirs = job->surroundings[around.neighbour];
    double both = own + neighbour.strength;
    double unfelt = extent.members > 2                              ? 1
                    : theirs.tides > 0 && theirs.neighbour != place ? own / both
                                                                    : 0;
    double distance = norm3(neighbour.apart.position);
    double ratio = extent.size / distance;
    return rest / extent.mean_motion +
           unfelt * ratio * ratio / 4 * sqrt(both / distance) / distance;
}

/* After the centre's step: whether it has left out too much, and would go on so. The first 1/128 of
 * each whole step is a trial, in which two binaries that have barred each other can both form. */
FORMULA bool hermite_neglects_too_much(const HermiteJob *job, int64_t place, Extent extent,
                                       double dt)
{
    HermiteSurroundings around = job->surroundings[place];
    if (around.neighbour < 0) {
        return false;
    }
    HermiteNeglect *neglect = &job->neglect[extent.keeper];
    neglect_note_neighbour(neglect, extent.members, around.neighbour);
    double rate = neglect_rate(job, place, extent);
    neglect->turn = fmax(0.0, neglect->turn + rate * dt);
    neglect->age += sqrt(around.tides) * dt;
    return rate > 0 && job->clock->tick >= hermite_ticks(7) &&
           neglect_is_excessive(job, neglect, extent.members);
}
