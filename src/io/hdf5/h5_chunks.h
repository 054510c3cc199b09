/* The order in which to read a dataset that is stored in chunks. For this folder only.
 *
 * HDF5 unpacks a whole chunk to give any value of it, and keeps some kilobytes for each chunk that
 * one call touches. So a window is read in blocks of a few whole chunks, and each chunk once. */
#pragma once

#include "io/hdf5/h5.h"

/* The most values to read in one call. */
enum { H5_PIECE_VALUES = 1 << 20 };

typedef struct {
    int64_t rows; /* both 0 if the dataset is contiguous */
    int64_t columns;
    size_t cache_bytes; /* what HDF5 should keep between calls */
} ChunkShape;

/* A virtual dataset has that of its first source. */
ChunkShape h5_chunk_shape(H5File *file, const char *name);

/* Opens the dataset with that cache. The caller closes it. */
hid_t h5_open_chunked(H5File *file, const char *name, ChunkShape shape);

/* Start it zeroed. */
typedef struct {
    Window chunks; /* counted in chunks */
    Window values;
} ChunkBlock;

/* Steps through `whole`; false past the last block. Only a block of one chunk, or a contiguous
 * dataset's only block, has more than H5_PIECE_VALUES. */
bool h5_next_block(ChunkShape shape, Window whole, ChunkBlock *block);
