/* The figures of kernels/particles/step_criterion.h, for a system. */
#pragma once

#include "nbody/system.h"

#define USUAL_ETA 0.025

/* At that eta: the steps for each radian of an orbit in an external field, and the most that few
 * bodies take in their own orbits, however small their softening. */
enum { FIELD_STEPS = 20, MOST_FEW_STEPS = 100 };

/* Steps are this many times as many as at the usual eta. */
static inline double criterion_fineness(double eta)
{
    return sqrt(USUAL_ETA / eta);
}

/* For a span of 1, and without heavy bodies. */
StepCriterion criterion_make(SystemSpec spec, const MassSurvey *masses);

/* The strongest pull that a body with this softening has on any other. */
double criterion_pull_per_mass(const Gravity *gravity, double softening);

/* Collective. Adds the heavy bodies, from the host's masses. */
Status criterion_find_heavy(const System *system, StepCriterion *criterion);

/* `squared_time` is the span's kick times its drift. */
StepCriterion criterion_for_span(StepCriterion criterion, double squared_time);
