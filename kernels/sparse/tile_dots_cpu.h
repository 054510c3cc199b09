/* Work on tiles that ends in dot products, added in the order of kernels/sparse/spmv.h. */
#pragma once

#include "kernels/common/cpu.h"
#include "kernels/sparse/spmv.h"

typedef double TileTerms[TILE_THREADS];

/* Adds each row's term of dot k to terms[k][row % TILE_THREADS]. Returns false if the terms are to
 * be discarded. */
typedef bool TileWork(const void *arguments, int64_t index, TileTerms *terms);

typedef struct {
    TileWork *work;
    const void *arguments;
    int64_t count;
    int64_t tile_rows;
    int dots; /* at most TILE_DOT_LIMIT; two are always there to be written */
    ExactSum *sums;
} TileLoop;

/* Up to BUNDLE_LIMIT loops over the same tiles. All take a tile in turn, while it is in the cache.
 */
void tiles_run(const TileLoop *loops, int count, int threads);

/* It overwrites the lanes. */
static inline double sum_over_lanes(double lanes[SUM_LANES])
{
#pragma GCC unroll 5
    for (int half = SUM_LANES / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; lane++) {
            lanes[lane] += lanes[lane + half];
        }
    }
    return lanes[0];
}
