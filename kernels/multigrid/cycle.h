/* The steps of a multigrid cycle. Each is a product s = M x, fused with
 *
 *     out = keep x + again previous + factor D^-1 (rhs - s)
 *
 * A row's entries are added in turn, on both devices. */
#pragma once

#include "kernels/common/bundle.h"
#include "kernels/multigrid/device_csr.h"

enum { CYCLE_THREADS = 256, CYCLE_CHUNK = 8 * CYCLE_THREADS };

/* An array that is NULL counts as zeros, and `inverse` as ones. `previous` may be `out`. */
typedef struct {
    int64_t rows;
    double *out;
    double keep;
    const double *x;
    double again;
    const double *previous;
    double factor;
    const double *inverse;
    const double *rhs;
    const int64_t *halt; /* if that is not zero, the kernel does nothing */
} CycleUpdate;

FORMULA void cycle_store(const CycleUpdate *update, int64_t row, double sum)
{
    double residual = (update->rhs ? update->rhs[row] : 0) - sum;
    double value = update->factor * ((update->inverse ? update->inverse[row] : 1) * residual);
    value += update->x ? update->keep * update->x[row] : 0;
    value += update->previous ? update->again * update->previous[row] : 0;
    update->out[row] = value;
}

/* With a product that is already made, or none. It may be in `out`. */
typedef struct {
    CycleUpdate update;
    const double *product;
} CycleVectors;

FORMULA void cycle_vectors_at(const CycleVectors *job, int64_t row)
{
    if (!*job->update.halt) {
        cycle_store(&job->update, row, job->product ? job->product[row] : 0);
    }
}

/* The vectors x that share a pass over M, and their updates. */
typedef struct {
    int width;
    const double *vectors[BUNDLE_LIMIT];
    CycleUpdate updates[BUNDLE_LIMIT];
} CycleBundle;

/* With the products, for some tiles of rows. */
typedef struct {
    CycleBundle bundle;
    DeviceCsr matrix;
    Range read;        /* the elements of x that these tiles may need */
    int64_t tile_rows; /* at most CYCLE_THREADS */
    int64_t tile_count;
    const int32_t *tiles;
} CycleRows;
