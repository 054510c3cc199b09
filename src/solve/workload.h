/* Sparse linear systems, as a workload. */
#pragma once

#include "run/workload.h"

extern const Workload SOLVE_WORKLOAD;
