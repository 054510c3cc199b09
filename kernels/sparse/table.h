/* The kernels of sparse solves. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/sparse/krylov.h"
#include "kernels/sparse/spmv.h"

typedef struct {
    Status (*sparse_gather)(Stream *stream, const SparseGather *arguments);
    Status (*sparse_pieces)(Stream *stream, const SparsePieces *arguments);
    Status (*sparse_rows)(Stream *stream, const SparseRows *arguments);
    Status (*sweep)(Stream *stream, const Sweep *arguments);
    Status (*gram_schmidt)(Stream *stream, const GramSchmidt *arguments);
    Status (*decide)(Stream *stream, const Decision *arguments);
} SparseKernels;

SparseKernels sparse_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_sparse_kernels(SparseKernels *kernels);
void cpu_add_krylov_kernels(SparseKernels *kernels);
void cuda_add_sparse_kernels(SparseKernels *kernels);
void cuda_add_krylov_kernels(SparseKernels *kernels);
