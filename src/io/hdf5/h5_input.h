/* What it takes to read HDF5 that other programs wrote, in an H5File of h5.h. */
#pragma once

#include "io/hdf5/h5.h"
#include "io/path.h"

/* An attribute that may be missing, and may be a scalar, an array or a number as text. Returns how
 * many values it has, up to `most`; more are refused. */
int h5_find_numbers(H5File *file, const char *group, const char *name, int most, double *values);

/* The same for one value; NaN if it is missing. */
double h5_find_number(H5File *file, const char *group, const char *name);

/* Where a virtual dataset with these creation properties has that source file, or should have. */
Status h5_find_source(H5File *file, hid_t creation, size_t index, Path source);

/* Refuses a dataset whose values cannot be there: for lack of a filter, of the files that a virtual
 * one draws on, or of bytes. HDF5 would make up zeros for the last two. */
Status h5_check_values(H5File *file, hid_t dataset);

/* The same by name, and it also refuses one that was never written. Says if it holds unsigned
 * integers. */
bool h5_check_numbers(H5File *file, const char *name);
