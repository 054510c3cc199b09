/* Gravitational N-body runs. The settings are an NbodySettings. */
#pragma once

#include "run/workload.h"

extern const Workload NBODY_WORKLOAD;
