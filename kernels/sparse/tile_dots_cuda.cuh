/* Sums in the order of kernels/sparse/spmv.h. */
#pragma once

#include "kernels/common/launch.cuh"

#include "kernels/sparse/spmv.h"

static_assert(SUM_LANES == WARP && TILE_DOT_LIMIT * WARP <= TILE_THREADS, "a warp for each dot");

/* For a whole block: warp k adds up the threads' terms of dot k, and four of its lanes add one
 * digit each to the exact sum. Put a barrier between two calls. */
template <int MOST>
static __device__ __forceinline__ void tile_add(const double (&terms)[MOST], int dots,
                                                ExactSum *sums)
{
    __shared__ double shared[MOST][TILE_THREADS];
#pragma unroll
    for (int k = 0; k < MOST; k++) {
        shared[k][threadIdx.x] = terms[k];
    }
    __syncthreads();

    int dot = static_cast<int>(threadIdx.x) / WARP;
    int lane = static_cast<int>(threadIdx.x) % WARP;
    if (dot >= dots) {
        return;
    }
    double sum = 0;
#pragma unroll
    for (int first = 0; first < TILE_THREADS; first += WARP) {
        sum += shared[dot][first + lane];
    }
    ExactTerm term = exact_term(sum_over_lanes(sum));
    int64_t digit = 0;
#pragma unroll
    for (int k = 0; k < EXACT_TERM_DIGITS; k++) {
        digit = lane == k ? term.digits[k] : digit;
    }
    if (digit != 0) {
        add_atomically(&sums[dot].words[term.first + lane], digit);
    }
}
