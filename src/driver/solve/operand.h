/* A matrix or a vector as the user names it: a file, or a recipe. */
#pragma once

#include "io/matrices/matrix_file.h"
#include "sparse/generator.h"

/* Start it zeroed. */
typedef struct {
    const char *name;
    MatrixFile file;        /* of a recipe, only its sizes */
    RowGenerator generator; /* of a file, it has no function */
} Operand;

/* Collective. `key` is for random entries. Close the file afterwards, also if this fails. */
Status operand_open(World *world, const char *name, const TableOptions *table, uint64_t key,
                    Operand *operand);

/* These refuse a matrix that is not square, and what is not a vector of its size. */
Status operand_check_matrix(const Operand *matrix);
Status operand_check_vector(const Operand *vector, const char *role, const Operand *matrix);

/* Before the matrix is read: at least its rows. */
double operand_guess_nonzeros(const Operand *matrix);

/* Collective. For a matrix whose shape is set; without `fills`, only its layouts. */
Status operand_make_csr(World *world, const Operand *matrix, bool fills, CsrMatrix *csr);

/* Collective. Fills a zeroed part of a column, on the host. */
Status operand_read_vector(World *world, const Operand *vector, MatrixBlock *block);

/* A slab on the host, and its making. */
void operand_count_memory(Memory *counter, SlabSize size, bool from_file);
