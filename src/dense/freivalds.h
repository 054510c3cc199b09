/* Freivalds' (1977) check of a product, with a vector x of random signs: C x against A (B x), both
 * in double-double, and without the kernels that made C. */
#pragma once

#include "dense/blocks.h"

typedef struct {
    /* The largest over the rows of |C x - A B x| / (|A| n), where n has the norms of B's rows. It
     * is about as large as the errors of the entries, |C - exact| / (|A| |B|). */
    double error;

    /* The largest |C x - A B x| over the largest |A B x|, and at most 1. Where terms cancel, no
     * bound holds for it. But it can show a wrong product whose `error` is still within the
     * worst-case bound. */
    double relative_error;

    int64_t unchecked_rows; /* where a value is not finite, or may have overflowed */
} FreivaldsResult;

/* On rank 0. */
void freivalds_count_memory(Memory *counter, const Tiling *tiling);

/* Collective. Fails if the error shows that an entry's is above `bound`. */
Status freivalds_check(const Blocks *blocks, double bound, FreivaldsResult *check);
