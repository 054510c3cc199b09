/* Sums of reals over all ranks that do not depend on how many there are. */
#pragma once

#include "comm/world.h"
#include "kernels/common/exact_sum.h"

/* Collective. Adds up each rank's `count` sums, in place, and rounds them. */
static inline Status exact_totals(World *world, ExactSum *sums, int count, double *totals)
{
    TRY(world_reduce(world, (int64_t *)sums, count * EXACT_WORDS, REDUCE_SUM));
    for (int k = 0; k < count; k++) {
        totals[k] = exact_sum_value(&sums[k]);
    }
    return OK;
}
