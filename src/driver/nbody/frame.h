/* The frame of an input's numbers. A comoving run needs GADGET's factors of a and h, and any other
 * run needs physical values. */
#pragma once

#include "driver/nbody/settings.h"
#include "io/bodies/body_file.h"

/* Collective. Gives an open file the scales and the header of the run's frame. */
Status frame_convert(World *world, const NbodySettings *settings, BodyFile *file);
