#include "nbody/particles/masses.h"

#include "kernels/particles/step_criterion.h"
#include "runtime/exact.h"

#include <stdlib.h>

/* A dominant body has at least this share of the others' mass, and this many times their mean. */
static const double DOMINANT_SHARE = 0.1;
static const double DOMINANT_CONTRAST = 100;

enum { OCTAVES = 2048, FRACTION_BITS = DBL_MANT_DIG - 1 };

enum { CANDIDATES = MOST_DOMINANT + 1 }; /* the last shows whether the one before it has an equal */

typedef struct {
    double mass;
    int64_t index;
} Candidate;

/* Keeps the list in descending order of mass. */
static void offer(Candidate heaviest[CANDIDATES], Candidate body)
{
    for (int k = CANDIDATES - 1; k >= 0 && body.mass > heaviest[k].mass; k--) {
        if (k + 1 < CANDIDATES) {
            heaviest[k + 1] = heaviest[k];
        }
        heaviest[k] = body;
    }
}

/* Of one rank's bodies. Places that no massive body fills have a mass of zero. */
typedef struct {
    ExactSum total;
    int64_t massive;
    double lightest;
    int64_t of_octave[OCTAVES]; /* those with mass, by its exponent */
    Candidate heaviest[CANDIDATES];
} Weighing;

/* Which of several equal bodies are kept depends on the order, but none of those is dominant. */
static void weigh_part(const Bodies *bodies, Range part, void *context)
{
    Weighing own = {.lightest = INFINITY};
    for (int64_t i = part.first; i < range_end(part); i++) {
        exact_sum_add(&own.total, bodies->mass[i]);
        own.massive += bodies->mass[i] > 0;
        own.lightest = fmin(own.lightest, bodies->mass[i]);
        own.of_octave[bits_of_double(fabs(bodies->mass[i])) >> FRACTION_BITS] +=
            bodies->mass[i] > 0;
        offer(own.heaviest, (Candidate){bodies->mass[i], bodies->range.first + i});
    }
    Weighing *all = context;
#pragma omp critical
    {
        exact_sum_merge(&all->total, &own.total);
        all->massive += own.massive;
        all->lightest = fmin(all->lightest, own.lightest);
        for (int octave = 0; octave < OCTAVES; octave++) {
            all->of_octave[octave] += own.of_octave[octave];
        }
        for (int k = 0; k < CANDIDATES; k++) {
            offer(all->heaviest, own.heaviest[k]);
        }
    }
}

static Status find_heaviest(World *world, const Weighing *own, Candidate heaviest[CANDIDATES])
{
    Candidate *all;
    TRY(world_all_gather(world, own->heaviest, sizeof own->heaviest, &all));
    for (int64_t k = 0; k < (int64_t)world->size * CANDIDATES; k++) {
        offer(heaviest, all[k]);
    }
    free(all);
    return OK;
}

/* The most bodies that qualify together. `rest` starts as the total mass. */
static void count_dominant(const Candidate heaviest[CANDIDATES], int64_t bodies, ExactSum rest,
                           MassSurvey *survey)
{
    for (int count = 1; count <= MOST_DOMINANT && count < bodies; count++) {
        double least = heaviest[count - 1].mass;
        exact_sum_add(&rest, -least);
        double others = exact_sum_value(&rest);
        bool stands_out = least > heaviest[count].mass &&
                          least * (double)(survey->massive - count) >= DOMINANT_CONTRAST * others;
        if (stands_out && least >= DOMINANT_SHARE * others) {
            survey->dominant = count;
            survey->least_dominant = least;
            survey->other_mass = others;
        }
    }
}

static void list_dominant(const Candidate heaviest[CANDIDATES], MassSurvey *survey)
{
    for (int k = 0; k < survey->dominant; k++) {
        int place = 0;
        for (int other = 0; other < survey->dominant; other++) {
            place += heaviest[other].index < heaviest[k].index;
        }
        survey->dominant_index[place] = heaviest[k].index;
    }
}

