/* The step, for users who give none. */
#pragma once

#include "nbody/integrate/few_bodies.h"

/* The longest that is 1, 2 or 5 times a power of ten, and gives at least this many steps. */
double time_step_for_rate(double rate);

/* Collective. From the present state. */
Status time_step_choose(System *system, double *dt);

/* That of a flat universe with the density of the system's box. */
double time_step_hubble_rate(const System *system);

/* These are collective, and go by the host's bodies and forces, to which they add the external
 * field's. */

/* The radians that a typical orbit turns through in a unit of time: the geometric mean of
 * |a| / sqrt |phi|. `adds_field` is false if the accelerations include the field already. */
Status time_step_orbit_rate(const System *system, bool adds_field, double *rate);

/* The same for the slowest eighth of the massive bodies, rounded up to a power of two. The
 * accelerations include the field. */
Status time_step_slow_rate(const System *system, double *rate);

/* The geometric mean of |a|. */
Status time_step_typical_acceleration(const System *system, double *typical);
