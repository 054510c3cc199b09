/* Kernels for individual steps: they find the active bodies that need a shorter step, which are
 * the fast ones, and set those apart. */
#pragma once

#include "kernels/particles/particles.h"
#include "kernels/particles/step_criterion.h"

/* A survey counts the bodies by their joined bins, but for bin 0. Then come two more histograms, of
 * the own and the joined bins of those bodies for which the two differ. */
enum { SURVEY_OWN = DEMAND_BINS, SURVEY_JOINED = 2 * DEMAND_BINS, SURVEY_COUNTS = 3 * DEMAND_BINS };

/* A survey of the centres instead counts them first, and lists them after that. */
enum { CENTRE_WORDS = sizeof(Centre) / sizeof(int64_t) };

/* The sorted layout. A survey adds to `counts`. A split kicks all as `move` says, drifts the
 * slow ones, and lists the particles that are on the wrong side of `slow`, in two halves of
 * `misplaced`, with their numbers in `counts`. Swapping those puts the fast ones last. */
typedef struct {
    ParticlesAdvance move;
    StepCriterion criterion;
    const float *pulls; /* if not NULL, the sizes of the accelerations that count, as in a Force */
    int64_t *counts;
    uint8_t *bins; /* each body's joined one, which a survey sets and a split reads */
    bool lists_centres;

    int fast_bin; /* the least */
    int64_t slow;
    int32_t *misplaced;
} ParticlesDemand;

/* The most that each half of `misplaced` can hold. */
FORMULA int64_t misplaced_most(const ParticlesDemand *job)
{
    return job->slow < job->move.count - job->slow ? job->slow : job->move.count - job->slow;
}

/* The same for arrays, where a split marks the fast bodies, and counts them by type. */
typedef struct {
    ArraysKickDrift move;
    StepCriterion criterion;
    Softenings softenings;
    const double *potential;
    const double *mass;
    int64_t *counts;
    uint8_t *bins; /* each body's joined one, which a survey sets and a split reads */
    bool lists_centres;

    int fast_bin;
    uint32_t *marks; /* 1 or 0 for each body, and a last 0 */
} ArraysDemand;

/* Marks the bodies of at least some mass, and counts them. */
typedef struct {
    int64_t count;
    const double *mass;
    double least_mass;
    uint32_t *marks;
    int64_t *marked;
} MassesMark;

/* After a scan of the marks: lists the places of the marked bodies, in their order. */
typedef struct {
    int64_t count;
    const uint32_t *before;
    int64_t marked;
    int64_t *places;
} MarksList;

typedef struct {
    double *position;
    double *velocity;
    double *mass;
} StateArrays;

/* Copies the bodies at some places of `all` to `picked`; or their motion back. */
typedef struct {
    int64_t count;
    const int64_t *places;
    int64_t all_count;
    StateArrays all;
    StateArrays picked;
    bool goes_back;
} ArraysPick;
