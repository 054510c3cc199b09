/* Renumbers the rows and columns of a square matrix, so that any run of rows is a compact part of
 * its graph, and has a small halo. The order depends on the matrix alone, so a solve keeps its bits
 * on any number of ranks.
 *
 * It has two levels. All ranks grow small clusters of rows (clusters.h). One rank orders the graph
 * of those by recursive bisection (bisection.h). The rows then move to their places (permute.h). */
#pragma once

#include "sparse/csr.h"

/* REORDER_AUTO renumbers a large matrix only if many of its entries lie far from the diagonal, and
 * the new order at least halves their number. */
typedef enum { REORDER_AUTO, REORDER_ON, REORDER_OFF } Reordering;

/* Whether a matrix of so many rows could be renumbered. */
bool reorder_is_considered(Reordering reordering, int64_t rows);

/* Collective, for a matrix that has its rows in the input's order. If it renumbers them, the matrix
 * gets new layouts, and its input_rows; see input_order.h for its vectors. */
Status csr_reorder(World *world, Reordering reordering, CsrMatrix *csr);
