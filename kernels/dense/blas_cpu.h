/* The two halves of a product on the CPU, for a task that divides the work in its own way. */
#pragma once

#include "kernels/dense/matrix.h"

/* Queues a task whose argument is the product, and declares what it reads and writes. */
Status blas_cpu_submit(Stream *stream, HostTask *task, const MatrixMultiply *product);

/* One call to OpenBLAS, at once. It ignores the tiles. */
void blas_cpu_gemm(const MatrixMultiply *product);
