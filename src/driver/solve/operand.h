/* A matrix or a vector as the user names it: a file, or a recipe. */
#pragma once

#include "io/matrices/matrix_file.h"
#include "sparse/generator.h"
#include "sparse/reorder/reorder.h"

/* Start it zeroed but for `reordering`. */
typedef struct {
    Reordering reordering; /* of a matrix */
    const char *name;
    MatrixFile file;        /* of a recipe, only its sizes */
    RowGenerator generator; /* of a file, it is zeroed */
} Operand;

/* Collective. `key` is for random entries. Close the file afterwards, also if this fails. */
Status operand_open(World *world, const char *name, const TableOptions *table, uint64_t key,
                    Operand *operand);

/* If `b` is empty and the matrix's file has a right-hand side, names that in `b`. */
Status operand_default_right_hand_side(const Operand *matrix, Path b);

/* Collective. If what was opened as b is a matrix with a right-hand side, opens that instead. */
Status operand_take_right_hand_side(World *world, Operand *b);

/* These refuse a matrix that is not square, and what is not a vector of its size. */
Status operand_check_matrix(const Operand *matrix);
Status operand_check_vector(const Operand *vector, const char *role, const Operand *matrix);

/* Before the matrix is read: at least its rows. */
double operand_guess_nonzeros(const Operand *matrix);

/* Before a matrix of so many rows is made. It is certain only for a recipe. */
bool operand_may_be_reordered(const Operand *matrix, int64_t rows);

/* Collective. For a matrix whose shape is set. Without `fills` it gets only its layouts, which for
 * a file are those of the input's order. */
Status operand_make_csr(World *world, const Operand *matrix, bool fills, CsrMatrix *csr);

/* Collective. Fills in the zeroed elements for the rank's rows of a matrix, on the host. */
Status operand_read_vector(World *world, const Operand *vector, const CsrMatrix *csr,
                           double *values);

/* A slab on the host, and its making. */
void operand_count_memory(Memory *counter, const Operand *matrix, Slabs row_layout, SlabSize size);
