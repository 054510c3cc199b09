/* Formulas on the entries of a matrix, dense or sparse. */
#pragma once

#include "kernels/common/random.h"

/* A single-precision entry is hashed as the double that it equals. */
FORMULA uint64_t entry_hash(int64_t row, int64_t column, double value)
{
    return scramble((uint64_t)bits_of_double(value), scramble((uint64_t)row, (uint64_t)column));
}

/* The power of two that brings `largest` near 1, so that sums of squares stay in range. */
FORMULA double unit_scale(double largest)
{
    int exponent = exponent_of(largest);
    return power_of_two(exponent > 1000 ? -1000 : -exponent);
}
