#include "kernels/math/exact_sum.h"

/* Writes the digits of `sign` times the sum, carries passed on. False if that is negative. */
static bool carry(const ExactSum *sum, int sign, int64_t digits[EXACT_DIGITS])
{
    const int64_t base = (int64_t)1 << EXACT_DIGIT_BITS;
    int64_t carried = 0;
    for (int k = 0; k < EXACT_DIGITS; k++) {
        carried += sign * sum->words[k];
        digits[k] = carried & (base - 1);
        carried = (carried - digits[k]) / base;
    }
    return carried == 0;
}

double exact_sum_value(const ExactSum *sum)
{
    if (sum->words[EXACT_NOT_FINITE]) {
        return NAN;
    }
    int64_t digits[EXACT_DIGITS];
    int sign = carry(sum, 1, digits) ? 1 : -1;
    carry(sum, sign, digits);

    int top = EXACT_DIGITS - 1;
    while (top > 3 && digits[top] == 0) {
        top--;
    }
    /* The four leading digits hold at least 73 bits. Each pair converts exactly. */
    double high = (double)(digits[top] << EXACT_DIGIT_BITS | digits[top - 1]);
    double low = (double)(digits[top - 2] << EXACT_DIGIT_BITS | digits[top - 3]);
    return sign *
           ldexp(ldexp(high, 2 * EXACT_DIGIT_BITS) + low, (top - 3) * EXACT_DIGIT_BITS - 1074);
}
