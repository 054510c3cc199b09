/* Whether a problem fits in memory, known before any of it is allocated. */
#pragma once

#include "run/workload.h"

typedef Needs NeedsOf(const void *problem, int ranks);

/* Collective. If it does not fit, says what it needs and how many ranks would hold it. */
Status capacity_check(Runtime *runtime, NeedsOf *needs_of, const void *problem);

/* Prints the plan of a dry run on standard output. */
Status capacity_print(const Needs *needs, DeviceKind device, bool as_json);
