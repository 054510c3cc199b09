/* Kernels that take a bundle of vectors have a parameter WIDTH. It is 1 or BUNDLE_LIMIT, so that a
 * single vector pays for no more registers than it needs. */
#pragma once

#include "kernels/common/bundle.h"

/* A bit for each vector that has not halted. */
template <int WIDTH, typename Vector>
static __device__ __forceinline__ unsigned running_vectors(int width, const Vector *each)
{
    unsigned running = 0;
#pragma unroll
    for (int v = 0; v < WIDTH; v++) {
        running |= (v == 0 || v < width) && !*each[v].halt ? 1U << v : 0;
    }
    return running;
}

/* An unrolled loop over those. At least one must be running. */
#define FOR_RUNNING(v, running)                                                                    \
    _Pragma("unroll") for (int v = 0; (v) < WIDTH; (v)++) if (WIDTH == 1 || ((running) >> (v)&1))
