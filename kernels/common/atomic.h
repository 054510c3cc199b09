/* Integers that many threads add to or raise. */
#pragma once

#include "kernels/common/portable.h"

/* Returns the sum as it was. */
FORMULA int64_t add_atomically(int64_t *sum, int64_t term)
{
#ifdef __CUDA_ARCH__
    return (int64_t)atomicAdd((unsigned long long *)sum, (unsigned long long)term);
#else
    return __atomic_fetch_add(sum, term, __ATOMIC_RELAXED);
#endif
}

/* Atomics on one address take turns, so it looks first: few of many values raise the maximum. */
FORMULA void raise_atomically(int64_t *most, int64_t value)
{
#ifdef __CUDA_ARCH__
    if (*(volatile int64_t *)most < value) {
        atomicMax((long long *)most, (long long)value);
    }
#else
    int64_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
#endif
}

/* Adds one, and returns the count as it was. Neighbouring threads mostly want the same counter, so
 * on a GPU one lane asks for all that do. */
FORMULA int64_t take_ticket(int64_t *counters, int which)
{
#ifdef __CUDA_ARCH__
    unsigned peers = __match_any_sync(__activemask(), which);
    int ahead = __popc(peers & ((1U << (threadIdx.x % 32)) - 1));
    int64_t first = ahead == 0 ? add_atomically(&counters[which], __popc(peers)) : 0;
    return __shfl_sync(peers, first, __ffs((int)peers) - 1) + ahead;
#else
    return add_atomically(&counters[which], 1);
#endif
}
