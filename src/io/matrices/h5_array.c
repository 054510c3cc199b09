#include "io/matrices/h5_array.h"

#include "io/hdf5/h5_chunks.h"
#include "io/hdf5/h5_input.h"
#include "io/matrices/h5_matrix.h"

#include <inttypes.h>

static Status describe_space(hid_t space, H5Table *table)
{
    hsize_t extent[H5S_MAX_RANK] = {0};
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    if (dimensions != 1) {
        return bad_input("has %d dimensions, not 1", dimensions);
    }
    table->rows = extent[0] > INT64_MAX ? INT64_MAX : (int64_t)extent[0];
    return OK;
}

static Status describe_type(hid_t type, SparseArray array, MatrixFile *file)
{
    if (array == ARRAY_VALUES) {
        return h5_matrix_describe_type(type, file);
    }
    return H5Tget_class(type) == H5T_INTEGER ? OK
                                             : bad_input("holds indices that are not integers");
}

static Status describe_dataset(H5File *h5, SparseArray array, H5Table *table, MatrixFile *file)
{
    hid_t dataset = H5Dopen2(h5->id, table->name, H5P_DEFAULT);
    if (dataset < 0) {
        return bad_input("is missing, or is no dataset");
    }
    hid_t type = h5_checked(h5, H5Dget_type(dataset), table->name);
    hid_t space = h5_checked(h5, H5Dget_space(dataset), table->name);
    Status status = status_first(describe_type(type, array, file), describe_space(space, table));
    H5Sclose(space);
    H5Tclose(type);
    H5Dclose(dataset);
    return status;
}

Status h5_array_describe(H5File *h5, const char *group, const char *name, SparseArray array,
                         MatrixFile *file)
{
    Path path;
    TRY(path_format(path, "%s/%s", strcmp(group, "/") == 0 ? "" : group, name));
    TRY(h5_check_name(path));
    H5Arrays *state = file->state;
    H5Table *table = &state->tables[array];
    *table = (H5Table){.columns = 1,
                       .type = array == ARRAY_VALUES ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64};
    snprintf(table->name, sizeof table->name, "%.*s", H5_NAME_BYTES - 1, path);
    TRY(status_at(describe_dataset(h5, array, table, file), "%s", path));
    state->arrays.shapes[array] = (ArrayShape){table->name, table->rows};
    if (table->rows > 0) {
        h5_check_numbers(h5, path);
    }
    if (array == ARRAY_VALUES) {
        state->packing = h5_read_packing(h5, path);
        file->is_single &= !packing_changes_values(&state->packing);
    }
    return OK;
}

typedef struct {
    H5File h5;
    const H5Table *table;
    const Packing *packing; /* NULL for indices */
    hid_t dataset;          /* held open, so that HDF5 keeps its last chunk between reads */
} OpenArray;

static Status open_array(const MatrixFile *file, SparseArray array, void *stream)
{
    const H5Arrays *state = file->state;
    OpenArray *it = stream;
    it->table = &state->tables[array];
    it->packing = array == ARRAY_VALUES ? &state->packing : NULL;
    TRY(h5_open(H5_READING, file->path, &it->h5));
    const char *name = it->table->name;
    it->dataset = h5_open_chunked(&it->h5, name, h5_chunk_shape(&it->h5, name));
    return OK;
}

static Status read_array(void *stream, Range range, void *numbers)
{
    OpenArray *it = stream;
    h5_read_table(&it->h5, it->table, range, numbers);
    Status status = it->h5.status;
    it->h5.status = OK;
    TRY(status);
    int64_t gap = it->packing ? packing_unpack(it->packing, numbers, range.count) : range.count;
    if (gap < range.count) {
        return bad_input("element %" PRId64 " of %s has no value: it is the fill value or a "
                         "missing value, or outside the valid range",
                         range.first + gap + 1, it->table->name);
    }
    return OK;
}

static Status close_array(void *stream, bool verifies, Status status)
{
    (void)verifies;
    OpenArray *it = stream;
    H5Dclose(it->dataset);
    return status_first(status, h5_close(&it->h5));
}

const ArrayReader H5_ARRAY_READER = {open_array, read_array, close_array, sizeof(OpenArray)};
