/* How many steps a run will take, for sizing a job before it starts. */
#pragma once

#include "nbody/integrate/integrator.h"

/* Both are NaN where there is no telling. */
typedef struct {
    double mean; /* over the bodies */
    double most;
} StepEstimate;

/* In open space, over a time of `span`, if the bodies stay as they are. `bodies` has one of each
 * `stride` of them, with the mass of all, and `masses` is their survey. */
StepEstimate step_estimate_open(SystemSpec spec, const Bodies *bodies, int64_t stride,
                                const MassSurvey *masses, double span);

/* With individual steps in a box that expands to this scale factor, where the bodies' mean spacing
 * is so many Mpc/h. */
StepEstimate step_estimate_box(SystemSpec spec, double whole_steps, double end, double spacing_mpc);
