/* Sums of doubles with no rounding at all, and so with no dependence on order.
 *
 * The sum is one fixed-point number that spans the whole range of a double, in 24-bit digits that
 * each have a 64-bit integer to themselves: room for 2^39 terms. Sums from several ranks are
 * combined by adding their integers. Start one zeroed. */
#pragma once

#include "kernels/common/atomic.h"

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

static inline void exact_sum_merge(ExactSum *sum, const ExactSum *part)
{
    for (int k = 0; k < EXACT_WORDS; k++) {
        sum->words[k] += part->words[k];
    }
}

FORMULA void exact_sum_add_atomically(ExactSum *sum, double value)
{
    ExactTerm term = exact_term(value);
    for (int k = 0; k < term.count; k++) {
        if (term.digits[k]) {
            add_atomically(&sum->words[term.first + k], term.digits[k]);
        }
    }
}

/* Within one unit in the last place; NaN if a term was not finite. */
FORMULA double exact_sum_value(const ExactSum *sum)
{
    if (sum->words[EXACT_NOT_FINITE]) {
        return NAN;
    }
    int low = EXACT_DIGITS;
    int high = -1;
    UNROLLED
    for (int k = 0; k < EXACT_DIGITS; k++) {
        low = sum->words[k] && k < low ? k : low;
        high = sum->words[k] ? k : high;
    }
    int64_t carried = 0;
    for (int k = low; k <= high; k++) {
        carried = (carried + sum->words[k]) >> EXACT_DIGIT_BITS;
    }
    int sign = carried < 0 ? -1 : 1;

    /* The last four digits, in two pairs that each convert exactly. With a leading one that is not
     * zero they hold at least 73 bits. */
    const int64_t mask = ((int64_t)1 << EXACT_DIGIT_BITS) - 1;
    int64_t upper = 0;
    int64_t lower = 0;
    double leading = 0;
    int top = 0;
    carried = 0;
    for (int k = low; k <= high || carried; k++, carried >>= EXACT_DIGIT_BITS) {
        carried += k <= high ? sign * sum->words[k] : 0;
        lower = (upper & mask) << EXACT_DIGIT_BITS | lower >> EXACT_DIGIT_BITS;
        upper = (carried & mask) << EXACT_DIGIT_BITS | upper >> EXACT_DIGIT_BITS;
        if (carried & mask) {
            leading = (double)upper * power_of_two(2 * EXACT_DIGIT_BITS) + (double)lower;
            top = k;
        }
    }
    return sign * ldexp(leading, (top - 3) * EXACT_DIGIT_BITS - 1074);
}
