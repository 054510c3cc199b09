/* Sums of doubles with no rounding at all, and so with no dependence on order.
 *
 * The sum is one fixed-point number that spans the whole range of a double, in 24-bit digits that
 * each have a 64-bit integer to themselves: room for 2^39 terms. Sums from several ranks are
 * combined by adding their integers. Start one zeroed. */
#pragma once

#include "kernels/math/portable.h"

enum {
    EXACT_DIGIT_BITS = 24,
    EXACT_TERM_DIGITS = 4,
    EXACT_DIGITS = 92,
    EXACT_NOT_FINITE = EXACT_DIGITS, /* the word that counts infinite and NaN terms */
    EXACT_WORDS = EXACT_DIGITS + 1
};

typedef struct {
    int64_t words[EXACT_WORDS];
} ExactSum;

/* A term is added by adding digits[k] to words[first + k] for each k below count. */
typedef struct {
    int first;
    int count;
    int64_t digits[EXACT_TERM_DIGITS];
} ExactTerm;

FORMULA ExactTerm exact_term(double value)
{
    ExactTerm term = {EXACT_NOT_FINITE, 1, {1, 0, 0, 0}};
    int field = exponent_of(value) + 1023;
    if (field == 2047) {
        return term;
    }
    const int64_t one = 1;
    int64_t bits = bits_of_double(value);
    int64_t mantissa = (bits & ((one << 52) - 1)) | (field ? one << 52 : 0);
    int position = field ? field - 1 : 0; /* of the mantissa's lowest bit, above 2^-1074 */

    term.first = position / EXACT_DIGIT_BITS;
    term.count = EXACT_TERM_DIGITS;
    int shift = position % EXACT_DIGIT_BITS;
    for (int k = 0; k < EXACT_TERM_DIGITS; k++, shift = 0) {
        int taken = EXACT_DIGIT_BITS - shift;
        int64_t digit = (mantissa & ((one << taken) - 1)) << shift;
        term.digits[k] = bits < 0 ? -digit : digit;
        mantissa >>= taken;
    }
    return term;
}

static inline void exact_sum_add(ExactSum *sum, double value)
{
    ExactTerm term = exact_term(value);
    for (int k = 0; k < term.count; k++) {
        sum->words[term.first + k] += term.digits[k];
    }
}

/* Within one unit in the last place; NaN if a term was not finite. */
double exact_sum_value(const ExactSum *sum);
