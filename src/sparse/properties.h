/* What one pass over a square matrix finds. None of it depends on the number of ranks. */
#pragma once

#include "sparse/csr.h"

/* A row's size is that of csr_row_size. Rows are numbered as in the input. */
typedef struct {
    bool equals_transpose; /* exactly */
    bool is_single;        /* every entry is a float */
    int64_t zero_diagonal; /* the first row whose diagonal has no inverse; else -1 */
    int64_t empty_row;     /* the first; else -1 */
    double largest;        /* of the rows' sizes */
    double row_spread;     /* the ratio of that to the least size that is not zero */
    double norm;           /* the infinity norm, with each row divided by its size */

    /* If most rows sum to about zero, as in diffusion and elasticity: the ratio of the largest to
     * the least size among those. Else 1. */
    double contrast;
} MatrixProperties;

/* Collective. */
Status properties_find(World *world, const CsrMatrix *csr, MatrixProperties *properties);
