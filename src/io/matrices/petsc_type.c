#include "io/matrices/petsc_type.h"

#include "io/matrices/sparse_arrays.h"

#include <string.h>

enum { BLOCK_LIMIT = 32 };

PetscType petsc_type_split(char *suffix)
{
    char *colon = strrchr(suffix, ':');
    const char *name = colon ? colon + 1 : suffix;
    PetscType type = strcmp(name, "aij") == 0     ? PETSC_AIJ
                     : strcmp(name, "sbaij") == 0 ? PETSC_SBAIJ
                                                  : PETSC_UNNAMED;
    if (type != PETSC_UNNAMED) {
        *(colon ? colon : suffix) = '\0';
    }
    return type;
}

/* For each block size, from 1 on: whether it is ruled out, and whether an entry lies above the
 * diagonal blocks. */
typedef struct {
    int64_t is_excluded[BLOCK_LIMIT];
    int64_t has_upper[BLOCK_LIMIT];
} BlockSizes;

/* Fails once all sizes are ruled out, which in most files ends the pass within a few rows. */
static Status test_entry(void *context, MatrixRun run)
{
    BlockSizes *sizes = context;
    bool any_is_left = false;
    for (int64_t s = 0; s < BLOCK_LIMIT; s++) {
        if (!sizes->is_excluded[s]) {
            int64_t offset = run.column / (s + 1) - run.row / (s + 1);
            sizes->is_excluded[s] = offset < 0;
            sizes->has_upper[s] |= offset > 0;
            any_is_left |= offset >= 0;
        }
    }
    return any_is_left ? OK : bad_input("has entries below the diagonal blocks");
}

/* The least size for which the entries could be those of SBAIJ, whose blocks are full; else 0. */
static Status find_block_size(World *world, const MatrixFile *file, int64_t *size, bool *has_upper)
{
    BlockSizes sizes = {0};
    for (int64_t s = 1; s <= BLOCK_LIMIT; s++) {
        sizes.is_excluded[s - 1] =
            file->rows != file->columns || file->rows % s != 0 || file->listed % (s * s) != 0;
    }
    Status status = matrix_file_deal(world, file, test_entry, &sizes);
    TRY(world_reduce(world, sizes.is_excluded, BLOCK_LIMIT, REDUCE_MAX));
    TRY(world_reduce(world, sizes.has_upper, BLOCK_LIMIT, REDUCE_MAX));
    for (int64_t s = 0; s < BLOCK_LIMIT; s++) {
        if (!sizes.is_excluded[s]) {
            *size = s + 1;
            *has_upper = sizes.has_upper[s];
            return status;
        }
    }
    status_free(status);
    return OK;
}

Status petsc_type_apply(World *world, PetscType type, MatrixFile *file)
{
    int64_t size = 0;
    bool has_upper = false;
    TRY(type == PETSC_AIJ ? OK : find_block_size(world, file, &size, &has_upper));
    if (type == PETSC_UNNAMED && has_upper) {
        return bad_input("%s: has no entry below its diagonal%s, so it may be half of a symmetric "
                         "Mat of type SBAIJ; add :sbaij to its name if so, and :aij if it is "
                         "triangular",
                         file->path, size > 1 ? " blocks" : "");
    }
    if (type == PETSC_SBAIJ && size == 0) {
        return bad_input("%s: is not of type SBAIJ, which is the upper triangle of a square "
                         "matrix, in full blocks of at most %d rows",
                         file->path, BLOCK_LIMIT);
    }
    if (has_upper) {
        ((SparseArrays *)file->state)->mirrored_blocks = size;
        file->listed *= 2;
    }
    return OK;
}
