#include "io/matrices/market_pairs.h"

#include <inttypes.h>
#include <stdlib.h>

/* A key is the place below the diagonal, and then a bit for the side that it was listed on. */
Status market_pairs_add(void *context, MatrixRun run)
{
    MarketPairs *pairs = context;
    int64_t row = size_max(run.row, run.column);
    int64_t column = size_min(run.row, run.column);
    if (row == column || *run.values == 0 || row % pairs->world->size != pairs->world->rank) {
        return OK;
    }
    TRY(RESERVE(pairs->keys, pairs->capacity, pairs->count + 1));
    pairs->keys[pairs->count++] = 2 * (row * MATRIX_SIDE_LIMIT + column) + (run.row < run.column);
    return OK;
}

static int compare_keys(const void *left, const void *right)
{
    int64_t difference = *(const int64_t *)left - *(const int64_t *)right;
    return (difference > 0) - (difference < 0);
}

Status market_pairs_check(MarketPairs *pairs)
{
    if (pairs->count > 0) {
        qsort(pairs->keys, (size_t)pairs->count, sizeof *pairs->keys, compare_keys);
    }
    int64_t place = INT64_MAX;
    for (int64_t k = pairs->count - 1; k > 0; k--) {
        place = (pairs->keys[k] ^ pairs->keys[k - 1]) == 1 ? pairs->keys[k] / 2 : place;
    }
    TRY(world_reduce(pairs->world, &place, 1, REDUCE_MIN));
    if (place == INT64_MAX) {
        return OK;
    }
    return bad_input("is symmetric, but lists row %" PRId64 ", column %" PRId64
                     " on both sides of the diagonal; if it lists the whole matrix, write "
                     "'general' in its banner",
                     place / MATRIX_SIDE_LIMIT + 1, place % MATRIX_SIDE_LIMIT + 1);
}
