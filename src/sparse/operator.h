/* The matrix on the devices, as something to multiply by. */
#pragma once

#include "sparse/part.h"

/* Start it zeroed. */
typedef struct {
    Runtime *runtime;
    Part parts[ROW_KINDS];
    Halo halo;
} Operator;

/* Rows in a tile, and so the order of every sum, depend on the matrix's size alone. */
Slabs operator_slabs(int64_t rows, int ranks);

/* About what a slab takes on the device, without its halo. */
double operator_bytes(double rows, double nonzeros);

/* The most that it takes on the host, from making the slab to saving it. */
double operator_host_bytes(double rows, double nonzeros, bool from_file);

/* What it does take on the device, halo and all. */
int64_t operator_held_bytes(const Operator *matrix);

/* Collective. Call operator_destroy afterwards, also if this fails. */
Status operator_create(Runtime *runtime, const SparseSlab *slab, Operator *matrix);
void operator_destroy(Operator *matrix);

/* Collective. Queues the product, and this rank's part of its dots. Both are left out if `halt`, on
 * the device, is not zero by then. */
Status operator_multiply(Operator *matrix, const double *vector, const int64_t *halt,
                         SparseTarget target);
