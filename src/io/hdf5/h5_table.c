#include "io/hdf5/h5_table.h"

#include "io/hdf5/h5_chunks.h"
#include "io/path.h"
#include "io/read_back.h"
#include "io/row_bands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The disk takes one call's values while the next call's are copied. */
enum { VALUES_PER_CALL = 1 << 22, CHECK_VALUES = 1 << 18 };

static int dimensions_of(const H5Table *table)
{
    return table->columns != 1 || table->is_matrix ? 2 : 1;
}

Status h5_check_name(const char *name)
{
    return strlen(name) < H5_NAME_BYTES
               ? OK
               : bad_input("a dataset's name may have at most %d bytes", H5_NAME_BYTES - 1);
}

static int64_t offset_of(const H5Table *table, Window window, int64_t stride, Window piece)
{
    int64_t values = (piece.rows.first - window.rows.first) * stride + piece.columns.first -
                     window.columns.first;
    return values * (int64_t)H5Tget_size(table->type);
}

/* Each rank moves its own window, independently: a collective write that fails on one rank
 * leaves the others waiting, and large contiguous runs gain nothing from being gathered. */
static void move_window(H5File *file, const H5Table *table, hid_t dataset, Window window,
                        int64_t stride, char *data)
{
    for (Window piece = {0}; !file->status && window_next_piece(window, VALUES_PER_CALL, &piece);) {
        hsize_t start[2] = {(hsize_t)piece.rows.first, (hsize_t)piece.columns.first};
        hsize_t extent[2] = {(hsize_t)piece.rows.count, (hsize_t)piece.columns.count};
        hsize_t room[2] = {extent[0], (hsize_t)stride};
        char *values = data + offset_of(table, window, stride, piece);
        hid_t in_memory = h5_checked(
            file, H5Screate_simple(stride > 1 ? 2 : dimensions_of(table), room, NULL), table->name);
        hid_t in_file = h5_checked(file, H5Dget_space(dataset), table->name);
        h5_checked(
            file,
            H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, (hsize_t[2]){0}, NULL, extent, NULL),
            table->name);
        h5_checked(file, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, extent, NULL),
                   table->name);
        h5_checked(file,
                   file->mode == H5_WRITING
                       ? H5Dwrite(dataset, table->type, in_memory, in_file, H5P_DEFAULT, values)
                       : H5Dread(dataset, table->type, in_memory, in_file, H5P_DEFAULT, values),
                   table->name);
        H5Sclose(in_file);
        H5Sclose(in_memory);
        if (file->mode == H5_WRITING &&
            piece.rows.count * piece.columns.count > VALUES_PER_CALL / 2) {
            path_start_sync(file->descriptor);
        }
    }
}

/* A piece at a time, and in the stored type, so that rounding is no difference. */
static void check_window(H5File *file, const H5Table *table, hid_t stored_type, Window window,
                         int64_t stride, const char *data)
{
    H5Table stored = *table;
    stored.type = stored_type;
    size_t width = H5Tget_size(table->type);
    int64_t most = size_min(CHECK_VALUES, window.rows.count * window.columns.count);
    char *found = NULL;
    h5_refuse(file, host_allocate(2 * most, width, &found));

    for (Window piece = {0}; found && !file->status && window_next_piece(window, most, &piece);) {
        size_t row_bytes = (size_t)piece.columns.count * width;
        size_t values = (size_t)(piece.rows.count * piece.columns.count);
        const char *source = data + offset_of(table, window, stride, piece);
        char *written = found + (size_t)most * width;
        for (size_t i = 0; i < (size_t)piece.rows.count; i++) {
            memcpy(written + i * row_bytes, source + i * (size_t)stride * width, row_bytes);
        }
        h5_checked(file, H5Tconvert(table->type, stored_type, values, written, NULL, H5P_DEFAULT),
                   table->name);
        h5_read_window(file, &stored, piece, piece.columns.count, found);
        h5_compare(file, table->name, found, written, values * H5Tget_size(stored_type));
    }
    free(found);
}

