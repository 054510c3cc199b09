/* What a dry run prints. */
#pragma once

#include "driver/workload.h"
#include "io/options/options.h"

typedef struct {
    Needs needs;
    DeviceKind device;
    const Options *options;
    const StepCost *cost; /* NULL without --traffic */
} RunPlan;

/* On standard output. */
Status plan_print(const RunPlan *plan, bool as_json);
