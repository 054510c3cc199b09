/* The symmetric permutation P A P' of a distributed square matrix. */
#pragma once

#include "sparse/host_halo.h"

/* Collective, for a matrix in the input's order. `new_rows` is a vector of its halo, with the
 * ghosts filled in. The matrix gets new layouts, and its input_rows. Each row travels once. */
Status csr_permute(const HostHalo *halo, const double *new_rows, CsrMatrix *csr);
