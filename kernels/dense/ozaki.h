/* Kernels of the emulated product, the Ozaki scheme II (Ozaki, Uchino and Imamura 2025).
 *
 * A vector here is a row of A or a column of B. Each is scaled by a power of two and rounded to
 * integers. Their residues modulo coprime moduli fit in bytes, which multiply exactly, and the
 * Chinese remainder theorem (CRT) reconstructs the product of the integers. All of it is integer
 * arithmetic, so every back end gives the same bits. */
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
    RESIDUE_VECTOR_UNIT = 16,
};

typedef struct {
    uint32_t value;
    uint32_t negated;
    float inverse;
    uint32_t reciprocal; /* 2^32 / value, rounded up */

    uint32_t powers[INTEGER_WORDS]; /* the residues of 256^0 to 256^11, a byte each */
    uint32_t offset;                /* the residue of -2^95 */

    uint32_t lift;                  /* a multiple that makes any sum positive */
    uint32_t weight[PRODUCT_WORDS]; /* the CRT basis: 1 modulo this, 0 modulo the others */
    uint32_t fraction;              /* the weight over the moduli's product, in fixed point */
} Modulus;

typedef struct {
    int count;
    uint32_t negated_product[PRODUCT_WORDS];
    Modulus of[MODULI_LIMIT];
} Moduli;

/* What the first pass of the statistics finds for each vector. It starts from zeros, so exponents
 * are biased. */
enum {
    STATISTICS_TOP,       /* the greatest of bias + the exponent */
    STATISTICS_BOTTOM,    /* the greatest of bias - the exponent of the lowest bit that is set */
    STATISTICS_COUNT,     /* of entries that are not zero */
    STATISTICS_EXPONENTS, /* the sum of their exponents, with the bias */
    STATISTICS_FIELDS,
    STATISTICS_MAXIMA = STATISTICS_COUNT,
    STATISTICS_BIAS = 2048
};

/* What the second pass adds up. Sizes are rounded up, in units of 2^(top - SIZE_BITS). Clipped
 * sizes are rounded down, in units of 2^(middle - CLIPPED_BITS). */
enum { STATISTICS_SIZES, STATISTICS_SQUARES, STATISTICS_CLIPPED, STATISTICS_CLIPPED_SQUARES };
enum { SIZE_BITS = 15, CLIPPED_BITS = 12 };

/* How the second pass turns a vector's magnitudes into small integers. */
typedef struct {
    int32_t top;    /* the largest exponent */
    int32_t middle; /* the mean exponent */
    uint32_t clip;  /* the largest clipped size */
} Quantizer;

typedef struct {
    View source;
    bool by_columns;
    const Quantizer *quantizers; /* for each vector; NULL in the first pass */
    int64_t *fields;             /* an array over the vectors for each field; added to, or raised */
} Statistics;

FORMULA int64_t statistics_vectors(const Statistics *statistics)
{
    return statistics->by_columns ? statistics->source.columns : statistics->source.rows;
}

/* For each modulus, a plane of vectors. Both sizes are multiples of their units. */
typedef struct {
    int8_t *data;
    int64_t vectors;
    int64_t depth;
} Residues;

FORMULA int64_t residues_plane_bytes(Residues residues)
{
    return residues.vectors * residues.depth;
}

/* Converts entries to residues. It fills a span of each of the first `vectors` vectors, with zeros
 * past the source's end. */
typedef struct {
    Moduli moduli;
    View source;
    bool by_columns;
    int64_t vectors;
    BlockCyclic source_columns;   /* by columns: which of the source's they are */
    BlockCyclic exponent_columns; /* and which exponents they have */
    const int32_t *exponents;
    int64_t first; /* where in the whole depth the planes start */
    Range span;    /* both ends are multiples of 4 */
    Residues target;
} Split;

/* For each modulus, a plane of left.vectors by right.vectors sums. */
typedef struct {
    Blas *blas;
    int moduli;
    Residues left;
    Residues right;
    int32_t *sums;
} ResidueMultiply;

/* Reconstructs each entry by the CRT and rounds it once. It stores or adds that in the selected
 * columns of the target. */
typedef struct {
    Moduli moduli;
    const int32_t *sums;
    int64_t plane_rows;
    int64_t plane_columns;
    int64_t columns;
    BlockCyclic cyclic;
    const int32_t *row_exponents;
    const int32_t *column_exponents; /* for each of the target's columns */
    bool adds;
    View target;
} Reconstruction;

/* The first `count` moduli, which are the largest. */
Moduli moduli_make(int count);

/* Their product, rounded. */
double moduli_product(int count);
