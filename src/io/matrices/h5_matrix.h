/* Matrices as HDF5 datasets, for this folder only. They are read through matrix_file.h. */
#pragma once

#include "io/hdf5/h5_table.h"
#include "io/matrices/matrix_file.h"

/* The block's whole matrix, as a dataset of two dimensions. */
H5Table h5_matrix_table(const char *name, const MatrixBlock *block);

/* Sets the file's precision, and refuses a type that is no real number. */
Status h5_matrix_describe_type(hid_t type, MatrixFile *file);

/* Refuses an HDF5 file that holds anything but that dataset. Other files pass. */
Status h5_matrix_check_alone(const char *path, const char *name);
