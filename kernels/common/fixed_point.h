/* Fixed-point sums of a few 64-bit limbs, for sums whose terms arrive in any order.
 *
 * A term is cut into limbs of `limb_bits` bits, and each limb is added to its own integer. The
 * bits above `limb_bits` are headroom for the number of terms, so no carry passes between limbs
 * and no order of addition can wrap. */
#pragma once

#include "kernels/common/portable.h"

/* For the terms of each precision. */
enum { SINGLE_LIMBS = 2, DOUBLE_LIMBS = 3 };

typedef struct {
    double scale; /* a power of two: units of the lowest limb in 1.0 */
    double limb;  /* 2^limb_bits */
    double limit; /* a term must be smaller than this */
} FixedPoint;

FORMULA FixedPoint fixed_point_make(int limbs, int limb_bits, int fraction_bits)
{
    FixedPoint format = {ldexp(1.0, fraction_bits), ldexp(1.0, limb_bits),
                         ldexp(1.0, limbs * limb_bits - fraction_bits)};
    return format;
}

/* The value of the sum whose limbs lie `stride` apart, lowest first. */
FORMULA double fixed_point_value(const FixedPoint *format, const int64_t *sum, int limbs,
                                 int64_t stride)
{
    double value = 0;
    for (int k = limbs - 1; k >= 0; k--) {
        value = value * format->limb + (double)sum[k * stride];
    }
    return value / format->scale;
}

/* A term that does not fit is reported as one integer, so that a maximum over threads and ranks
 * picks the largest term and, among equals, the first element. Zero means that all terms fit. */
enum { OVERFLOW_INDEX_BITS = 50, OVERFLOW_EXPONENT_BIAS = 1024 };

FORMULA int64_t overflow_make(double term, int64_t element)
{
    int64_t last = ((int64_t)1 << OVERFLOW_INDEX_BITS) - 1;
    int64_t exponent = exponent_of(term) + OVERFLOW_EXPONENT_BIAS;
    return (exponent << OVERFLOW_INDEX_BITS) + (last - element);
}

FORMULA int overflow_exponent(int64_t overflow)
{
    return (int)(overflow >> OVERFLOW_INDEX_BITS) - OVERFLOW_EXPONENT_BIAS;
}

FORMULA int64_t overflow_element(int64_t overflow)
{
    int64_t last = ((int64_t)1 << OVERFLOW_INDEX_BITS) - 1;
    return last - (overflow & last);
}
