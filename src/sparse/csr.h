/* A distributed sparse matrix of any shape, in compressed sparse row (CSR) form on the hosts.
 *
 * Each rank holds a slab of whole rows, with global column indices. The row layout says which rank
 * has which rows of A and of y = A x; the column layout, which has which elements of x.
 *
 * A matrix is made in two steps, so that a plan can stop after the first: count the nonzeros of
 * each tile of rows, which gives every rank about equally many; then fill in the rows. generator.h
 * and assembly.h do both. Every call that takes a World is collective. */
#pragma once

#include "base/host.h"
#include "comm/slabs.h"
#include "comm/world.h"
#include "kernels/sparse/grid_order.h"
#include "runtime/memory.h"

#include <math.h>

/* The most rows or columns of a matrix; and of one rank's slab, whose indices have 32 bits. */
#define SPARSE_ROW_LIMIT ((int64_t)1 << 40)
#define SLAB_ROW_LIMIT ((int64_t)1 << 30)

/* Indices count from 0. */
typedef struct {
    int64_t row;
    int64_t column;
    double value;
} MatrixEntry;

/* Start it zeroed but for `threads`, and call csr_set_shape. Call csr_free afterwards, also after a
 * failure. */
typedef struct {
    int threads; /* the most for a pass over the rows; fewer than 1 count as 1 */
    Slabs row_layout;
    Slabs column_layout;
    int64_t *nonzeros_before; /* each tile of rows, and the end; the layouts borrow it */
    int64_t nonzeros; /* of all ranks; until the rows are filled in, repeats count each time */
    bool is_poisson;  /* see generator_poisson */
    GridOrder grid;   /* if so */

    Range rows;        /* this rank's */
    Range own_columns; /* this rank's elements of x */
    Range entries;     /* this rank's, among those of all */
    int64_t *starts;   /* of each row's entries, and their end */
    int64_t *columns;  /* ascending in each row, with no repeat */
    double *values;
    Memory memory; /* of these three */

    int64_t *input_rows; /* of a reordered matrix, each row's number in the input; else NULL */
} CsrMatrix;

/* A square matrix's column layout follows its row layout. Any other matrix gets even slabs of
 * columns, which the caller may replace before the nonzeros are counted. */
void csr_set_shape(CsrMatrix *csr, int64_t rows, int64_t columns, int ranks);

/* The rows in a tile of the kernels. A layout's tile is a power of two; past 2^30 rows it is a run
 * of the kernels' tiles. */
int64_t csr_tile_rows(Slabs layout);

/* The rank that has an element; and that of each tile, which the caller must free. */
int csr_owner_of(Slabs layout, int64_t element);
Status csr_list_owners(Slabs layout, int **owners);

/* Refuses more than SLAB_ROW_LIMIT rows, columns or ghosts on one rank. */
Status csr_check_slab(int64_t count);

/* The first keeps the layouts and input_rows. */
void csr_drop_rows(CsrMatrix *csr);
void csr_free(CsrMatrix *csr);

/* Whether it is a Poisson matrix whose rows only the devices make; see csr_generate_implicit. */
static inline bool csr_is_implicit(const CsrMatrix *csr)
{
    return csr->is_poisson && !csr->starts;
}

/* In the next five, i counts from this rank's first row. Messages name a row by the first. */
static inline int64_t csr_input_row(const CsrMatrix *csr, int64_t i)
{
    return csr->input_rows ? csr->input_rows[i] : csr->rows.first + i;
}

static inline Range csr_row(const CsrMatrix *csr, int64_t i)
{
    return (Range){csr->starts[i], csr->starts[i + 1] - csr->starts[i]};
}

/* A row's size is the magnitude of its largest entry. */
static inline double csr_row_size(const CsrMatrix *csr, int64_t i)
{
    double size = 0;
    for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
        size = fabs(csr->values[e]) > size ? fabs(csr->values[e]) : size;
    }
    return size;
}

double csr_entry(const CsrMatrix *csr, int64_t i, int64_t column);

static inline double csr_diagonal(const CsrMatrix *csr, int64_t i)
{
    return csr_entry(csr, i, csr->rows.first + i);
}

/* A times a vector of ones, for this rank's rows. */
void csr_sum_rows(const CsrMatrix *csr, double *sums);

static inline int csr_threads(const CsrMatrix *csr)
{
    return host_threads_for(csr->entries.count, csr->threads);
}

/* What a rank's memory depends on. */
typedef struct {
    int64_t rows;
    int64_t tile_rows;
    double nonzeros;
    int64_t ghosts; /* it is taken to send as many elements as it receives */
} SlabSize;

/* The most of any rank, once the nonzeros are counted; until then an even share of `nonzeros`. It
 * has no ghosts, as only the rows tell them. */
SlabSize csr_largest_slab(Slabs row_layout, double nonzeros);

void csr_count_memory(Memory *counter, SlabSize size, bool has_rows, bool is_reordered);

/* The rest is for code that makes a matrix. After csr_begin_count, each rank adds the nonzeros that
 * it knows of in tile t to nonzeros_before[t + 1]. One of the next two then fixes the layouts: the
 * first if any rank may have added to any tile, the second if each has counted only the tiles of
 * its even slab. */
Status csr_begin_count(World *world, CsrMatrix *csr);
Status csr_partition_by_sum(World *world, CsrMatrix *csr);
Status csr_partition_by_gather(World *world, CsrMatrix *csr);

/* Sets `rows`, `own_columns` and `entries` to those of a rank. */
void csr_select_slab(CsrMatrix *csr, int rank);

/* Zeroed room for `rows` and `entries`. */
Status csr_allocate(CsrMatrix *csr);

/* Room for input_rows, which marks the matrix as reordered. */
Status csr_allocate_input_rows(CsrMatrix *csr);

/* The layouts of the same counted matrix on another number of ranks. It borrows all arrays. */
static inline CsrMatrix csr_on_ranks(const CsrMatrix *csr, int ranks)
{
    CsrMatrix other = *csr;
    other.memory = (Memory){0};
    other.row_layout.ranks = other.column_layout.ranks = ranks;
    return other;
}
