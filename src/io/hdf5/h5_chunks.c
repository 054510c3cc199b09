#include "io/hdf5/h5_chunks.h"

#include "io/hdf5/h5_input.h"

enum { MOST_CHUNKS_IN_A_BLOCK = 256 };

/* A large chunk that is not compressed is read in place, with no cache. */
static ChunkShape own_shape(hid_t dataset, hid_t creation)
{
    hsize_t sides[2] = {0, 1};
    if (H5Pget_layout(creation) != H5D_CHUNKED || H5Pget_chunk(creation, 2, sides) < 1) {
        return (ChunkShape){0};
    }
    hid_t type = H5Dget_type(dataset);
    hsize_t values = sides[0] * sides[1];
    bool is_cached = values <= H5_PIECE_VALUES || H5Pget_nfilters(creation) > 0;
    ChunkShape shape = {(int64_t)sides[0], (int64_t)sides[1],
                        is_cached ? values * H5Tget_size(type) : 0};
    H5Tclose(type);
    return shape;
}

/* It is only a guide, so a source that cannot be opened counts as contiguous. */
static ChunkShape source_shape(H5File *file, hid_t creation)
{
    Path name = "";
    Path path;
    H5Pget_virtual_dsetname(creation, 0, name, sizeof name - 1);
    H5File source;
    Status status = h5_find_source(file, creation, 0, path);
    status = status ? status : h5_open(H5_READING, path, &source);
    if (status) {
        status_free(status);
        return (ChunkShape){0};
    }
    hid_t dataset = H5Dopen2(source.id, name, H5P_DEFAULT);
    hid_t its_creation = H5Dget_create_plist(dataset);
    ChunkShape shape = own_shape(dataset, its_creation);
    H5Pclose(its_creation);
    H5Dclose(dataset);
    status_free(h5_close(&source));
    return shape;
}

ChunkShape h5_chunk_shape(H5File *file, const char *name)
{
    hid_t dataset = h5_checked(file, H5Dopen2(file->id, name, H5P_DEFAULT), name);
    hid_t creation = h5_checked(file, H5Dget_create_plist(dataset), name);
    ChunkShape shape = H5Pget_layout(creation) == H5D_VIRTUAL ? source_shape(file, creation)
                                                              : own_shape(dataset, creation);
    H5Pclose(creation);
    H5Dclose(dataset);
    return shape;
}

hid_t h5_open_chunked(H5File *file, const char *name, ChunkShape shape)
{
    hid_t access = h5_checked(file, H5Pcreate(H5P_DATASET_ACCESS), name);
    h5_checked(file, H5Pset_chunk_cache(access, 1, shape.cache_bytes, 1), name);
    hid_t dataset = h5_checked(file, H5Dopen2(file->id, name, access), name);
    H5Pclose(access);
    return dataset;
}

static Range chunks_holding(Range values, int64_t side)
{
    int64_t first = values.first / side;
    return (Range){first, values.count ? size_divide_up(range_end(values), side) - first : 0};
}

static Range values_within(Range chunks, int64_t side, Range values)
{
    return range_overlap((Range){chunks.first * side, chunks.count * side}, values);
}

bool h5_next_block(ChunkShape shape, Window whole, ChunkBlock *block)
{
    int64_t rows = shape.rows ? shape.rows : size_max(1, range_end(whole.rows));
    int64_t columns = shape.columns ? shape.columns : size_max(1, range_end(whole.columns));
    Window grid = {chunks_holding(whole.rows, rows), chunks_holding(whole.columns, columns)};
    int64_t most = size_min(H5_PIECE_VALUES / rows / columns, MOST_CHUNKS_IN_A_BLOCK);
    if (!window_next_piece(grid, size_max(most, 1), &block->chunks)) {
        return false;
    }
    block->values = (Window){values_within(block->chunks.rows, rows, whole.rows),
                             values_within(block->chunks.columns, columns, whole.columns)};
    return true;
}
