/* The seven-point Laplacian on a grid, with zeros outside, in any GridOrder. */
#pragma once

#include "kernels/sparse/poisson_math.h"
#include "sparse/csr.h"

/* Each fills in some of a slab's rows on the host. Several threads may call them at once. */
void poisson_make_rows(Range rows, CsrMatrix *csr);
void poisson_list_input_rows(Range rows, CsrMatrix *csr);

double poisson_row_sum(const GridOrder *grid, int64_t input_row);

/* About the most ghosts of a slab of this many rows, without looking at each slab. */
int64_t poisson_estimate_ghosts(const GridOrder *grid, int64_t rows, int ranks);

/* The ratio of the matrix's largest eigenvalue to its least. */
double poisson_condition(const GridOrder *grid);
