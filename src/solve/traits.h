/* What the choice of a method and a preconditioner rests on. None of it depends on the slabs. */
#pragma once

#include "io/sparse_slab.h"

typedef struct {
    bool is_symmetric;     /* exactly */
    int64_t zero_diagonal; /* the first row whose diagonal has no inverse; else -1 */
    int64_t empty_row;     /* the first; else -1 */
    double largest;        /* of the entries' sizes */
} Traits;

/* Collective. */
Status traits_find(World *world, const SparseSlab *slab, Traits *traits);

/* These fill in a value for each of the slab's rows. */
void traits_invert_diagonal(const SparseSlab *slab, double *inverse);
void traits_sum_rows(const SparseSlab *slab, double *sums);
