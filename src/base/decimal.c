/* Clinger's (1990) fast path, in long double: the digits and the power of ten are both exact there,
 * so their product or quotient is rounded once. Rounding that again, to a double, can go wrong only
 * if it lies half way between two. */
#include "base/decimal.h"

#include <float.h>
#include <stdlib.h>

enum { MOST_EXPONENT_DIGITS = 4, MOST_POWER = 27 };

static const long double POWERS[MOST_POWER + 1] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                                   1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                                   1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                                   1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

static bool take_minus(const char **text)
{
    bool is_minus = **text == '-';
    *text += is_minus || **text == '+';
    return is_minus;
}

bool decimal_parse(const char *text, double *value)
{
    bool is_negative = take_minus(&text);
    uint64_t digits = 0;
    int64_t count = decimal_take_digits(&text, &digits);
    int64_t power = 0;
    if (*text == '.') {
        text++;
        power = -decimal_take_digits(&text, &digits);
        count -= power;
    }
    if (*text == 'e' || *text == 'E') {
        text++;
        bool is_small = take_minus(&text);
        uint64_t exponent = 0;
        int64_t length = decimal_take_digits(&text, &exponent);
        if (length < 1 || length > MOST_EXPONENT_DIGITS) {
            return false;
        }
        power += is_small ? -(int64_t)exponent : (int64_t)exponent;
    }
    bool is_ieee = LDBL_MANT_DIG == 64 || LDBL_MANT_DIG == 113;
    if (!is_ieee || *text || count < 1 || count > DECIMAL_DIGITS || llabs(power) > MOST_POWER) {
        return false;
    }

    long double wide = power < 0 ? digits / POWERS[-power] : digits * POWERS[power];
    double rounded = (double)wide;
    long double mirrored = wide + (wide - rounded);
    *value = is_negative ? -rounded : rounded;
    return mirrored == rounded || mirrored != (double)mirrored;
}
