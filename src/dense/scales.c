/* A line's reach is the norm of its integers. By Cauchy and Schwarz, the moduli hold every product
 * if the two matrices' largest reaches multiply to less than half of their own product.
 *
 * Only operations that IEEE 754 rounds exactly are used, so every host decides alike. */
#include "dense/scales.h"

/* The rest is room for rounding to integers, and for rebuild_entry. */
static const double USABLE_SHARE = 0.5 * (1 - 0x1p-5);

/* A line whose last bit is at most this far below the last of its mean is kept whole. The bound is
 * tight for such lines, so their errors would be above the usual. */
enum { NARROW_BITS = 4 };

/* A quarter of the native bound, whose panels are an eighth of the depth. Native errors grow more
 * slowly than that bound, as the root of the depth, and in a deep product so does this. */
double scales_tolerance(Precision precision, int64_t depth)
{
    double roundings = fmax(1, fmin((double)depth / 32, sqrt((double)depth)));
    return fmin(roundings * precision_roundoff(precision), 0x1p-10);
}

/* The worst over a matrix's lines. */
typedef struct {
    double variation;
    double excess;
} Spread;

static Status find_spreads(const Surveyor surveyors[2], Spread spreads[2])
{
    for (int side = 0; side < 2; side++) {
        Spread worst = {0, 1};
        for (int64_t i = 0; i < surveyors[side].count; i++) {
            const Line *line = &surveyors[side].lines[i];
            worst.variation = fmax(worst.variation, line->variation);
            worst.excess = fmax(worst.excess, line->excess);
        }
        spreads[side] = worst;
    }
    return world_max_real(surveyors->blocks->runtime->world, (double *)spreads, 4);
}

/* The least with which this line's rounding takes at most half of the tolerance, whichever line of
 * the other matrix it meets. */
static int least_exponent(const Line *line, Spread other, const Blocks *blocks)
{
    double tolerance = scales_tolerance(blocks->precision, blocks->tiling.size.depth);
    double step =
        tolerance / 2 * line->mean * (1 - line->variation * other.variation) / other.excess;
    if (!(step > 0)) {
        return -line->bottom;
    }
    int last_bit = ilogb(line->mean * precision_roundoff(blocks->precision)) + line->mean_unit;
    return line->bottom >= last_bit - NARROW_BITS ? -line->bottom : -ilogb(step) - line->mean_unit;
}

static double reach_of(const Line *line, int exponent)
{
    return line->is_zero ? 0 : ldexp(line->norm, line->norm_unit + exponent);
}

static Status find_reaches(const Surveyor surveyors[2], double reach[2])
{
    const Blocks *blocks = surveyors->blocks;
    Spread spreads[2];
    TRY(find_spreads(surveyors, spreads));
    for (int side = 0; side < 2; side++) {
        reach[side] = 1;
        for (int64_t i = 0; i < surveyors[side].count; i++) {
            const Line *line = &surveyors[side].lines[i];
            int least = (int)size_min(-line->bottom, least_exponent(line, spreads[!side], blocks));
            reach[side] = fmax(reach[side], reach_of(line, least));
        }
    }
    return world_max_real(blocks->runtime->world, reach, 2);
}

/* 0 if there are too few. */
static int moduli_for(const double reach[2])
{
    bool fits = fmax(reach[0], reach[1]) <= ldexp(1, INTEGER_BITS);
    for (int count = 1; fits && count <= MODULI_LIMIT; count++) {
        if (reach[0] * reach[1] * (1 + 0x1p-40) <= USABLE_SHARE * moduli_product(count)) {
            return count;
        }
    }
    return 0;
}

/* Gives each line the largest exponent that keeps its reach within `limit`. Returns the largest. */
static double fill_exponents(const Surveyor *surveyor, double limit, int32_t *exponents)
{
    limit = fmin(limit, ldexp(1, INTEGER_BITS));
    double largest = 1;
    for (int64_t i = 0; i < surveyor->count; i++) {
        const Line *line = &surveyor->lines[i];
        exponents[i] = line->is_zero ? 0 : ilogb(limit / line->norm) - line->norm_unit;
        largest = fmax(largest, reach_of(line, exponents[i]));
    }
    return largest;
}

Status scales_choose(const Surveyor surveyors[2], int *moduli, int32_t *const exponents[2])
{
    double reach[2];
    TRY(find_reaches(surveyors, reach));
    *moduli = moduli_for(reach);
    if (*moduli == 0) {
        return OK;
    }

    /* A takes half of the bits to spare, and B all that A's powers of two leave. */
    double room = USABLE_SHARE * moduli_product(*moduli);
    double limit = reach[0] * sqrt(room / (reach[0] * reach[1]));
    double taken = fill_exponents(&surveyors[0], limit, exponents[0]);
    TRY(world_max_real(surveyors->blocks->runtime->world, &taken, 1));
    fill_exponents(&surveyors[1], room / taken, exponents[1]);
    return OK;
}
