/* What a checkpoint of solve holds; docs/reference/checkpoints.md lists it. */
#pragma once

#include "driver/solve/solve.h"

/* As in driver/workload.h. */
Status saving_list(void *self, CheckpointContents *contents);

/* A job with the sizes of the largest checkpoint, and no data. The host arrays that saving needs
 * are added to the counter. */
WriteJob saving_plan(const Solve *solve, KrylovPlan plan, double nonzeros, Memory *counter);

/* The values come first, and say what solver to create. The rest is collective. */
Status saving_read_values(Solve *solve);
Status saving_read_vectors(Solve *solve);
