#include "kernels/sparse/tile_dots_cpu.h"

#include <string.h>

/* Leaves the terms zero. The threads past `width` have no row. */
static double take_total(double *terms, int width)
{
    double lanes[SUM_LANES] = {0};
    for (int first = 0; first < width; first += SUM_LANES) {
#pragma GCC unroll 32
        for (int lane = 0; lane < SUM_LANES; lane++) {
            lanes[lane] += terms[first + lane];
        }
    }
    memset(terms, 0, (size_t)width * sizeof *terms);
    return sum_over_lanes(lanes);
}

void tiles_run(TileLoop loop, int threads)
{
    int width = (int)size_min(loop.tile_rows, TILE_THREADS);
#pragma omp parallel num_threads(threads)
    {
        TileTerms terms[TILE_DOT_LIMIT] = {0};
        ExactSum sums[TILE_DOT_LIMIT] = {0};
#pragma omp for schedule(dynamic, 1 + loop.count / (16 * threads)) nowait
        for (int64_t index = 0; index < loop.count; index++) {
            bool counts = loop.work(loop.arguments, index, terms);
            for (int k = 0; k < loop.dots; k++) {
                double total = take_total(terms[k], width);
                exact_sum_add(&sums[k], counts ? total : 0);
            }
        }
#pragma omp critical(tiles)
        for (int k = 0; k < loop.dots; k++) {
            for (int word = 0; word < EXACT_WORDS; word++) {
                loop.sums[k].words[word] += sums[k].words[word];
            }
        }
    }
}
