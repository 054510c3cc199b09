/* Tipsy files in comoving runs. Nothing in one says that it is cosmological, so the options do. It
 * then has a box of 1 and a critical density of 1, with G = 1. Its time is the scale factor a, and
 * its velocities are the peculiar ones over a. */
#pragma once

#include "driver/nbody/settings.h"
#include "io/bodies/body_file.h"

/* Collective. If this is such a file in such a run, gives it the scales and the header of the run's
 * units. Refuses one that looks cosmological if the options say nothing of a box. */
Status tipsy_box_scale(World *world, const NbodySettings *settings, BodyFile *file);
