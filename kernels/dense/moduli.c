/* The constants of the Chinese remainder theorem. */
#include "kernels/dense/ozaki.h"

/* Each is the largest number that is coprime to all before it. */
static const uint32_t VALUES[MODULI_LIMIT] = {256, 255, 253, 251, 247, 241, 239, 233, 229, 227,
                                              223, 217, 211, 199, 197, 193, 191, 181, 179, 173};

/* Modulo 2^(32 PRODUCT_WORDS). */
static void multiply_words(uint32_t words[PRODUCT_WORDS], uint32_t factor)
{
    uint64_t carry = 0;
    for (int w = 0; w < PRODUCT_WORDS; w++, carry >>= 32) {
        carry += (uint64_t)words[w] * factor;
        words[w] = (uint32_t)carry;
    }
}

static void fill_powers(Modulus *modulus)
{
    uint32_t value = modulus->value;
    uint32_t power = 1;
    uint32_t last = 0;
    for (int byte = 0; byte < 4 * INTEGER_WORDS; byte++, power = power * 256 % value) {
        modulus->powers[byte / 4] |= power << (8 * (byte % 4));
        last = power;
    }
    modulus->offset = 128 * (value - last) % value;
}

static void fill_weight(Modulus *modulus, int count)
{
    uint32_t value = modulus->value;
    uint32_t residue = 1;
    modulus->weight[0] = 1;
    for (int t = 0; t < count; t++) {
        if (VALUES[t] != value) {
            multiply_words(modulus->weight, VALUES[t]);
            residue = residue * VALUES[t] % value;
        }
    }
    uint32_t inverse = 1;
    while (inverse * residue % value != 1) {
        inverse++;
    }
    multiply_words(modulus->weight, inverse);
    modulus->fraction = ((inverse << FRACTION_BITS) + value / 2) / value;
}

Moduli moduli_make(int count)
{
    Moduli moduli = {.count = count};
    memset(moduli.negated_product, 0xff, sizeof moduli.negated_product);
    for (int t = 0; t < count; t++) {
        Modulus *modulus = &moduli.of[t];
        modulus->value = VALUES[t];
        modulus->negated = 0 - VALUES[t];
        modulus->inverse = 1 / (float)VALUES[t];
        modulus->reciprocal = UINT32_MAX / VALUES[t] + 1;
        modulus->lift = (DEPTH_LIMIT * 128 * 128 / VALUES[t] + 1) * VALUES[t];
        fill_powers(modulus);
        fill_weight(modulus, count);
        multiply_words(moduli.negated_product, VALUES[t]);
    }
    return moduli;
}

double moduli_product(int count)
{
    double product = 1;
    for (int t = 0; t < count; t++) {
        product *= VALUES[t];
    }
    return product;
}
