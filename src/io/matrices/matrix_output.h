/* Writes a matrix in the format that its name calls for. The file appears under that name only
 * when it is complete. */
#pragma once

#include "comm/world.h"
#include "dense/matrix_block.h"
#include "io/path.h"

typedef struct MatrixWriter MatrixWriter;

typedef struct {
    Path path;
    Path dataset; /* in an HDF5 file */
    const MatrixWriter *writer;
    bool is_new; /* see replace.h for these two */
    Path receipts;
    bool is_vector; /* of one dimension, where the format has that */
    MatrixBlock block;
} MatrixOutput;

/* Collective. Fills in the first three from the value of --output, which may be empty, and is as in
 * io/matrices/matrix_name.h. `dataset` is the default. Refuses a file that holds more than a new
 * one would. */
Status matrix_output_name(World *world, const char *name, const char *dataset,
                          MatrixOutput *output);

/* About the size of the file. */
double matrix_output_bytes(const MatrixOutput *output);

/* Collective. The block is on the host. */
Status matrix_output_write(World *world, const MatrixOutput *output);

/* For matrix_output.c. Each is collective, and fills a draft that rank 0 creates. */
Status npy_write(World *world, const char *draft, const MatrixOutput *output);
Status csv_write(World *world, const char *draft, const MatrixOutput *output);
Status market_write(World *world, const char *draft, const MatrixOutput *output);
