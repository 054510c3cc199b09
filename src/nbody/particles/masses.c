#include "nbody/particles/masses.h"

#include "runtime/exact.h"

#include <stdlib.h>

/* A dominant body has at least this share of the others' mass, and this many times their mean. */
static const double DOMINANT_SHARE = 0.1;
static const double DOMINANT_CONTRAST = 100;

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

/* Places that no massive body fills have a mass of zero. */
static Status find_heaviest(World *world, const Bodies *host, Candidate heaviest[CANDIDATES])
{
    Candidate own[CANDIDATES] = {0};
    for (int64_t i = 0; i < host->range.count; i++) {
        offer(own, (Candidate){host->mass[i], host->range.first + i});
    }
    Candidate *all;
    TRY(world_all_gather(world, own, sizeof own, &all));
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
        if (least > heaviest[count].mass && least >= DOMINANT_SHARE * others &&
            least * (double)(survey->massive - count) >= DOMINANT_CONTRAST * others) {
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

/* A double's leading bits serve as its logarithm. */
Status masses_count_bodies(World *world, const Bodies *own, const MassSurvey *survey,
                           BodyCounts *counts)
{
    *counts = (BodyCounts){.massive = survey->massive};
    if (!(survey->total > 0)) {
        return OK;
    }
    enum { DROPPED_BITS = 44 };
    ExactSum squares = {0};
    int64_t logarithms = 0;
    for (int64_t i = 0; i < own->range.count; i++) {
        double share = own->mass[i] / survey->total;
        exact_sum_add(&squares, share * share);
        logarithms += share > 0 ? bits_of_double(share) >> DROPPED_BITS : 0;
    }
    double sum;
    TRY(exact_totals(world, &squares, 1, &sum));
    TRY(world_reduce(world, &logarithms, 1, REDUCE_SUM));
    counts->weighted = 1 / sum;
    counts->fine = 1 / double_of_bits(logarithms / survey->massive << DROPPED_BITS);
    return OK;
}

Status mass_survey(World *world, const Bodies *own, int64_t bodies, int64_t *massive_before,
                   MassSurvey *survey)
{
    ExactSum total = {0};
    memset(massive_before, 0, (size_t)BYTES_OF(int64_t, world->size + 1));
    for (int64_t i = 0; i < own->range.count; i++) {
        exact_sum_add(&total, own->mass[i]);
        massive_before[world->rank + 1] += own->mass[i] > 0;
    }
    TRY(world_reduce(world, massive_before, world->size + 1, REDUCE_SUM));
    for (int rank = 0; rank < world->size; rank++) {
        massive_before[rank + 1] += massive_before[rank];
    }
    *survey = (MassSurvey){.massive = massive_before[world->size], .least_dominant = INFINITY};
    TRY(exact_totals(world, &total, 1, &survey->total));
    survey->other_mass = survey->total;

    Candidate heaviest[CANDIDATES] = {0};
    TRY(find_heaviest(world, own, heaviest));
    count_dominant(heaviest, bodies, total, survey);
    list_dominant(heaviest, survey);
    return OK;
}
