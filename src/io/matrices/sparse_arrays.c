#include "io/matrices/sparse_arrays.h"

#include "io/matrices/sparse_entries.h"
#include "io/matrices/sparse_lines.h"

#include <inttypes.h>
#include <stdlib.h>

/* This keeps sums of lengths from overflowing. */
static const int64_t MOST_VALUES = (int64_t)1 << 46;

static Status check_shape(const MatrixFile *file)
{
    const SparseArrays *arrays = file->state;
    if (size_min(file->rows, file->columns) < 0 ||
        size_max(file->rows, file->columns) > SPARSE_ROW_LIMIT) {
        return bad_input("claims to be %s; a sparse matrix has 0 to 2^40 rows and columns",
                         matrix_file_shape(file).text);
    }
    if (file->listed > MOST_VALUES) {
        return bad_input("claims %" PRId64 " entries; the limit is 2^46", file->listed);
    }
    if (arrays->layout == SPARSE_COMPRESSED &&
        (size_min(arrays->block_rows, arrays->block_columns) < 1 ||
         file->rows % arrays->block_rows != 0 || file->columns % arrays->block_columns != 0)) {
        return bad_input("is %s, which blocks of %" PRId64 "x%" PRId64 " do not tile",
                         matrix_file_shape(file).text, arrays->block_rows, arrays->block_columns);
    }
    return OK;
}

/* `judge` names what the length follows from. */
static Status check_length(ArrayShape shape, double length, const char *judge)
{
    if (shape.name && (double)shape.length != length) {
        return bad_input("the counts disagree: %s has %" PRId64 " elements, but by %s it should "
                         "have %.0f",
                         shape.name, shape.length, judge, length);
    }
    return OK;
}

static Status check_lengths(const MatrixFile *file)
{
    const SparseArrays *arrays = file->state;
    ArrayShape major = arrays->shapes[ARRAY_MAJOR];
    ArrayShape indices = arrays->layout == SPARSE_DIAGONALS ? major : arrays->shapes[ARRAY_MINOR];
    if (arrays->layout == SPARSE_COMPRESSED) {
        int64_t lines = sparse_arrays_extent(file).rows.count;
        TRY(check_length(major, (double)(lines + !arrays->has_lengths), "the shape"));
    } else {
        TRY(check_length(major, (double)indices.length, indices.name));
    }
    double block = (double)arrays->block_rows * (double)arrays->block_columns;
    return check_length(arrays->shapes[ARRAY_VALUES], block * (double)indices.length, indices.name);
}

static void close_arrays(MatrixFile *file)
{
    free(((SparseArrays *)file->state)->part_starts);
}

static const MatrixFormat SPARSE_ARRAYS_FORMAT = {
    .scan = sparse_entries_scan, .close = close_arrays, .deal = sparse_entries_deal};

static Status check_arrays(World *world, const MatrixFile *file)
{
    Status status = check_shape(file);
    TRY(world_agree(world, status ? status : check_lengths(file)));
    bool is_compressed = ((const SparseArrays *)file->state)->layout == SPARSE_COMPRESSED;
    return is_compressed ? sparse_lines_index(world, file) : OK;
}

Status sparse_arrays_open(World *world, MatrixFile *file)
{
    file->format = &SPARSE_ARRAYS_FORMAT;
    file->is_sparse = true;
    file->listed = ((const SparseArrays *)file->state)->shapes[ARRAY_VALUES].length;
    return status_at(check_arrays(world, file), "%s", file->path);
}
