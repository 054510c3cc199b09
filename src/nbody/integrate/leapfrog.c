/* The leapfrog in its kick-drift-kick form, with one step for all bodies. With expansion, the kicks
 * and the drift are integrals over the scale factor. */
#include "nbody/system.h"

static Status take_step(System *system, Step step, bool with_potential)
{
    Expansion expansion = system->gravity.expansion;
    LeapfrogFactors factors =
        expansion_is_on(expansion)
            ? expansion_leapfrog_factors(expansion, system->epoch.scale_factor, step.end)
            : (LeapfrogFactors){{1, step.dt / 2, step.dt}, {1, step.dt / 2, 0}};
    TRY(system_kick_drift(system, factors.before));
    TRY(system_find_forces(system, with_potential));
    return system_kick(system, factors.after);
}

const Integrator LEAPFROG_INTEGRATOR = {.step = take_step, .takes_boxes = true, .evaluations = 1};
