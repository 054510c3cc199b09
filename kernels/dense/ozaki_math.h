/* The arithmetic of the emulated product, for one entry. See kernels/dense/ozaki.h. */
#pragma once

#include "kernels/common/real.h"
#include "kernels/dense/matrix_math.h"
#include "kernels/dense/ozaki.h"

/* The four bytes of `a` times those of `b`, added to `sum`. */
FORMULA uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t sum)
{
#ifdef __CUDA_ARCH__
    return __dp4a(a, b, sum);
#else
    for (int shift = 0; shift < 32; shift += 8) {
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    }
    return sum;
#endif
}

FORMULA uint32_t multiply_high(uint32_t a, uint32_t b)
{
#ifdef __CUDA_ARCH__
    return __umulhi(a, b);
#else
    return (uint32_t)((uint64_t)a * b >> 32);
#endif
}

/* `bits` is not zero. */
FORMULA int leading_zeros(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __clzll((long long)bits);
#else
    return __builtin_clzll(bits);
#endif
}

/* A double's size is mantissa 2^unit. */
typedef struct {
    uint64_t mantissa;
    int unit;
} Magnitude;

FORMULA Magnitude magnitude_of(double value)
{
    const uint64_t hidden = (uint64_t)1 << 52;
    bool normal = exponent_of(value) > -1023;
    Magnitude magnitude = {((uint64_t)bits_of_double(value) & (hidden - 1)) | (normal ? hidden : 0),
                           normal ? exponent_of(value) - 52 : -1074};
    return magnitude;
}

FORMULA void statistics_combine(int64_t *total, int64_t part, int field, bool is_first_pass)
{
    bool raises = is_first_pass && field < STATISTICS_MAXIMA;
    *total = !raises ? *total + part : part > *total ? part : *total;
}

FORMULA void statistics_entry(int64_t fields[STATISTICS_FIELDS], double value, bool is_first_pass,
                              Quantizer quantizer)
{
    Magnitude magnitude = magnitude_of(value);
    if (magnitude.mantissa == 0) {
        return;
    }
    int zeros = leading_zeros(magnitude.mantissa);
    int exponent = magnitude.unit + 63 - zeros;
    if (is_first_pass) {
        uint64_t lowest_bit = magnitude.mantissa & (0 - magnitude.mantissa);
        int bottom = magnitude.unit + 63 - leading_zeros(lowest_bit);
        statistics_combine(&fields[STATISTICS_TOP], STATISTICS_BIAS + exponent, STATISTICS_TOP,
                           true);
        statistics_combine(&fields[STATISTICS_BOTTOM], STATISTICS_BIAS - bottom, STATISTICS_BOTTOM,
                           true);
        fields[STATISTICS_COUNT]++;
        fields[STATISTICS_EXPONENTS] += STATISTICS_BIAS + exponent;
        return;
    }
    uint32_t head = (uint32_t)(magnitude.mantissa << zeros >> (63 - SIZE_BITS));
    int down = quantizer.top - exponent;
    uint32_t size = (down < 32 ? head >> down : 0) + 1;
    down = quantizer.middle - exponent + SIZE_BITS - CLIPPED_BITS;
    uint32_t clipped = down < 0 ? quantizer.clip : down < 32 ? head >> down : 0;
    clipped = clipped < quantizer.clip ? clipped : quantizer.clip;
    fields[STATISTICS_SIZES] += size;
    fields[STATISTICS_SQUARES] += (int64_t)((uint64_t)size * size);
    fields[STATISTICS_CLIPPED] += clipped;
    fields[STATISTICS_CLIPPED_SQUARES] += clipped * clipped;
}

/* 2^95 more than an integer, so that it has no sign. */
typedef struct {
    uint32_t words[INTEGER_WORDS];
} Integer;

/* Stochastic rounding of value 2^exponent to an integer, by 16 random bits. Rounded to nearest,
 * equal entries would all have the same error, and those would add up. */
FORMULA Integer integer_of(double value, int exponent, uint16_t random_bits)
{
    Magnitude magnitude = magnitude_of(value);
    int shift = magnitude.unit + exponent;
    uint64_t mantissa = magnitude.mantissa >> (shift < -126 ? 63 : shift < -63 ? -63 - shift : 0);
    shift = shift < -63 ? -63 : shift > INTEGER_BITS ? INTEGER_BITS : shift;
    int down = shift < 0 ? -shift : 0;
    uint64_t rounded = (mantissa + ((uint64_t)random_bits << 47 >> (63 - down))) >> down;
    __uint128_t size = (__uint128_t)rounded << (shift < 0 ? 0 : shift);
    __uint128_t biased = ((__uint128_t)1 << 95) + (bits_of_double(value) < 0 ? 0 - size : size);
    Integer integer = {{(uint32_t)biased, (uint32_t)(biased >> 32), (uint32_t)(biased >> 64)}};
    return integer;
}

/* The sum over the modulus, rounded to nearest, for a sum below 2^20. A GPU reads the integer's
 * bits as a subnormal float, which it multiplies at full speed and rounds to a whole number of the
 * same units. */
FORMULA uint32_t nearest_quotient(uint32_t sum, const Modulus *modulus)
{
#ifdef __CUDA_ARCH__
    return __float_as_uint(__uint_as_float(sum) * modulus->inverse);
#else
    return multiply_high(sum + modulus->value / 2, modulus->reciprocal);
#endif
}

