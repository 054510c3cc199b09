/* Which integrator a run takes, and what that asks of its other options. */
#pragma once

#include "driver/nbody/settings.h"

/* Whether the choice needs the number of massless bodies, which costs a pass over the input. */
bool methods_need_masses(const NbodySettings *settings, const BodyHeader *header);

/* Settles --integrator and --eta, in the settings and the spec, and --gravity and --precision where
 * they follow. */
Status methods_resolve(NbodySettings *settings, const BodyHeader *header, SystemSpec *spec);

/* After the solver and the softening: the leapfrog's kind of steps, and eta. */
Status methods_resolve_steps(Log *log, NbodySettings *settings, const BodyHeader *header,
                             SystemSpec *spec);
