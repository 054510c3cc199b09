/* A rank's rows of a square sparse matrix, on the host. The slabs have about equally many nonzeros.
 *
 * A slab is made in two steps, so that a plan can stop after the first: weigh the tiles, which cuts
 * the slabs; then fill in the rows. Every call that takes a World is collective. */
#pragma once

#include "base/host.h"
#include "comm/slabs.h"
#include "io/checkpoint/checkpoint.h"
#include "io/matrices/matrix_file.h"

/* Start it zeroed, but for `slabs` and `threads`. Call sparse_slab_free afterwards, also after a
 * failure. */
typedef struct {
    Slabs slabs;
    int threads;          /* the most for a pass over the rows; fewer than 1 count as 1 */
    int64_t *work_before; /* owns that of the slabs */
    Range rows;
    int64_t nonzeros; /* of all ranks; before the rows are filled in, repeats count each time */

    Range entries;    /* this rank's, among those of all */
    int64_t *starts;  /* of each row's entries, and their end */
    int64_t *columns; /* ascending in each row, with no repeat */
    double *values;
    int64_t *lengths; /* as checkpoints have them; kept only from the first save on */
} SparseSlab;

/* The entries of the slab's own row i. */
static inline Range sparse_slab_row(const SparseSlab *slab, int64_t i)
{
    return (Range){slab->starts[i], slab->starts[i + 1] - slab->starts[i]};
}

static inline int sparse_slab_threads(const SparseSlab *slab)
{
    return host_threads_for(slab->entries.count, slab->threads);
}

/* In a checkpoint, and on the host before `lengths` is made. */
static inline double sparse_slab_bytes(double rows, double nonzeros)
{
    return rows * sizeof(int64_t) + nonzeros * (sizeof(int64_t) + sizeof(double));
}

/* The most for each nonzero while a file is read. */
enum { SPARSE_READING_BYTES = 48 };

/* A matrix that is computed. */
typedef struct RowRecipe RowRecipe;

struct RowRecipe {
    int64_t sizes[3];
    uint64_t key;

    /* Returns the row's length, and writes its entries unless `columns` is NULL. Several threads
     * call it at once. */
    int64_t (*make_row)(const RowRecipe *recipe, int64_t row, int64_t *columns, double *values);

    /* The entries of the rows before this one, where a formula gives them; else NULL. */
    int64_t (*count_before)(const RowRecipe *recipe, int64_t row);
};

Status sparse_slab_generate(World *world, const RowRecipe *recipe, bool fills, SparseSlab *slab);

/* Any rank's rows, by the weighed tiles in `slab->slabs`. Not collective. */
Status sparse_slab_fill(const RowRecipe *recipe, int rank, SparseSlab *slab);

/* Adds repeated entries in ascending order, which no way of reading affects, and drops zeros.
 * Refuses a value that is not finite. */
Status sparse_slab_read(World *world, const MatrixFile *file, bool fills, SparseSlab *slab);

/* The slab must stay as it is until the checkpoint is written. */
Status sparse_slab_save(World *world, SparseSlab *slab, CheckpointContents *contents);
Status sparse_slab_load(World *world, Checkpoint *checkpoint, bool fills, SparseSlab *slab);

/* The first keeps the cuts. */
void sparse_slab_drop_rows(SparseSlab *slab);
void sparse_slab_free(SparseSlab *slab);

/* For sparse_read.c. Between these two, the ranks add each tile's nonzeros to the element of
 * work_before that follows it. */
Status sparse_slab_begin_weighing(World *world, SparseSlab *slab);
Status sparse_slab_cut(World *world, SparseSlab *slab);

/* Zeroed room for the rows and `entries`. Not collective. */
Status sparse_slab_allocate(SparseSlab *slab);
