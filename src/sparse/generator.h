/* Matrices whose rows are computed. Each rank makes only its own. */
#pragma once

#include "sparse/grid/poisson.h"

typedef struct RowGenerator RowGenerator;

/* It has either `make_row` or `grid`. */
struct RowGenerator {
    int64_t sizes[3]; /* these two are for make_row */
    uint64_t key;

    /* Returns the row's length. Unless `columns` is NULL it also writes the entries, in ascending
     * order of their columns. Several threads call it at once. */
    int64_t (*make_row)(const RowGenerator *generator, int64_t row, int64_t *columns,
                        double *values);

    GridOrder grid; /* of the Poisson matrix */
};

/* The seven-point Laplacian. The input's order has x running fastest; if it `reorders`, the rows
 * are as in grid_order.h. It is known to be symmetric and evenly scaled, so a solve skips most of
 * its analysis. */
RowGenerator generator_poisson(int64_t x, int64_t y, int64_t z, bool reorders);

static inline bool generator_is_poisson(const RowGenerator *generator)
{
    return generator->grid.brick_points > 0;
}

/* Full rows of standard normal entries. */
RowGenerator generator_random(int64_t columns, uint64_t key);

/* False for a zeroed one. */
static inline bool generator_exists(const RowGenerator *generator)
{
    return generator->make_row || generator_is_poisson(generator);
}

/* csr_largest_slab of a square matrix, with the ghosts. */
SlabSize generator_largest_slab(const RowGenerator *generator, Slabs row_layout, double nonzeros);

/* Collective. Makes a matrix whose shape is set; without `fills`, only its layouts. */
Status csr_generate(World *world, const RowGenerator *generator, bool fills, CsrMatrix *csr);

/* Collective. The Poisson matrix without its rows, which the devices make when a solve needs them.
 */
Status csr_generate_implicit(World *world, const RowGenerator *generator, CsrMatrix *csr);
