/* What the writer and the reader of checkpoints share. */
#pragma once

#include "io/checkpoint/checkpoint.h"
#include "io/hdf5/h5_table.h"
#include "io/matrices/h5_matrix.h"

#include <stdio.h>
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL /* a row is so short that a call would take most of the time */
#endif
#include <xxhash.h>

#define CHECKPOINT_GROUP "Slabwise"

static inline hid_t checkpoint_type(ValueType type)
{
    return type == VALUE_REAL       ? H5T_NATIVE_DOUBLE
           : type == VALUE_UNSIGNED ? H5T_NATIVE_UINT64
                                    : H5T_NATIVE_INT64;
}

static inline H5Table checkpoint_table(const Array *array)
{
    H5Table table = {
        .rows = array->total, .columns = array->columns, .type = checkpoint_type(array->type)};
    snprintf(table.name, sizeof table.name, "/%s", array->name);
    return table;
}

static inline H5Table checkpoint_matrix_table(const char *name, const MatrixBlock *block)
{
    char path[H5_NAME_BYTES];
    snprintf(path, sizeof path, CHECKPOINT_MATRICES "/%s", name);
    return h5_matrix_table(path, block);
}

/* Parts add up modulo 2^64, however the rows are cut. */
static inline uint64_t checkpoint_hash(Range rows, int64_t columns, const void *data)
{
    size_t bytes = (size_t)columns * VALUE_BYTES;
    uint64_t sum = 0;
    for (int64_t i = 0; i < rows.count; i++) {
        sum += XXH64((const char *)data + (size_t)i * bytes, bytes, (uint64_t)(rows.first + i));
    }
    return sum;
}
