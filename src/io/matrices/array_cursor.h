/* Reads single elements of one of a file's sparse arrays, through a buffer. Not collective. */
#pragma once

#include "io/matrices/sparse_arrays.h"

typedef struct {
    const ArrayReader *reader;
    ArrayShape shape;
    void *stream; /* NULL if there is no such array */
    void *numbers;
    Range held;
} ArrayCursor;

/* Call array_cursor_close afterwards, also if this fails. */
Status array_cursor_open(const MatrixFile *file, SparseArray array, ArrayCursor *cursor);

/* Returns `status`, or a failure that explains it. Every rank must open and close the array. */
Status array_cursor_close(const World *world, ArrayCursor *cursor, Status status);

/* Fills the buffer from this element on. */
Status array_cursor_load(ArrayCursor *cursor, int64_t at);

/* For both, `at` must be below the array's length. */
static inline Status array_cursor_integer(ArrayCursor *cursor, int64_t at, int64_t *number)
{
    TRY(range_holds(cursor->held, at) ? OK : array_cursor_load(cursor, at));
    *number = ((const int64_t *)cursor->numbers)[at - cursor->held.first];
    return OK;
}

static inline Status array_cursor_real(ArrayCursor *cursor, int64_t at, double *number)
{
    TRY(range_holds(cursor->held, at) ? OK : array_cursor_load(cursor, at));
    *number = ((const double *)cursor->numbers)[at - cursor->held.first];
    return OK;
}
