/* Finds an entry that a symmetric Matrix Market file lists on both sides of the diagonal. Such a
 * file may mean the sum of the two, or may be the whole matrix under the wrong banner. */
#pragma once

#include "io/matrices/matrix_file.h"

typedef struct {
    int64_t row; /* of the place below the diagonal */
    int64_t column;
    bool is_above; /* where it was listed */
} MarketPairKey;

/* Start with the world alone, and free the keys afterwards. */
typedef struct {
    World *world;
    MarketPairKey *keys;
    int64_t count;
    int64_t capacity;
} MarketPairs;

/* Visits a run of one entry. Every rank must see all entries, and keeps a share of them. */
Status market_pairs_add(void *context, MatrixRun run);

/* Collective. Refuses the first such entry. */
Status market_pairs_check(MarketPairs *pairs);
