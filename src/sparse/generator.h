/* Matrices whose rows are computed. Each rank makes only its own. */
#pragma once

#include "sparse/csr.h"

typedef struct RowGenerator RowGenerator;

struct RowGenerator {
    int64_t sizes[3]; /* these two are for the functions */
    uint64_t key;

    /* Returns the row's length. Unless `columns` is NULL it also writes the entries, in ascending
     * order of their columns. Several threads call it at once. */
    int64_t (*make_row)(const RowGenerator *generator, int64_t row, int64_t *columns,
                        double *values);

    /* The entries of the rows before this one, where a formula gives them; else NULL. */
    int64_t (*count_before)(const RowGenerator *generator, int64_t row);

    /* The most ghosts of a slab of this many rows; NULL if its entries may be in any column. */
    int64_t (*count_ghosts)(const RowGenerator *generator, int64_t rows, int ranks);
};

enum { POISSON_STENCIL_POINTS = 7 };

/* The seven-point Laplacian on a grid whose first side runs fastest, with zeros outside. It is
 * known to be symmetric and evenly scaled, so a solve skips most of its analysis. */
RowGenerator generator_poisson(int64_t x, int64_t y, int64_t z);
bool generator_is_poisson(const RowGenerator *generator);

/* Full rows of standard normal entries. */
RowGenerator generator_random(int64_t columns, uint64_t key);

/* csr_largest_slab of a square matrix, with the ghosts. */
SlabSize generator_largest_slab(const RowGenerator *generator, Slabs row_layout, double nonzeros);

/* Collective. Makes a matrix whose shape is set; without `fills`, only its layouts. */
Status csr_generate(World *world, const RowGenerator *generator, bool fills, CsrMatrix *csr);

/* Not collective. Fills in any rank's rows of a matrix that has its layouts. */
Status csr_generate_slab(const RowGenerator *generator, int rank, CsrMatrix *csr);
