/* Carries vectors between the input's order and that of a matrix that has input_rows. In either
 * order, a rank has the elements whose numbers are those of its rows, on the host. Both calls are
 * collective, and need two separate arrays. */
#pragma once

#include "sparse/csr.h"

Status vector_from_input_order(World *world, const CsrMatrix *csr, const double *in_input_order,
                               double *vector);
Status vector_to_input_order(World *world, const CsrMatrix *csr, const double *vector,
                             double *in_input_order);

/* The same for several vectors, and for any matrix. A table has the input's order, and the elements
 * of a row together, as files do. `vectors` has each vector in turn; `first` is the top of one
 * column. */
Status vectors_from_table(World *world, const CsrMatrix *csr, int64_t columns, const double *table,
                          double *vectors);
Status vector_into_table(World *world, const CsrMatrix *csr, const double *vector, int64_t columns,
                         double *first);
