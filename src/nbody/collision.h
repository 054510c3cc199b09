/* Says in the user's terms why forces could not be evaluated. */
#pragma once

#include "io/bodies.h"
#include "nbody/direct.h"

/* Collective; always fails. `bodies` are this rank's. */
Status collision_explain(World *world, const Bodies *bodies, Gravity gravity, ForceOutcome outcome,
                         ExitCode code);