static void create_table(H5File *file, const H5Table *table, hid_t stored_type)
{
    hsize_t extent[2] = {(hsize_t)table->rows, (hsize_t)table->columns};
    hid_t space = H5Screate_simple(dimensions_of(table), extent, NULL);
    hid_t creation = h5_timeless_properties(file, H5P_DATASET_CREATE);
    h5_checked(file, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), table->name);
    h5_checked(file, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY), table->name);
    hid_t dataset = h5_checked(
        file,
        H5Dcreate2(file->id, table->name, stored_type, space, H5P_DEFAULT, creation, H5P_DEFAULT),
        table->name);
    h5_checked(file, H5Dclose(dataset), table->name);
    H5Pclose(creation);
    H5Sclose(space);
}

typedef struct {
    H5File *file;
    const H5Table *table;
    hid_t stored_type;
    hid_t dataset;
} Writing;

/* Whether the band is one run of bytes, alike in memory and in the file. */
static bool is_stored_as_it_lies(const Writing *it, const Rectangle *band)
{
    return band->window.columns.count == it->table->columns && band->stride == it->table->columns &&
           H5Tequal(it->table->type, it->stored_type) > 0;
}

static void check_bytes(const Writing *it, const Rectangle *band)
{
    H5File *file = it->file;
    int64_t row_bytes = band->columns * band->item_bytes;
    Range rows = band->window.rows;
    Range bytes = {(int64_t)H5Dget_offset(it->dataset) + rows.first * row_bytes,
                   rows.count * row_bytes};
    bool differs;
    int error = read_back(file->descriptor, bytes, band->data, file->world->threads, &differs);
    if (error) {
        h5_refuse(file, failure("cannot read back %s: %s", it->table->name, strerror(error)));
    } else if (differs) {
        h5_refuse_as_changed(file, it->table->name);
    }
}

/* The file keeps any failure. */
static Status write_or_check(void *context, const Rectangle *band)
{
    const Writing *it = context;
    if (it->file->mode == H5_WRITING) {
        move_window(it->file, it->table, it->dataset, band->window, band->stride,
                    (char *)band->data);
    } else if (is_stored_as_it_lies(it, band)) {
        check_bytes(it, band);
    } else {
        check_window(it->file, it->table, it->stored_type, band->window, band->stride, band->data);
    }
    return OK;
}

static void write_block(H5File *file, const H5Table *table, hid_t stored_type, Rectangle block,
                        bool may_share_rows)
{
    if (file->mode == H5_LAYING_OUT) {
        create_table(file, table, stored_type);
    } else if (file->mode == H5_CHECKING_LAYOUT) {
        h5_read_table(file, table, (Range){0}, NULL);
    } else {
        hid_t dataset = h5_checked(file, H5Dopen2(file->id, table->name, H5P_DEFAULT), table->name);
        Writing writing = {file, table, stored_type, dataset};
        Status status = may_share_rows
                            ? row_bands_visit(file->world, &block, write_or_check, &writing)
                            : write_or_check(&writing, &block);
        h5_refuse(file, status);
        h5_checked(file, H5Dclose(dataset), table->name);
    }
}

static Rectangle rectangle_of(const H5Table *table, Window window, int64_t stride, const void *data)
{
    return (Rectangle){table->columns, (int64_t)H5Tget_size(table->type), window, stride, data};
}

void h5_write_window(H5File *file, const H5Table *table, hid_t stored_type, Window window,
                     int64_t stride, const void *data)
{
    write_block(file, table, stored_type, rectangle_of(table, window, stride, data), true);
}

static void check_shape(H5File *file, const H5Table *table, hid_t dataset)
{
    hid_t space = h5_checked(file, H5Dget_space(dataset), table->name);
    hsize_t extent[H5S_MAX_RANK] = {0, 1};
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    if (dimensions != dimensions_of(table) || extent[0] != (hsize_t)table->rows ||
        extent[1] != (hsize_t)table->columns) {
        h5_refuse(file, bad_input("%s does not have the %" PRId64 " by %" PRId64
                                  " values that the header calls for",
                                  table->name, table->rows, table->columns));
    }
    H5Sclose(space);
}

