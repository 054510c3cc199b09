/* The seven-point Laplacian on a grid, with zeros outside, in any GridOrder. */
#pragma once

#include "sparse/csr.h"
#include "sparse/grid/grid_order.h"

enum { POISSON_STENCIL_POINTS = 7 };

/* The entries of the rows before this one. */
int64_t poisson_nonzeros_before(const GridOrder *grid, int64_t row);

/* Fills in some of a slab's rows, from entry `e` of the slab on, and their input_rows if it has
 * those. Several threads may call it at once. */
void poisson_make_rows(const GridOrder *grid, Range rows, int64_t e, CsrMatrix *csr);

/* About the most ghosts of a slab of this many rows, without looking at each slab. */
int64_t poisson_estimate_ghosts(const GridOrder *grid, int64_t rows, int ranks);

/* The ratio of the matrix's largest eigenvalue to its least. */
double poisson_condition(const GridOrder *grid);
