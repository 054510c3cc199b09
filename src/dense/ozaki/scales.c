/* A vector's integer norm is its Euclidean norm after scaling. By the Cauchy-Schwarz inequality,
 * the moduli determine every entry of the product if A's and B's largest integer norms multiply to
 * less than half of the moduli's product.
 *
 * Only operations that IEEE 754 rounds exactly are used, so every host decides alike. */
#include "dense/ozaki/scales.h"

/* The fraction of the moduli's product that may be used. The margin below a half is for the
 * rounding to integers, and for reconstruct_entry. */
static const double USABLE_SHARE = 0.5 * (1 - 0x1p-5);

/* A vector is kept exactly if its lowest set bit is at most this many places below the last place
 * of its mean. For such vectors the bound is tight, so rounding them would give larger errors than
 * usual. */
enum { NARROW_BITS = 4 };

/* A quarter of the native product's bound, whose panels are an eighth of the depth. Native errors
 * really grow only as the root of the depth, so for a deep product this does too. */
double scales_tolerance(Precision precision, int64_t depth)
{
    double roundings = fmax(1, fmin((double)depth / 32, sqrt((double)depth)));
    return fmin(roundings * precision_roundoff(precision), 0x1p-10);
}

/* The largest over a factor's vectors. */
typedef struct {
    double variation;
    double excess;
} Spread;

static Status find_spreads(const FactorStatistics factors[2], Spread spreads[2])
{
    for (int side = 0; side < 2; side++) {
        Spread worst = {0, 1};
        for (int64_t i = 0; i < factors[side].count; i++) {
            const VectorSizes *vector = &factors[side].vectors[i];
            worst.variation = fmax(worst.variation, vector->variation);
            worst.excess = fmax(worst.excess, vector->excess);
        }
        spreads[side] = worst;
    }
    return world_max_real(factors->blocks->runtime->world, (double *)spreads, 4);
}

/* The least exponent with which this vector's rounding takes at most half of the tolerance, against
 * any vector of the other factor. */
static int least_exponent(const VectorSizes *vector, Spread other, const Blocks *blocks)
{
    double tolerance = scales_tolerance(blocks->precision, blocks->tiling.size.depth);
    double step =
        tolerance / 2 * vector->mean * (1 - vector->variation * other.variation) / other.excess;
    if (!(step > 0)) {
        return -vector->bottom;
    }
    int last_bit = ilogb(vector->mean * precision_roundoff(blocks->precision)) + vector->mean_unit;
    return vector->bottom >= last_bit - NARROW_BITS ? -vector->bottom
                                                    : -ilogb(step) - vector->mean_unit;
}

static double integer_norm(const VectorSizes *vector, int exponent)
{
    return vector->is_zero ? 0 : ldexp(vector->norm, vector->norm_unit + exponent);
}

static Status find_integer_norms(const FactorStatistics factors[2], double norms[2])
{
    const Blocks *blocks = factors->blocks;
    Spread spreads[2];
    TRY(find_spreads(factors, spreads));
    for (int side = 0; side < 2; side++) {
        norms[side] = 1;
        for (int64_t i = 0; i < factors[side].count; i++) {
            const VectorSizes *vector = &factors[side].vectors[i];
            int least =
                (int)size_min(-vector->bottom, least_exponent(vector, spreads[!side], blocks));
            norms[side] = fmax(norms[side], integer_norm(vector, least));
        }
    }
    return world_max_real(blocks->runtime->world, norms, 2);
}

/* 0 if there are too few. */
static int moduli_for(const double norms[2])
{
    bool fits = fmax(norms[0], norms[1]) <= ldexp(1, INTEGER_BITS);
    for (int count = 1; fits && count <= MODULI_LIMIT; count++) {
        if (norms[0] * norms[1] * (1 + 0x1p-40) <= USABLE_SHARE * moduli_product(count)) {
            return count;
        }
    }
    return 0;
}

/* Gives each vector the largest exponent that keeps its integer norm within `limit`. Returns the
 * largest of those norms. */
static double fill_exponents(const FactorStatistics *factor, double limit, int32_t *exponents)
{
    limit = fmin(limit, ldexp(1, INTEGER_BITS));
    double largest = 1;
    for (int64_t i = 0; i < factor->count; i++) {
        const VectorSizes *vector = &factor->vectors[i];
        exponents[i] = vector->is_zero ? 0 : ilogb(limit / vector->norm) - vector->norm_unit;
        largest = fmax(largest, integer_norm(vector, exponents[i]));
    }
    return largest;
}

Status scales_choose(const FactorStatistics factors[2], int *moduli, int32_t *const exponents[2])
{
    double norms[2];
    TRY(find_integer_norms(factors, norms));
    *moduli = moduli_for(norms);
    if (*moduli == 0) {
        return OK;
    }

    /* A takes half of the spare bits. B takes the rest, with what A loses by scaling in powers of
     * two. */
    double room = USABLE_SHARE * moduli_product(*moduli);
    double limit = norms[0] * sqrt(room / (norms[0] * norms[1]));
    double taken = fill_exponents(&factors[0], limit, exponents[0]);
    TRY(world_max_real(factors->blocks->runtime->world, &taken, 1));
    fill_exponents(&factors[1], room / taken, exponents[1]);
    return OK;
}
