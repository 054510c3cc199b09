/* A matrix or a vector as the user names it: a file, or a recipe. */
#pragma once

#include "sparse/sparse_slab.h"

/* Start it zeroed. */
typedef struct {
    const char *name;
    MatrixFile file;  /* of a recipe, only its sizes */
    RowRecipe recipe; /* of a file, it has no function */
} Operand;

/* Collective. `key` is for random entries. Close the file afterwards, also if this fails. */
Status operand_open(World *world, const char *name, const TableOptions *table, uint64_t key,
                    Operand *operand);

/* These refuse a matrix that is not square, and what is not a vector of its size. */
Status operand_check_matrix(const Operand *matrix);
Status operand_check_vector(const Operand *vector, const char *role, const Operand *matrix);

/* Before the matrix is read: at least its rows. */
double operand_guess_nonzeros(const Operand *matrix);

/* Collective; see sparse_slab.h. */
Status operand_make_slab(World *world, const Operand *matrix, bool fills, SparseSlab *slab);

/* Collective. Fills a zeroed part of a column, on the host. */
Status operand_read_vector(World *world, const Operand *vector, MatrixBlock *block);

/* The seven-point Laplacian on a grid whose first side runs fastest, with zeros outside. */
RowRecipe operand_poisson(int64_t x, int64_t y, int64_t z);
bool operand_is_poisson(const Operand *operand);