void h5_scan_window(H5File *file, const H5Table *table, Window window, H5Visit *visit,
                    void *context)
{
    ChunkShape shape = h5_chunk_shape(file, table->name);
    hid_t dataset = h5_open_chunked(file, table->name, shape);
    check_shape(file, table, dataset);
    int64_t most = size_min(H5_PIECE_VALUES, window.rows.count * window.columns.count);
    char *values = NULL;
    h5_refuse(file, host_allocate(most, H5Tget_size(table->type), &values));
    for (ChunkBlock block = {0}; !file->status && h5_next_block(shape, window, &block);) {
        for (Window piece = {0}; !file->status && window_next_piece(block.values, most, &piece);) {
            move_window(file, table, dataset, piece, piece.columns.count, values);
            h5_refuse(file, file->status ? OK : visit(context, piece, values));
        }
    }
    free(values);
    H5Dclose(dataset);
}

typedef struct {
    const H5Table *table;
    Window window;
    int64_t stride;
    char *data;
} Destination;

static Status copy_piece(void *context, Window piece, void *values)
{
    const Destination *to = context;
    size_t width = H5Tget_size(to->table->type);
    size_t row_bytes = (size_t)piece.columns.count * width;
    char *first = to->data + offset_of(to->table, to->window, to->stride, piece);
    for (size_t i = 0; i < (size_t)piece.rows.count; i++) {
        memcpy(first + i * (size_t)to->stride * width, (char *)values + i * row_bytes, row_bytes);
    }
    return OK;
}

void h5_read_window(H5File *file, const H5Table *table, Window window, int64_t stride, void *data)
{
    if (data && h5_chunk_shape(file, table->name).rows > 0) {
        h5_scan_window(file, table, window, copy_piece,
                       &(Destination){table, window, stride, data});
        return;
    }
    hid_t dataset = h5_checked(file, H5Dopen2(file->id, table->name, H5P_DEFAULT), table->name);
    check_shape(file, table, dataset);
    move_window(file, table, dataset, window, stride, data);
    H5Dclose(dataset);
}

void h5_write_table(H5File *file, const H5Table *table, hid_t stored_type, Range rows,
                    const void *data)
{
    Window window = {rows, {0, table->columns}};
    write_block(file, table, stored_type, rectangle_of(table, window, table->columns, data), false);
}

void h5_read_table(H5File *file, const H5Table *table, Range rows, void *data)
{
    h5_read_window(file, table, (Window){rows, {0, table->columns}}, table->columns, data);
}

static void describe(H5File *file, hid_t dataset, H5Table *table)
{
    hid_t space = h5_checked(file, H5Dget_space(dataset), table->name);
    hid_t type = h5_checked(file, H5Dget_type(dataset), table->name);
    hsize_t extent[H5S_MAX_RANK] = {0, 1};
    table->is_matrix = H5Sget_simple_extent_dims(space, extent, NULL) == 2;
    table->rows = (int64_t)extent[0];
    table->columns = (int64_t)extent[1];
    table->type = H5Tget_class(type) == H5T_FLOAT     ? H5T_NATIVE_DOUBLE
                  : H5Tget_sign(type) == H5T_SGN_NONE ? H5T_NATIVE_UINT64
                                                      : H5T_NATIVE_INT64;
    if (extent[1] > UINT32_MAX || extent[0] > INT64_MAX / (extent[1] + 1)) {
        h5_refuse(file, bad_input("%s has a shape that slabwise does not write", table->name));
    }
    H5Tclose(type);
    H5Sclose(space);
}

bool h5_table_at(H5File *file, const char *group, int index, H5Table *table)
{
    H5G_info_t info = {0};
    h5_checked(file, H5Gget_info_by_name(file->id, group, &info, H5P_DEFAULT), "its contents");
    for (hsize_t link = 0; link < info.nlinks && !file->status; link++) {
        *table = (H5Table){0};
        size_t used = (size_t)snprintf(table->name, sizeof table->name, "%s", group);
        h5_checked(file,
                   H5Lget_name_by_idx(file->id, group, H5_INDEX_NAME, H5_ITER_INC, link,
                                      table->name + used, sizeof table->name - used, H5P_DEFAULT),
                   "its contents");
        hid_t object = h5_checked(file, H5Oopen(file->id, table->name, H5P_DEFAULT), table->name);
        bool found = H5Iget_type(object) == H5I_DATASET && index-- == 0;
        if (found) {
            describe(file, object, table);
        }
        H5Oclose(object);
        if (found) {
            return true;
        }
    }
    return false;
}
