/* A universe of matter, curvature and a cosmological constant, at the scale factor a.
 *
 * Comoving bodies keep GADGET's velocity: the peculiar velocity over the square root of a. So the
 * state is what a snapshot holds, with no conversion to round it. */
#pragma once

#include "base/status.h"
#include "nbody/particles/kick_drift.h"

/* Today's values; NaN where none is stated. */
typedef struct {
    double omega_matter;
    double omega_lambda;
    double hubble; /* h */
} Cosmology;

typedef struct {
    Cosmology cosmology;
    double rate; /* today's H in the run's units, in which h cancels; 0 without expansion */
} Expansion;

/* `units` is a physical UnitsKind. */
Expansion expansion_make(Cosmology cosmology, int units);

static inline bool expansion_is_on(Expansion expansion)
{
    return expansion.rate > 0;
}

double expansion_rate(Expansion expansion, double a);

/* The mass that a box must hold. */
double expansion_mass(Expansion expansion, double gravity, double box);

/* Refuses a universe that does not grow all the way from a = 0 to this one. */
Status cosmology_check(Cosmology cosmology, double a);

/* Of perturbations, to the first order and the second. Early on these are a and 3/7 a^2. The rates
 * are their derivatives by ln a. */
typedef struct {
    double first;
    double first_rate;
    double second;
    double second_rate;
} Growth;

Growth cosmology_growth(Cosmology cosmology, double a);

/* Between two scale factors, for the canonical velocity a^2 dx/dt: the integrals of dt / a and of
 * dt / a^2. */
double expansion_kick(Expansion expansion, double from, double to);
double expansion_drift(Expansion expansion, double from, double to);

/* A leapfrog step has one move before its forces, and one without a drift after them. */
typedef struct {
    KickDrift before;
    KickDrift after;
} LeapfrogFactors;

/* With the integrals of Quinn, Katz, Stadel and Lake (1997), which make it symplectic. */
LeapfrogFactors expansion_leapfrog_factors(Expansion expansion, double from, double to);
