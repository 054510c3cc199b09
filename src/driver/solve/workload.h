/* Sparse linear systems, as a workload. */
#pragma once

#include "driver/workload.h"

extern const Workload SOLVE_WORKLOAD;
