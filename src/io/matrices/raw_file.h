/* Binary files whose numbers lie at known offsets: .npy and PETSc's. Nothing here is collective. */
#pragma once

#include "io/matrices/matrix_file.h"
#include "io/matrices/number_type.h"

typedef struct {
    FILE *stream; /* close it with fclose() */
    int64_t bytes;
    int64_t offset; /* of the stream */
} RawFile;

Status raw_file_open(const char *path, RawFile *raw);

/* `raw` is a RawFile, and the bytes must lie within it. */
Status raw_file_read(void *raw, Range bytes, void *data);

/* A dense matrix in such a file. */
typedef struct {
    int64_t start; /* in bytes */
    NumberType type;
    bool by_columns;
} RawMatrix;

/* A MatrixFormat's `scan`, for a file whose state is a RawMatrix. */
Status raw_matrix_scan(World *world, const MatrixFile *file, const MatrixScan *scan);
