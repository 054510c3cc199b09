/* The kernels of the SpMV and of the Krylov methods. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/sparse/krylov.h"
#include "kernels/sparse/poisson_math.h"

typedef struct {
    Status (*poisson_rows)(Stream *stream, const PoissonRows *arguments);
    Status (*layout_tile)(Stream *stream, const Layout *arguments);
    Status (*layout_entries)(Stream *stream, const Layout *arguments);
    Status (*sparse_gather)(Stream *stream, const SparseGather *arguments);
    Status (*sparse_segments)(Stream *stream, const SparseSegments *arguments);
    Status (*sparse_rows)(Stream *stream, const SparseRows *arguments);
    Status (*vector_update)(Stream *stream, const VectorUpdate *arguments);
    Status (*gram_schmidt)(Stream *stream, const GramSchmidt *arguments);
    Status (*recur)(Stream *stream, const Recurrence *arguments);
} SparseKernels;

SparseKernels sparse_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_layout_kernels(SparseKernels *kernels);
void cpu_add_sparse_kernels(SparseKernels *kernels);
void cpu_add_krylov_kernels(SparseKernels *kernels);
void cuda_add_layout_kernels(SparseKernels *kernels);
void cuda_add_sparse_kernels(SparseKernels *kernels);
void cuda_add_krylov_kernels(SparseKernels *kernels);
