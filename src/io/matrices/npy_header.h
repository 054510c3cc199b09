/* The header of NumPy's .npy, versions 1 to 3, in a file or in a member of a .npz. */
#pragma once

#include "base/sizes.h"
#include "io/matrices/number_type.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_MAGIC_BYTES = 6, NPY_MOST_SIDES = 3 };

typedef struct {
    int64_t start; /* of the array, in bytes */
    NumberType type;
    bool by_columns;
    int dimensions;
    int64_t sides[NPY_MOST_SIDES]; /* the first of them; 1 past the last */
} NpyHeader;

/* It is read from its start onwards. */
typedef struct {
    Status (*read)(void *context, Range bytes, void *data);
    void *context;
    int64_t bytes;
} NpySource;

/* Refuses an array of anything but real numbers. */
Status npy_header_read(NpySource source, NpyHeader *header);

/* Only where the array starts, whatever it holds. */
Status npy_header_skip(NpySource source, int64_t *start);

/* What the header and its array take, with up to NPY_MOST_SIDES dimensions. */
double npy_header_total_bytes(const NpyHeader *header);
