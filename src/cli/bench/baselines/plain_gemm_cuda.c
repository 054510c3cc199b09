#include "cli/bench/baselines/table.h"
#include "kernels/dense/cublas_cuda.h"

#include <stdlib.h>

typedef struct {
    Cublas library;
    cublasHandle_t handle;
} State;

static Status open_state(void **opened)
{
    TRY(host_allocate(1, sizeof(State), opened));
    State *state = *opened;
    TRY(cublas_load(&state->library));
    TRY_CUBLAS(&state->library, cublasCreate_v2, &state->handle);
    return OK;
}

/* An error here can only repeat one already reported. */
static void close_state(void *opened)
{
    State *state = opened;
    if (state && state->handle) {
        (void)state->library.cublasDestroy_v2(state->handle);
    }
    free(state);
}

/* cuBLAS stores by columns: to it, c = a b is the transposed c = b a. */
static Status multiply(Stream *stream, const MatrixMultiply *product, void **opened)
{
    static const float FLOATS[] = {0, 1};
    static const double DOUBLES[] = {0, 1};
    TRY(*opened ? OK : open_state(opened));
    State *state = *opened;
    bool single = product->precision == PRECISION_SINGLE;
    cudaDataType_t type = single ? CUDA_R_32F : CUDA_R_64F;
    const void *zero = single ? (const void *)&FLOATS[0] : &DOUBLES[0];
    const void *one = single ? (const void *)&FLOATS[1] : &DOUBLES[1];
    View a = product->a;
    View b = product->b;
    View c = product->c;
    TRY_CUBLAS(&state->library, cublasSetStream_v2, state->handle, stream->handle);
    TRY_CUBLAS(&state->library, cublasGemmEx, state->handle, CUBLAS_OP_N, CUBLAS_OP_N,
               (int)c.columns, (int)c.rows, (int)a.columns, one, b.data, type, (int)b.stride,
               a.data, type, (int)a.stride, zero, c.data, type, (int)c.stride,
               single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
    return OK;
}

void cuda_add_plain_gemm(BaselineKernels *kernels)
{
    kernels->plain_gemm = (PlainGemm){multiply, close_state};
}
