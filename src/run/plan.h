/* What a dry run prints. */
#pragma once

#include "run/workload.h"

typedef struct {
    Needs needs;
    DeviceKind device;
    const Options *options;
    const Load *load; /* NULL without --traffic */
} RunPlan;

/* On standard output. */
Status plan_print(const RunPlan *plan, bool as_json);
