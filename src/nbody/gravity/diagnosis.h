/* Says in the user's terms why forces could not be evaluated. */
#pragma once

#include "nbody/gravity/direct/direct.h"

/* Collective; always fails. `bodies` are this rank's. */
Status collision_explain(World *world, const Bodies *bodies, Gravity gravity, ForceOutcome outcome,
                         ExitCode code);
