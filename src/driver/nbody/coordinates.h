/* Converts an input between comoving and physical coordinates. A comoving run needs GADGET's
 * factors of a and h, and any other run needs physical values. */
#pragma once

#include "driver/nbody/settings.h"
#include "io/bodies/body_file.h"

/* Collective. Gives an open file the scales and the header of the run's coordinates. */
Status coordinates_convert(World *world, const NbodySettings *settings, BodyFile *file);