/* The lowest byte of each, the first of them lowest. */
FORMULA uint32_t pack_bytes(const uint32_t words[4])
{
#ifdef __CUDA_ARCH__
    return __byte_perm(__byte_perm(words[0], words[1], 0x40), __byte_perm(words[2], words[3], 0x40),
                       0x5410);
#else
    return (words[0] & 0xff) | (words[1] & 0xff) << 8 | (words[2] & 0xff) << 16 | words[3] << 24;
#endif
}

/* The residues of four integers that are nearest to zero, as signed bytes. */
FORMULA uint32_t residues_of(const Integer integers[4], const Modulus *modulus)
{
    uint32_t residues[4];
    UNROLLED
    for (int q = 0; q < 4; q++) {
        uint32_t sum = modulus->offset;
        UNROLLED
        for (int w = 0; w < INTEGER_WORDS; w++) {
            sum = dot_bytes(integers[q].words[w], modulus->powers[w], sum);
        }
        residues[q] = sum + modulus->negated * nearest_quotient(sum, modulus);
    }
    return pack_bytes(residues);
}

/* Writes four entries of a vector, from `at` on, in every plane. */
FORMULA void split_store(const Split *split, int64_t vector, int64_t at, const double values[4])
{
    int exponent = split->exponents[cyclic_column(split->exponent_columns, vector)];
    uint64_t random_bits =
        scramble(split->by_columns, (uint64_t)(split->first + split->span.first + at));
    Integer integers[4];
    UNROLLED
    for (int q = 0; q < 4; q++) {
        integers[q] = integer_of(values[q], exponent, (uint16_t)(random_bits >> (16 * q)));
    }
    int8_t *target = split->target.data + vector * split->target.depth + split->span.first + at;
    int64_t plane = residues_plane_bytes(split->target);
    UNROLLED
    for (int t = 0; t < MODULI_LIMIT; t++) {
        if (t == split->moduli.count) {
            break;
        }
        *(uint32_t *)target = residues_of(integers, &split->moduli.of[t]);
        target += plane;
    }
}

/* The Real nearest to an integer in two's complement, times 2^exponent. */
FORMULA Real real_of_words(uint32_t words[PRODUCT_WORDS], int count, int exponent)
{
    bool negative = words[count - 1] >> 31;
    uint64_t carry = negative;
    UNROLLED
    for (int w = 0; w < count; w++, carry >>= 32) {
        carry += negative ? ~words[w] : words[w];
        words[w] = (uint32_t)carry;
    }

    /* The leading 64 bits. Any bit below them only breaks a tie. */
    uint64_t head = 0;
    uint32_t next = 0;
    uint32_t rest = 0;
    int dropped = 0;
    UNROLLED
    for (int w = count - 1; w >= 0; w--) {
        if (head >> 32 == 0) {
            head = head << 32 | words[w];
        } else {
            next = dropped ? next : words[w];
            rest |= dropped ? words[w] : 0;
            dropped += 32;
        }
    }
    if (dropped) {
        int zeros = leading_zeros(head);
        head = head << zeros | (uint64_t)next << zeros >> 32 | ((rest | next << zeros) != 0);
        exponent += dropped - zeros;
    }

    /* Two factors span more than a double's range, and only the second can round. */
    exponent = exponent < -2000 ? -2000 : exponent > 2000 ? 2000 : exponent;
    double size = (Real)head * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    return (Real)(negative ? -size : size);
}

FORMULA int reconstruct_words(const Reconstruction *reconstruction)
{
    return (reconstruction->moduli.count + MODULI_IN_A_WORD - 1) / MODULI_IN_A_WORD;
}

/* By the CRT, the product is the weighted sum of its residues, less the nearest multiple of the
 * moduli's product. The fractions find that multiple to within 0.006, so the scales must leave that
 * margin. */
FORMULA void reconstruct_entry(const Reconstruction *reconstruction, int word_count, int64_t row,
                               int64_t index)
{
    const Moduli *moduli = &reconstruction->moduli;
    const int32_t *sums = reconstruction->sums + row * reconstruction->plane_columns + index;
    int64_t plane = reconstruction->plane_rows * reconstruction->plane_columns;
    uint32_t loaded[MODULI_LIMIT];
    UNROLLED
    for (int t = 0; t < MODULI_IN_A_WORD * word_count; t++) {
        loaded[t] = t < moduli->count ? (uint32_t)sums[t * plane] : 0;
    }

    /* A modulus that is not in use is all zeros, and adds nothing. */
    uint64_t columns[PRODUCT_WORDS] = {0};
    uint32_t multiple = 1 << (FRACTION_BITS - 1);
    UNROLLED
    for (int t = 0; t < MODULI_IN_A_WORD * word_count; t++) {
        const Modulus *modulus = &moduli->of[t];
        uint32_t sum = loaded[t] + modulus->lift;
        uint32_t residue = sum + modulus->negated * multiply_high(sum, modulus->reciprocal - 1);
        multiple += residue * modulus->fraction;
        UNROLLED
        for (int w = 0; w < word_count; w++) {
            columns[w] += (uint64_t)residue * modulus->weight[w];
        }
    }
    uint32_t words[PRODUCT_WORDS] = {0};
    uint64_t carry = 0;
    UNROLLED
    for (int w = 0; w < word_count; w++, carry >>= 32) {
        carry += columns[w] + (uint64_t)(multiple >> FRACTION_BITS) * moduli->negated_product[w];
        words[w] = (uint32_t)carry;
    }

    int64_t column = cyclic_column(reconstruction->cyclic, index);
    Real *entry =
        (Real *)reconstruction->target.data + row * reconstruction->target.stride + column;
    Real term = real_of_words(words, word_count,
                              -reconstruction->row_exponents[row] -
                                  reconstruction->column_exponents[column]);
    *entry = reconstruction->adds ? *entry + term : term;
}
