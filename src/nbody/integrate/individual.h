/* The leapfrog with individual steps. */
#pragma once

#include "nbody/system.h"

/* It needs a softening length for every type, and a solver with `seconds`. */
extern const Integrator INDIVIDUAL_INTEGRATOR;

/* Whole steps for each Hubble time, in a box. */
enum { BOX_STEP_RATE = 20 };

/* Of each level that the last step used, as it last was. */
typedef struct {
    int count;
    struct {
        int64_t bodies;
        double steps; /* in a whole step */
    } levels[MOST_LEVELS];
} LevelReport;

LevelReport individual_report(const System *system);
