/* What a dataset's attributes say of its stored numbers, by netCDF's and the CF conventions: how
 * they are packed, and which of them stand for no value. For this folder only. */
#pragma once

#include "io/hdf5/h5.h"

enum { MOST_MISSING_VALUES = 16 };

typedef struct {
    double scale; /* value = stored * scale + offset */
    double offset;
    double wrap;     /* added to a negative integer that stands for an unsigned one; else 0 */
    double valid[2]; /* the least and the most that is stored for a value */
    double missing[MOST_MISSING_VALUES];
    int missing_count;
} Packing;

Packing h5_read_packing(H5File *file, const char *name);

/* Whether values differ from what is stored. */
bool packing_changes_values(const Packing *packing);

/* Turns stored numbers into values, in place. Returns the index of the first that is missing, where
 * it stops; else `count`. */
int64_t packing_unpack(const Packing *packing, double *numbers, int64_t count);
