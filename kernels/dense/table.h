/* The kernels of dense products. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/dense/matrix.h"
#include "kernels/dense/ozaki.h"

typedef struct {
    /* Call blas_close afterwards, also if blas_open fails. These two queue nothing. */
    Status (*blas_open)(Device *device, Blas *blas);
    void (*blas_close)(Blas *blas);

    Status (*matrix_random[PRECISIONS])(Stream *stream, const MatrixRandom *arguments);
    Status (*matrix_pack[PRECISIONS])(Stream *stream, const MatrixPack *arguments);
    Status (*matrix_checksum[PRECISIONS])(Stream *stream, const MatrixChecksum *arguments);
    Status (*matrix_vector[PRECISIONS])(Stream *stream, const MatrixVector *arguments);
    Status (*matrix_multiply)(Stream *stream, const MatrixMultiply *arguments);

    Status (*statistics[PRECISIONS])(Stream *stream, const Statistics *arguments);
    Status (*split[PRECISIONS])(Stream *stream, const Split *arguments);
    Status (*residue_multiply)(Stream *stream, const ResidueMultiply *arguments);
    Status (*reconstruct[PRECISIONS])(Stream *stream, const Reconstruction *arguments);
} DenseKernels;

DenseKernels dense_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_blas_kernels(DenseKernels *kernels);
void cpu_add_matrix_single(DenseKernels *kernels);
void cpu_add_matrix_double(DenseKernels *kernels);
void cpu_add_ozaki_single(DenseKernels *kernels);
void cpu_add_ozaki_double(DenseKernels *kernels);
void cuda_add_blas_kernels(DenseKernels *kernels);
void cuda_add_matrix_single(DenseKernels *kernels);
void cuda_add_matrix_double(DenseKernels *kernels);
void cuda_add_ozaki_single(DenseKernels *kernels);
void cuda_add_ozaki_double(DenseKernels *kernels);
