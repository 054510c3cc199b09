/* Matrices as HDF5 datasets, for this folder only. They are read through matrix_file.h. */
#pragma once

#include "dense/matrix_block.h"
#include "io/hdf5/h5_table.h"

/* The block's whole matrix, as a dataset of two dimensions. */
H5Table h5_matrix_table(const char *name, const MatrixBlock *block);

/* Refuses an HDF5 file that holds anything but that dataset. Other files pass. */
Status h5_matrix_check_alone(const char *path, const char *name);
