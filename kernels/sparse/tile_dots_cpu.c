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

static void add_tile(const TileLoop *loop, int64_t index, TileTerms *terms, ExactSum *sums)
{
    int width = (int)size_min(loop->tile_rows, TILE_THREADS);
    bool counts = loop->work(loop->arguments, index, terms);
    for (int k = 0; k < loop->dots; k++) {
        double total = take_total(terms[k], width);
        exact_sum_add(&sums[k], counts ? total : 0);
    }
}

void tiles_run(const TileLoop *loops, int count, int threads)
{
    int64_t tiles = count > 0 ? loops->count : 0;
#pragma omp parallel num_threads(threads)
    {
        TileTerms terms[TILE_DOT_LIMIT] = {0};
        ExactSum sums[BUNDLE_LIMIT][TILE_DOT_LIMIT];
        memset(sums, 0, (size_t)count * sizeof *sums);
#pragma omp for schedule(dynamic, 1 + tiles / (16 * threads)) nowait
        for (int64_t index = 0; index < tiles; index++) {
            for (int l = 0; l < count; l++) {
                add_tile(&loops[l], index, terms, sums[l]);
            }
        }
#pragma omp critical(tiles)
        for (int l = 0; l < count; l++) {
            for (int k = 0; k < loops[l].dots; k++) {
                for (int word = 0; word < EXACT_WORDS; word++) {
                    loops[l].sums[k].words[word] += sums[l][k].words[word];
                }
            }
        }
    }
}
