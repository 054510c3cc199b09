/* Formulas on a matrix's entries: random ones, their hash, and sums in twice the precision. */
#pragma once

#include "kernels/common/random.h"
#include "kernels/dense/matrix.h"

/* A single-precision entry is hashed as the double that it equals. */
FORMULA uint64_t entry_hash(int64_t row, int64_t column, double value)
{
    return scramble((uint64_t)bits_of_double(value), scramble((uint64_t)row, (uint64_t)column));
}

/* Knuth's sum without error. The size is left alone. */
FORMULA void fold_add(Fold *fold, double high, double low)
{
    double sum = fold->high + high;
    double taken = sum - fold->high;
    fold->low += ((fold->high - (sum - taken)) + (high - taken)) + low;
    fold->high = sum;
}

/* `unit` is one over the row's largest entry, or near that: it keeps the squares in range. */
FORMULA void fold_entry(Fold *fold, double value, Fold weight, bool norms, double unit)
{
    double product = value * weight.high;
    fold_add(fold, product, fma(value, weight.high, -product) + value * weight.low);
    fold->size += norms ? (value * unit) * (value * unit) : fabs(value) * weight.size;
}

FORMULA double fold_unit(double largest)
{
    int exponent = exponent_of(largest);
    return power_of_two(exponent > 1000 ? -1000 : -exponent);
}