/* Of too many holders, it takes whole octaves of mass from the top. */
static Status choose_centres(World *world, Weighing *own, int64_t bodies, double heaviest,
                             MassSurvey *survey)
{
    double negated = -own->lightest;
    TRY(world_max_real(world, &negated, 1));
    TRY(world_reduce(world, own->of_octave, OCTAVES, REDUCE_SUM));
    survey->lightest = fabs(negated);
    survey->least_holder = fmax(HOLDER_CONTRAST * survey->lightest, DBL_TRUE_MIN);

    bool are_few = survey->massive <= MOST_CHIEFS || bodies <= MOST_CENTRES;
    double least = are_few ? DBL_TRUE_MIN : survey->least_holder;
    for (int64_t octave = OCTAVES - 1; octave >= bits_of_double(least) >> FRACTION_BITS; octave--) {
        if (survey->most_centres + own->of_octave[octave] > MOST_CENTRES) {
            least = double_of_bits((octave + 1) << FRACTION_BITS);
        } else {
            survey->most_centres += (int)own->of_octave[octave];
        }
    }
    survey->least_centre = heaviest >= least ? least : INFINITY;
    return OK;
}

Status masses_have_minor_centre(World *world, const Bodies *own, const MassSurvey *survey,
                                bool *found)
{
    int64_t any = false;
    for (int64_t i = 0; i < own->range.count; i++) {
        any |= own->mass[i] >= survey->least_centre && own->mass[i] < survey->least_dominant;
    }
    TRY(world_reduce(world, &any, 1, REDUCE_MAX));
    *found = any;
    return OK;
}

enum { DROPPED_BITS = 44 };

/* Of the bodies' shares of the total mass. A double's leading bits serve as its logarithm. */
typedef struct {
    double total;
    ExactSum squares;
    int64_t logarithms;
} Shares;

static void add_shares(const Bodies *bodies, Range part, void *context)
{
    Shares *all = context;
    Shares own = {.total = all->total};
    for (int64_t i = part.first; i < range_end(part); i++) {
        double share = bodies->mass[i] / own.total;
        exact_sum_add(&own.squares, share * share);
        own.logarithms += share > 0 ? bits_of_double(share) >> DROPPED_BITS : 0;
    }
#pragma omp critical
    {
        exact_sum_merge(&all->squares, &own.squares);
        all->logarithms += own.logarithms;
    }
}

Status masses_count_bodies(World *world, const Bodies *own, const MassSurvey *survey,
                           BodyCounts *counts)
{
    *counts = (BodyCounts){.massive = survey->massive};
    if (!(survey->total > 0)) {
        return OK;
    }
    Shares shares = {.total = survey->total};
    bodies_share_out(own, add_shares, &shares);
    double sum;
    TRY(exact_totals(world, &shares.squares, 1, &sum));
    TRY(world_reduce(world, &shares.logarithms, 1, REDUCE_SUM));
    counts->weighted = 1 / sum;
    counts->fine = 1 / double_of_bits(shares.logarithms / survey->massive << DROPPED_BITS);
    return OK;
}

Status mass_survey(World *world, const Bodies *own, int64_t bodies, int64_t *massive_before,
                   MassSurvey *survey)
{
    Weighing weighing = {.lightest = INFINITY};
    bodies_share_out(own, weigh_part, &weighing);
    TRY(world_offsets(world, weighing.massive, massive_before));
    *survey = (MassSurvey){.massive = massive_before[world->size], .least_dominant = INFINITY};
    TRY(exact_totals(world, &weighing.total, 1, &survey->total));
    survey->other_mass = survey->total;

    Candidate heaviest[CANDIDATES] = {0};
    TRY(find_heaviest(world, &weighing, heaviest));
    count_dominant(heaviest, bodies, weighing.total, survey);
    list_dominant(heaviest, survey);
    return choose_centres(world, &weighing, bodies, heaviest[0].mass, survey);
}
