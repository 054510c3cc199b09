/* The datasets of h5.h. */
#include "io/h5.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* MPI-IO counts bytes in `int`; this keeps each call under 1 GiB. */
static const int64_t ROWS_PER_CALL = 1 << 25;

enum { CHECK_BYTES = 1 << 22 };

/* Each rank moves its own run of rows, independently: a collective write that fails on one rank
 * leaves the others waiting, and large contiguous runs gain nothing from being gathered. */
static void move_rows(H5File *file, const H5Table *table, hid_t dataset, Range rows, char *data)
{
    for (int64_t done = 0; done < rows.count && !file->status; done += ROWS_PER_CALL) {
        hsize_t start[2] = {(hsize_t)(rows.first + done), 0};
        hsize_t extent[2] = {(hsize_t)size_min(ROWS_PER_CALL, rows.count - done),
                             (hsize_t)table->columns};
        char *piece = data + done * table->columns * (int64_t)H5Tget_size(table->type);
        hid_t in_memory = h5_checked(
            file, H5Screate_simple(table->columns > 1 ? 2 : 1, extent, NULL), table->name);
        hid_t in_file = h5_checked(file, H5Dget_space(dataset), table->name);
        h5_checked(file, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, extent, NULL),
                   table->name);
        h5_checked(file,
                   file->mode == H5_WRITING
                       ? H5Dwrite(dataset, table->type, in_memory, in_file, H5P_DEFAULT, piece)
                       : H5Dread(dataset, table->type, in_memory, in_file, H5P_DEFAULT, piece),
                   table->name);
        H5Sclose(in_file);
        H5Sclose(in_memory);
    }
}

/* A piece at a time, and in the stored type, so that rounding is no difference. */
static void check_table(H5File *file, const H5Table *table, hid_t stored_type, Range rows,
                        const char *data)
{
    H5Table stored = *table;
    stored.type = stored_type;
    size_t row_bytes = (size_t)table->columns * H5Tget_size(table->type);
    int64_t piece_rows = size_min(rows.count, size_divide_up(CHECK_BYTES, (int64_t)row_bytes));
    char *found = NULL;
    h5_refuse(file, host_allocate(2 * piece_rows, row_bytes, &found));

    for (int64_t done = 0; found && done < rows.count && !file->status; done += piece_rows) {
        Range piece = range_overlap(rows, (Range){rows.first + done, piece_rows});
        size_t values = (size_t)piece.count * (size_t)table->columns;
        char *written = found + (size_t)piece_rows * row_bytes;
        memcpy(written, data + (size_t)done * row_bytes, (size_t)piece.count * row_bytes);
        h5_checked(file, H5Tconvert(table->type, stored_type, values, written, NULL, H5P_DEFAULT),
                   table->name);
        h5_read_table(file, &stored, piece, found);
        h5_compare(file, table->name, found, written, values * H5Tget_size(stored_type));
    }
    free(found);
}

static void create_table(H5File *file, const H5Table *table, hid_t stored_type)
{
    hsize_t extent[2] = {(hsize_t)table->rows, (hsize_t)table->columns};
    hid_t space = H5Screate_simple(table->columns > 1 ? 2 : 1, extent, NULL);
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

void h5_write_table(H5File *file, const H5Table *table, hid_t stored_type, Range rows,
                    const void *data)
{
    if (file->mode == H5_LAYING_OUT) {
        create_table(file, table, stored_type);
    } else if (file->mode == H5_CHECKING_LAYOUT) {
        h5_read_table(file, table, (Range){0}, NULL);
    } else if (file->mode == H5_CHECKING) {
        check_table(file, table, stored_type, rows, data);
    } else {
        hid_t dataset = h5_checked(file, H5Dopen2(file->id, table->name, H5P_DEFAULT), table->name);
        move_rows(file, table, dataset, rows, (char *)data);
        h5_checked(file, H5Dclose(dataset), table->name);
    }
}

void h5_read_table(H5File *file, const H5Table *table, Range rows, void *data)
{
    hid_t dataset = h5_checked(file, H5Dopen2(file->id, table->name, H5P_DEFAULT), table->name);
    hid_t space = h5_checked(file, H5Dget_space(dataset), table->name);
    hsize_t extent[H5S_MAX_RANK] = {0, 1};
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    if (dimensions != (table->columns > 1 ? 2 : 1) || extent[0] != (hsize_t)table->rows ||
        extent[1] != (hsize_t)table->columns) {
        h5_refuse(file, bad_input("%s does not have the %" PRId64 " by %d values that the header "
                                  "calls for",
                                  table->name, table->rows, table->columns));
    } else {
        move_rows(file, table, dataset, rows, data);
    }
    H5Sclose(space);
    H5Dclose(dataset);
}

static void describe(H5File *file, hid_t dataset, H5Table *table)
{
    hid_t space = h5_checked(file, H5Dget_space(dataset), table->name);
    hid_t type = h5_checked(file, H5Dget_type(dataset), table->name);
    hsize_t extent[H5S_MAX_RANK] = {0, 1};
    H5Sget_simple_extent_dims(space, extent, NULL);
    table->rows = (int64_t)extent[0];
    table->columns = (int)extent[1];
    table->type = H5Tget_class(type) == H5T_FLOAT     ? H5T_NATIVE_DOUBLE
                  : H5Tget_sign(type) == H5T_SGN_NONE ? H5T_NATIVE_UINT64
                                                      : H5T_NATIVE_INT64;
    if (table->rows < 0 || extent[1] < 1 || extent[1] > CHECK_BYTES) {
        h5_refuse(file, bad_input("%s has a shape that slabwise does not write", table->name));
    }
    H5Tclose(type);
    H5Sclose(space);
}

bool h5_table_at(H5File *file, int index, H5Table *table)
{
    H5G_info_t root = {0};
    h5_checked(file, H5Gget_info(file->id, &root), "its contents");
    for (hsize_t link = 0; link < root.nlinks && !file->status; link++) {
        *table = (H5Table){.name = "/"};
        h5_checked(file,
                   H5Lget_name_by_idx(file->id, ".", H5_INDEX_NAME, H5_ITER_INC, link,
                                      table->name + 1, sizeof table->name - 1, H5P_DEFAULT),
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
