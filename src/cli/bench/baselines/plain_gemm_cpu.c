#include "cli/bench/baselines/table.h"
#include "kernels/dense/blas_cpu.h"

#include <cblas.h>

static void run(const void *product, int threads)
{
    openblas_set_num_threads(threads);
    blas_cpu_gemm(product);
}

static Status multiply(Stream *stream, const MatrixMultiply *product, void **state)
{
    (void)state;
    return blas_cpu_submit(stream, run, product);
}

static void close_state(void *state)
{
    (void)state;
}

void cpu_add_plain_gemm(BaselineKernels *kernels)
{
    kernels->plain_gemm = (PlainGemm){multiply, close_state};
}
