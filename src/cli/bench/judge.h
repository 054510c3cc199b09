/* Judges a product of two square, random matrices by a lattice of its entries, which it sums on the
 * host in extended precision. */
#pragma once

#include "dense/matrix_block.h"

enum { LATTICE = 128 };

typedef struct {
    int64_t count; /* along each side */
    int64_t places[LATTICE];
    long double exact[LATTICE][LATTICE];
    double size[LATTICE][LATTICE]; /* of |A| |B| */
} Judge;

/* Free it afterwards, also if this fails. */
Status judge_create(int64_t n, Precision precision, int64_t seed, Judge **created);

/* The largest |C - exact| / (|A| |B|) in a block that `stream` can read. */
Status judge_error(const Judge *judge, Stream *stream, const MatrixBlock *block, double *error);
