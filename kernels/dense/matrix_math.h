/* Double-double arithmetic, for the matrix-vector products of Freivalds' check. */
#pragma once

#include "kernels/common/entry_math.h"
#include "kernels/dense/matrix.h"

/* Adds high + low by Knuth's TwoSum. The size is left alone. */
FORMULA void double_double_add(DoubleDouble *total, double high, double low)
{
    double sum = total->high + high;
    double taken = sum - total->high;
    total->low += ((total->high - (sum - taken)) + (high - taken)) + low;
    total->high = sum;
}

/* Adds value times element; a fused multiply-add recovers the product's rounding error. `unit` is
 * the row's unit_scale. */
FORMULA void add_product(DoubleDouble *total, double value, DoubleDouble element, bool norms,
                         double unit)
{
    double product = value * element.high;
    double_double_add(total, product, fma(value, element.high, -product) + value * element.low);
    total->size += norms ? (value * unit) * (value * unit) : fabs(value) * element.size;
}
