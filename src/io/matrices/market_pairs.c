#include "io/matrices/market_pairs.h"

#include <inttypes.h>
#include <stdlib.h>

Status market_pairs_add(void *context, MatrixRun run)
{
    MarketPairs *pairs = context;
    int64_t row = size_max(run.row, run.column);
    int64_t column = size_min(run.row, run.column);
    if (row == column || *run.values == 0 || row % pairs->world->size != pairs->world->rank) {
        return OK;
    }
    TRY(RESERVE(pairs->keys, pairs->capacity, pairs->count + 1));
    pairs->keys[pairs->count++] = (MarketPairKey){row, column, run.row < run.column};
    return OK;
}

static int compare_keys(const void *left, const void *right)
{
    const MarketPairKey *a = left;
    const MarketPairKey *b = right;
    int64_t difference = a->row != b->row ? a->row - b->row : a->column - b->column;
    return (difference > 0) - (difference < 0);
}

Status market_pairs_check(MarketPairs *pairs)
{
    if (pairs->count > 0) {
        qsort(pairs->keys, (size_t)pairs->count, sizeof *pairs->keys, compare_keys);
    }
    MarketPairKey first = {.row = INT64_MAX};
    for (int64_t k = pairs->count - 1; k > 0; k--) {
        const MarketPairKey *key = &pairs->keys[k];
        first = compare_keys(key, key - 1) == 0 && key->is_above != key[-1].is_above ? *key : first;
    }
    int64_t row = first.row;
    TRY(world_reduce(pairs->world, &row, 1, REDUCE_MIN));
    if (row == INT64_MAX) {
        return OK;
    }
    int64_t column = row == first.row ? first.column : INT64_MAX;
    TRY(world_reduce(pairs->world, &column, 1, REDUCE_MIN));
    return bad_input("is symmetric, but lists row %" PRId64 ", column %" PRId64
                     " on both sides of the diagonal; if it lists the whole matrix, write "
                     "'general' in its banner",
                     row + 1, column + 1);
}
