/* The sparse matrix-vector product (SpMV) y = A x on the devices, for a matrix of any shape. The
 * interior rows are multiplied while the halo travels, and the boundary rows after it. */
#pragma once

#include "sparse/device_rows.h"
#include "sparse/halo.h"

/* Start it zeroed. It must not move. */
typedef struct {
    Memory memory;
    DeviceRows by_kind[ROW_KINDS];
    Halo halo;
} Spmv;

/* Collective. Copies the matrix to the devices, for bundles of up to `width` vectors; the CSR
 * matrix may be freed afterwards. Call spmv_destroy afterwards, also if this fails. */
Status spmv_create(Runtime *runtime, const CsrMatrix *csr, int width, Spmv *spmv);
void spmv_destroy(Spmv *spmv);

/* As spmv_create, for a caller that already has this matrix's halo on the hosts. */
Status spmv_create_planned(Runtime *runtime, const CsrMatrix *csr, const HostHalo *plan, int width,
                           Spmv *spmv);

/* `x` has the rank's elements in the column layout, and room for at least one; the target is in the
 * row layout. It is left out if `*halt`, on the device, is not zero when the kernels run. */
typedef struct {
    const double *x;
    const int64_t *halt;
    SparseTarget target;
} SpmvProduct;

/* Collective. Queues the products, in one pass over the matrix, and this rank's terms of their
 * targets' dot products. */
Status spmv_multiply(Spmv *spmv, const SpmvProduct *products, int width);

/* Before the rows are known: about what spmv_create takes. */
void spmv_count_memory(Memory *counter, SlabSize size, int width);
