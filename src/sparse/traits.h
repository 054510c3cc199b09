/* What the choice of a method and a preconditioner rests on. None of it depends on the slabs. */
#pragma once

#include "sparse/sparse_slab.h"

/* A row's size is that of its largest entry. */
typedef struct {
    bool equals_transpose; /* exactly */
    bool is_single;        /* every entry is a float */
    int64_t zero_diagonal; /* the first row whose diagonal has no inverse; else -1 */
    int64_t empty_row;     /* the first; else -1 */
    double largest;        /* of the rows' sizes */
    double row_spread;     /* that, over the least that is not zero */
    double norm;           /* the infinity norm, with each row divided by its size */

    /* If most rows sum to about zero, as in diffusion and elasticity: the spread of those. Else 1.
     */
    double contrast;
} Traits;

/* Collective. */
Status traits_find(World *world, const SparseSlab *slab, Traits *traits);

/* Of the slab's own row i. */
double traits_entry(const SparseSlab *slab, int64_t i, int64_t column);
double traits_row_size(const SparseSlab *slab, int64_t i);

static inline double traits_diagonal(const SparseSlab *slab, int64_t i)
{
    return traits_entry(slab, i, slab->rows.first + i);
}

/* Fills in a value for each of the slab's rows. */
void traits_sum_rows(const SparseSlab *slab, double *sums);
