/* Whether a matrix is symmetric to within the rounding of its assembly. */
#pragma once

#include "sparse/host_halo.h"
#include "sparse/traits.h"

/* Collective. An entry and its mirror image may differ by a rounding of the smaller of their rows'
 * sizes: terms that should cancel leave such a remainder, on one side or on both. */
Status symmetry_check(const SparseSlab *slab, const Traits *traits, const HostHalo *halo,
                      bool *is_symmetric);
