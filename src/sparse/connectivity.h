/* Whether a matrix holds one physical field, or several that are coupled weakly or not at all, and
 * so may have unrelated units. The answer does not depend on the number of ranks. */
#pragma once

#include "sparse/analysis.h"

/* Whether this rank's row i has at most one strong entry, and so fixes one unknown, as a penalty or
 * a row of the identity does. Such rows belong to no field. */
bool connectivity_is_dirichlet_row(const CsrMatrix *csr, int64_t i);

/* Collective. Whether all other rows form one connected component, in the graph of the entries that
 * are strong relative to the sizes of both their rows. */
Status connectivity_is_one_field(const MatrixAnalysis *matrix, bool *is_one_field);
