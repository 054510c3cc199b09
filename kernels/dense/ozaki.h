/* Kernels of the emulated product, the Ozaki scheme II (Ozaki, Uchino and Imamura 2025).
 *
 * A line is a row of A or a column of B. Each is scaled by a power of two and rounded to integers.
 * Their residues modulo coprime moduli fit in bytes, which multiply exactly, and the Chinese
 * remainder theorem gives back the product of the integers. All of it is integer arithmetic, so
 * every back end gives the same bits. */
#pragma once

#include "kernels/dense/matrix.h"

enum {
    MODULI_LIMIT = 20,
    MODULI_IN_A_WORD = 4,
    PRODUCT_WORDS = MODULI_LIMIT / MODULI_IN_A_WORD, /* of 32 bits, in the moduli's product */
    INTEGER_WORDS = 3,
    INTEGER_BITS = 94,     /* no scaled entry may be larger than 2^INTEGER_BITS */
    DEPTH_LIMIT = 1 << 14, /* terms in a sum of bytes' products, which is then at most 2^28 */
    FRACTION_BITS = 19,
    RESIDUE_DEPTH_UNIT = 128,
    RESIDUE_LINE_UNIT = 16,
};

typedef struct {
    uint32_t value;
    uint32_t negated;
    float inverse;
    uint32_t reciprocal; /* 2^32 / value, rounded up */

    uint32_t powers[INTEGER_WORDS]; /* the residues of 256^0 to 256^11, a byte each */
    uint32_t offset;                /* the residue of -2^95 */

    uint32_t lift;                  /* a multiple that makes any sum positive */
    uint32_t weight[PRODUCT_WORDS]; /* 1 modulo this, and 0 modulo the others */
    uint32_t fraction;              /* the weight over the moduli's product, in fixed point */
} Modulus;

typedef struct {
    int count;
    uint32_t negated_product[PRODUCT_WORDS];
    Modulus of[MODULI_LIMIT];
} Moduli;

/* What the first pass of a survey finds. It starts from zeros, so exponents are biased. */
enum {
    SURVEY_TOP,       /* the greatest of bias + the exponent */
    SURVEY_BOTTOM,    /* the greatest of bias - the exponent of the lowest bit that is set */
    SURVEY_COUNT,     /* of entries that are not zero */
    SURVEY_EXPONENTS, /* the sum of their exponents, with the bias */
    SURVEY_FIELDS,
    SURVEY_MAXIMA = SURVEY_COUNT,
    SURVEY_BIAS = 2048
};

/* What the second pass adds up. Sizes are rounded up, in units of 2^(top - SIZE_BITS). Clipped
 * sizes are rounded down, in units of 2^(middle - CLIPPED_BITS). */
enum { SURVEY_SIZES, SURVEY_SQUARES, SURVEY_CLIPPED, SURVEY_CLIPPED_SQUARES };
enum { SIZE_BITS = 15, CLIPPED_BITS = 12 };

typedef struct {
    int32_t top;
    int32_t middle;
    uint32_t clip;
} Gauge;

typedef struct {
    View source;
    bool by_columns;
    const Gauge *gauges; /* for each line; NULL in the first pass */
    int64_t *fields;     /* an array over the lines for each field; added to, or raised */
} Survey;

FORMULA int64_t survey_lines(const Survey *survey)
{
    return survey->by_columns ? survey->source.columns : survey->source.rows;
}

/* For each modulus, a plane of lines. Both sizes are multiples of their units. */
typedef struct {
    int8_t *data;
    int64_t lines;
    int64_t depth;
} Residues;

FORMULA int64_t residues_plane_bytes(Residues residues)
{
    return residues.lines * residues.depth;
}

/* Fills a span of the first `lines` lines, with zeros past the source's end. */
typedef struct {
    Moduli moduli;
    View source;
    bool by_columns;
    int64_t lines;
    Comb source_comb;   /* by columns: which of the source's they are */
    Comb exponent_comb; /* and which exponents they have */
    const int32_t *exponents;
    int64_t first; /* where in the whole depth the planes start */
    Range span;    /* both ends are multiples of 4 */
    Residues target;
} Split;

/* For each modulus, a plane of left.lines by right.lines sums. */
typedef struct {
    Blas *blas;
    int moduli;
    Residues left;
    Residues right;
    int32_t *sums;
} ResidueMultiply;

/* Rounds each product once, and stores it in the comb's columns of the target, or adds it. */
typedef struct {
    Moduli moduli;
    const int32_t *sums;
    int64_t plane_rows;
    int64_t plane_columns;
    int64_t columns;
    Comb comb;
    const int32_t *row_exponents;
    const int32_t *column_exponents; /* for each of the target's columns */
    bool adds;
    View target;
} Rebuild;

/* The first `count` moduli, which are the largest. */
Moduli moduli_make(int count);

/* Their product, rounded. */
double moduli_product(int count);
