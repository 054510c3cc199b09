/* Whether a matrix is symmetric to within the rounding of its assembly. */
#pragma once

#include "sparse/host_halo.h"
#include "sparse/properties.h"

/* Collective. a_ij and a_ji may differ by a rounding error of the smaller of their rows' sizes,
 * even if one of them is zero: terms that should cancel leave such a remainder. */
Status symmetry_check(const CsrMatrix *csr, const MatrixProperties *properties,
                      const HostHalo *halo, bool *is_symmetric);
