/* Carries vectors between the input's order and that of a matrix that has input_rows. In either
 * order, a rank has the elements whose numbers are those of its rows, on the host. Both calls are
 * collective, and need two separate arrays. */
#pragma once

#include "sparse/csr.h"

Status vector_from_input_order(World *world, const CsrMatrix *csr, const double *in_input_order,
                               double *vector);
Status vector_to_input_order(World *world, const CsrMatrix *csr, const double *vector,
                             double *in_input_order);
