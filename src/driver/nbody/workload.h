/* Gravitational N-body runs. The settings are an NbodySettings. */
#pragma once

#include "driver/workload.h"

extern const Workload NBODY_WORKLOAD;
