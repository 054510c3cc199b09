/* Checks a product with a vector x of random signs (Freivalds 1977): C x against A (B x), both in
 * twice the precision of a double, and without the kernels that made C. */
#pragma once

#include "dense/blocks.h"

typedef struct {
    /* The largest over the rows of |C x - A B x| / (|A| n), where n has the norms of B's rows. It
     * is about as large as the errors of the entries, |C - exact| / (|A| |B|). */
    double error;

    /* The largest |C x - A B x| over the largest |A B x|, and at most 1. Where terms cancel, no
     * bound holds for it; but it sees a wrong product that the other takes for rounding. */
    double relative_error;

    int64_t unchecked_rows; /* where a value is not finite, or may have overflowed */
} Check;

/* On rank 0. */
double check_device_bytes(const Tiling *tiling);
double check_host_bytes(const Tiling *tiling);

/* Collective. Fails if the error shows that an entry's is above `bound`. */
Status check_product(const Blocks *blocks, double bound, Check *check);
