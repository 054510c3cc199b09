/* A slab's interior rows, or its boundary rows, on the device in the format of
 * kernels/sparse/spmv.h. A boundary row has an entry in a ghost column. Nothing here is collective.
 */
#pragma once

#include "kernels/sparse/layout.h"
#include "runtime/memory.h"
#include "sparse/ghost_columns.h"

/* How a slab's boundary rows lie in its tiles. */
typedef struct {
    Tiles tiles;
    int64_t rows;
    int64_t tile_rows;  /* all rows of the tiles that have any */
    int64_t mixed_rows; /* of those among them that have interior rows too */
} SlabBoundary;

/* For a matrix that has its rows. */
SlabBoundary slab_boundary_find(const CsrMatrix *csr);

static inline void slab_boundary_add_tile(SlabBoundary *boundary, int64_t tile, int64_t rows)
{
    int height = tiles_height(boundary->tiles, tile);
    boundary->rows += rows;
    boundary->tile_rows += rows > 0 ? height : 0;
    boundary->mixed_rows += rows > 0 && rows < height ? height : 0;
}

/* A tile with rows of both kinds can have a pass for each, which costs memory traffic. Where the
 * other tiles are enough to hide the halo, all its rows count as boundary rows instead. The sums
 * are the same. */
static inline bool slab_boundary_splits_tiles(SlabBoundary boundary)
{
    return 5 * boundary.tile_rows > 2 * boundary.tiles.rows;
}

typedef struct {
    SparseRows rows;
    SparseSegments segments[SEGMENT_LEVELS];
    double *extras; /* of each vector in turn; only boundary rows have the ghosts */
    int64_t extra_count;
} DeviceRows;

/* Makes both kinds, for bundles of up to `width` vectors, in `memory`. */
Status device_rows_create(Memory *memory, const CsrMatrix *csr, const GhostColumns *ghosts,
                          int width, DeviceRows by_kind[ROW_KINDS]);

/* For a slab whose rows are all short. The piece on its way is a stage. */
void device_rows_count_memory(Memory *counter, SlabSize size, int width);
