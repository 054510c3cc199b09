/* What a dry run prints. */
#pragma once

#include "driver/idle_ranks.h"
#include "io/json.h"
#include "io/options/options.h"

typedef struct {
    Needs needs;
    DeviceKind device;
    const Options *options;
    const StepCost *cost; /* NULL without --traffic */
    RankAdvice advice;
    json_t *facts; /* the workload's own */
} RunPlan;

/* On standard output. */
Status plan_print(const RunPlan *plan, bool as_json);
