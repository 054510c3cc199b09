/* Two-phase writing (del Rosario, Bordawekar and Choudhary 1993) of a matrix on a grid of ranks.
 *
 * In a file a rank's block is many short runs, one for each row, and each would be a write of its
 * own. So the ranks that share some rows swap their parts, and each gets bands of whole rows. */
#pragma once

#include "comm/world.h"

/* Some of a matrix's entries, on the host. */
typedef struct {
    int64_t columns; /* of the whole matrix */
    int64_t item_bytes;
    Window window;
    int64_t stride; /* entries from one row to the next */
    const void *data;
} Rectangle;

typedef Status BandVisit(void *context, const Rectangle *band);

/* Collective, but a visit's failure stays with its rank. The ranks between them visit every entry
 * of all their blocks once, in the same way on every call. A block whose runs are long enough is
 * visited as it is. */
Status row_bands_visit(World *world, const Rectangle *block, BandVisit *visit, void *context);
