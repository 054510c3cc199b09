/* How firmly each row is tied to a fixed value. A row's sum ties it directly, and an entry ties it
 * to another row. Its tie is the weakest link of its firmest chain of those: the widest path.
 *
 * x can be off by a constant in a weakly tied region, and leave a residual only as large as the
 * ties. A region floats if rounding hides them altogether. Nothing here depends on the slabs. */
#pragma once

#include "sparse/equilibration.h"

/* A region floats if it is over this many times stiffer than its ties. */
static const double FLOATING_CONTRAST = 5e11;

/* Collective. Raises the matrix's contrast to that between any region and its ties, and finds the
 * first of the rows that float most. */
Status ties_survey(Equilibration *matrix);
