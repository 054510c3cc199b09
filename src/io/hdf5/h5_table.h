/* Datasets of one or two dimensions, in an H5File. For this folder only. */
#pragma once

#include "io/hdf5/h5.h"

enum { H5_NAME_BYTES = 512 };

/* A dataset of `rows` by `columns`, or of one dimension if `columns` is 1 and it is no matrix. */
typedef struct {
    char name[H5_NAME_BYTES];
    int64_t rows;
    int64_t columns;
    hid_t type; /* in memory */
    bool is_matrix;
} H5Table;

/* Refuses a user's name that is too long for a table. */
Status h5_check_name(const char *name);

/* This rank's rows may be none. */
void h5_write_table(H5File *file, const H5Table *table, hid_t stored_type, Range rows,
                    const void *data);

/* Describes a dataset in a group, whose name ends in a slash, to be read as 8-byte numbers. False
 * past the last. */
bool h5_table_at(H5File *file, const char *group, int index, H5Table *table);

/* Checks the dataset's shape, and reads these rows, which may be none. */
void h5_read_table(H5File *file, const H5Table *table, Range rows, void *data);

/* The same two for a window of the dataset, whose rows lie `stride` values apart in memory. Ranks
 * that share rows write them in bands; see row_bands.h. */
void h5_write_window(H5File *file, const H5Table *table, hid_t stored_type, Window window,
                     int64_t stride, const void *data);
void h5_read_window(H5File *file, const H5Table *table, Window window, int64_t stride, void *data);

/* Gets the piece's values row by row, and may change them. */
typedef Status H5Visit(void *context, Window piece, void *values);

/* Checks the shape, and visits the window in bounded pieces, in the order that is quickest to read.
 */
void h5_scan_window(H5File *file, const H5Table *table, Window window, H5Visit *visit,
                    void *context);
