#include "io/matrices/number_type.h"

#include "io/matrices/matrix_file.h"

#include <endian.h>

static int unused_bits(NumberType type)
{
    return 64 - 8 * type.width;
}

/* A stored number, in the highest bits. Eight bytes can be read there, whatever the width. */
static uint64_t leading_bits(NumberType type, const void *numbers, int64_t index)
{
    uint64_t bits;
    memcpy(&bits, (const char *)numbers + index * type.width, sizeof bits);
    return type.big_endian ? be64toh(bits) : le64toh(bits) << unused_bits(type);
}

static double decode_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double decode(NumberType type, uint64_t leading)
{
    uint64_t bits = leading >> unused_bits(type);
    if (type.kind != 'f') {
        return type.kind == 'i' ? (double)((int64_t)leading >> unused_bits(type)) : (double)bits;
    }
    if (type.width != 4) {
        return type.width == 8 ? double_of_bits((int64_t)bits) : decode_half(bits);
    }
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}

/* Going backwards, a result overwrites only numbers that have been converted. */
void numbers_to_reals(NumberType type, double *numbers, int64_t count)
{
    for (int64_t i = count - 1; i >= 0; i--) {
        numbers[i] = decode(type, leading_bits(type, numbers, i));
    }
}

void numbers_to_integers(NumberType type, int64_t *numbers, int64_t count)
{
    for (int64_t i = count - 1; i >= 0; i--) {
        uint64_t leading = leading_bits(type, numbers, i);
        uint64_t bits = leading >> unused_bits(type);
        numbers[i] = type.kind == 'i'   ? (int64_t)leading >> unused_bits(type)
                     : bits > INT64_MAX ? INT64_MAX
                                        : (int64_t)bits;
    }
}
