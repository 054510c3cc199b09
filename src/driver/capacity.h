/* Whether a problem fits in memory, known before any of it is allocated. */
#pragma once

#include "driver/workload.h"

typedef Needs NeedsOf(const void *problem, int ranks);

/* Collective. If it does not fit, says what it needs and how many ranks would hold it. */
Status capacity_check(Runtime *runtime, NeedsOf *needs_of, const void *problem);

/* On the CPU, the device's memory is the host's too. */
double capacity_host_bytes(const Needs *needs, bool on_gpu);

/* The same for this rank, without the others. */
Status capacity_check_alone(Runtime *runtime, NeedsOf *needs_of, const void *problem);
