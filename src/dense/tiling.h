/* How C = A B is cut into tiles, and the tiles dealt to a grid of ranks.
 *
 * The tiles depend on the sizes and the kind of device, and on nothing else. A rank's row of the
 * grid gives it a slab of each matrix's rows, and its column a part of that slab. A grid of one
 * column is plain slabs. A rank may own nothing. */
#pragma once

#include "comm/slabs.h"
#include "device/device.h"

typedef enum { MATRIX_A, MATRIX_B, MATRIX_C, MATRICES } MatrixRole;

typedef struct {
    int64_t rows;    /* of A and C */
    int64_t depth;   /* the columns of A, and the rows of B */
    int64_t columns; /* of B and C */
} Extents;

typedef struct {
    Extents size;
    Extents tile;
    int grid_rows;
    int grid_columns;
} Tiling;

/* What the choice of a grid rests on. */
typedef struct {
    DeviceKind device;
    int ranks;
    bool spans_nodes;
    int64_t grid_columns; /* the caller's choice; used if positive and a divisor of the ranks */
} GridRequest;

Tiling tiling_make(Extents size, GridRequest request);

/* A matrix's rows among the grid's rows, and its columns among the grid's columns. */
Slabs tiling_rows(const Tiling *tiling, MatrixRole which);
Slabs tiling_columns(const Tiling *tiling, MatrixRole which);

/* No rank's is larger than rank 0's. */
Window tiling_window(const Tiling *tiling, MatrixRole which, int rank);

/* The steps of a product, which depend on the sizes and the method alone. The depth is cut into
 * panels, which each entry of C adds in ascending order. The columns are dealt block-cyclically to
 * bands, so that each band has work for every column of any grid. A step multiplies one band of one
 * panel. Checkpoints hold this struct. */
typedef struct {
    int64_t depth; /* of a panel */
    int64_t bands;
    int64_t block_bits; /* a band's blocks have 2^block_bits columns */
    int64_t steps;
} SummaSchedule;

SummaSchedule summa_schedule(const Tiling *tiling, bool emulated);
