#include "io/matrices/array_cursor.h"

#include <stdlib.h>

enum { BUFFER_NUMBERS = 1 << 16 };

Status array_cursor_open(const MatrixFile *file, SparseArray array, ArrayCursor *cursor)
{
    const SparseArrays *arrays = file->state;
    *cursor = (ArrayCursor){.reader = arrays->reader, .shape = arrays->shapes[array]};
    if (!cursor->shape.name) {
        return OK;
    }
    int64_t most = size_min(cursor->shape.length, BUFFER_NUMBERS);
    TRY(host_allocate(most, sizeof(int64_t), &cursor->numbers));
    TRY(host_allocate(1, cursor->reader->stream_bytes, &cursor->stream));
    Status status = cursor->reader->open(file, array, cursor->stream);
    if (status) {
        free(cursor->stream);
        cursor->stream = NULL;
    }
    return status;
}

/* The last rank verifies, since its part lies nearest to the array's end. */
Status array_cursor_close(const World *world, ArrayCursor *cursor, Status status)
{
    if (cursor->stream) {
        status = cursor->reader->close(cursor->stream, world->rank == world->size - 1, status);
    }
    free(cursor->stream);
    free(cursor->numbers);
    return status;
}

Status array_cursor_load(ArrayCursor *cursor, int64_t at)
{
    cursor->held = (Range){at, size_min(cursor->shape.length - at, BUFFER_NUMBERS)};
    return cursor->reader->read(cursor->stream, cursor->held, cursor->numbers);
}
