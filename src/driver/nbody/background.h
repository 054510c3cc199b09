/* Whether a run may leave out the dark energy, radiation and neutrinos that its input states. */
#pragma once

#include "io/bodies/body_header.h"

/* Refuses a comoving header whose background would change the linear growth of structure, or its
 * velocities, by over 0.1%. A run can be extended, so it counts as lasting until today and for a
 * doubling of the scale factor, if `end` is earlier or NaN. */
Status background_check(const BodyHeader *header, double end);
