/* The contrast of a medium: how much stiffer a region is than its couplings to a fixed value.
 *
 * A row whose sum is not zero is coupled to a fixed value directly, and each entry couples it to
 * another row. A row's anchor strength is the weakest coupling on its widest path (maximum
 * bottleneck path) to a fixed value.
 *
 * In a weakly anchored region x can be off by a constant, and leave a residual only as large as
 * those couplings. The region floats if rounding hides them altogether. Nothing here depends on the
 * number of ranks. */
#pragma once

#include "sparse/analysis.h"

/* A region floats if it is over this many times stiffer than its anchor strength. */
static const double FLOATING_CONTRAST = 5e11;

/* Collective. Raises the matrix's contrast to the largest ratio of a row's size to its anchor
 * strength. If that row floats, it becomes floating_row. */
Status contrast_find(MatrixAnalysis *matrix);
