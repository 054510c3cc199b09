/* A matrix or a vector as the user names it: a file, or a recipe. */
#pragma once

#include "io/matrices/matrix_file.h"
#include "sparse/generator.h"
#include "sparse/reorder/reorder.h"

enum { COLUMN_LIMIT = 1 << 16 };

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

/* Refuses a matrix that is not square. */
Status operand_check_matrix(const Operand *matrix);

/* Each vector is a column with the matrix's rows. A single one may be a row. */
Status operand_count_right_hand_sides(const Operand *b, const Operand *matrix, int64_t *columns);
Status operand_check_guess(const Operand *guess, const Operand *matrix, int64_t columns);

/* Before the matrix is read: at least its rows. */
double operand_guess_nonzeros(const Operand *matrix);

/* Before a matrix of so many rows is made. It is certain only for a recipe. */
bool operand_may_be_reordered(const Operand *matrix, int64_t rows);

/* Collective. For a matrix whose shape is set. Without `fills` it gets only its layouts, which for
 * a file are those of the input's order. */
Status operand_make_csr(World *world, const Operand *matrix, bool fills, CsrMatrix *csr);

/* Collective. Fills in the zeroed elements for the rank's rows of a matrix, on the host, of each
 * vector in turn. */
Status operand_read_vectors(World *world, const Operand *vectors, const CsrMatrix *csr,
                            int64_t columns, double *values);

/* A slab on the host, which has no rows if it is implicit, and its making. */
void operand_count_memory(Memory *counter, const Operand *matrix, Slabs row_layout, SlabSize size,
                          bool has_rows);
