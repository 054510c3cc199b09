/* Whether a matrix holds one field, or several that are coupled weakly or not at all. The units of
 * one field say nothing of another's. Nothing here depends on the slabs. */
#pragma once

#include "sparse/equilibration.h"

/* Whether the slab's row i fixes one unknown, as a penalty or a row of the identity does. Such rows
 * belong to no field. */
bool fields_row_is_lone(const SparseSlab *slab, int64_t i);

/* Collective. Whether entries that are firm beside both their rows connect all other rows. */
Status fields_are_one(const Equilibration *matrix, bool *are_one);
