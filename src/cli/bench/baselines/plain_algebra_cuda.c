#include "cli/bench/baselines/table.h"
#include "kernels/dense/cublas_cuda.h"

#include <cusparse.h>
#include <stdlib.h>

#define CUSPARSE_FUNCTIONS(EACH)                                                                   \
    EACH(cusparseCreate)                                                                           \
    EACH(cusparseCreateCsr)                                                                        \
    EACH(cusparseCreateDnVec)                                                                      \
    EACH(cusparseDestroy)                                                                          \
    EACH(cusparseDestroyDnVec)                                                                     \
    EACH(cusparseDestroySpMat)                                                                     \
    EACH(cusparseGetErrorString)                                                                   \
    EACH(cusparseSetStream)                                                                        \
    EACH(cusparseSpMV)                                                                             \
    EACH(cusparseSpMV_bufferSize)

typedef struct {
    CUSPARSE_FUNCTIONS(LIBRARY_MEMBER)
    __typeof__(&cusparseSpMV) preprocess; /* NULL before CUDA 12.4 */
} Cusparse;

typedef struct {
    Cublas cublas;
    Cusparse cusparse;
    cublasHandle_t dense;
    cusparseHandle_t sparse;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t vector;
    cusparseDnVecDescr_t product;
    void *workspace;
} State;

static Status cusparse_load(Cusparse *functions)
{
    Library library;
    TRY(library_open("cuSPARSE", "libcusparse", CUSPARSE_VER_MAJOR, &library));
    CUSPARSE_FUNCTIONS(LIBRARY_FIND)
    status_free(library_find(library, "cusparseSpMV_preprocess", &functions->preprocess));
    return OK;
}

static Status cusparse_status(const State *state, cusparseStatus_t status, const char *call)
{
    return status == CUSPARSE_STATUS_SUCCESS
               ? OK
               : failure("cuSPARSE: %s, in %s", state->cusparse.cusparseGetErrorString(status),
                         call);
}

#define TRY_CUSPARSE(state, function, ...)                                                         \
    TRY(cusparse_status(state, (state)->cusparse.function(__VA_ARGS__), #function))

#define TRY_PRODUCT(state, function, last)                                                         \
    TRY_CUSPARSE(state, function, (state)->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &(double){1}, \
                 (state)->matrix, (state)->vector, &(double){0}, (state)->product, CUDA_R_64F,     \
                 CUSPARSE_SPMV_ALG_DEFAULT, last)

static Status open_matrix(PlainMatrix *matrix)
{
    TRY(host_allocate(1, sizeof(State), &matrix->state));
    State *state = matrix->state;
    TRY(cublas_load(&state->cublas));
    TRY(cusparse_load(&state->cusparse));
    TRY_CUBLAS(&state->cublas, cublasCreate_v2, &state->dense);
    TRY_CUBLAS(&state->cublas, cublasSetStream_v2, state->dense, matrix->stream->handle);
    TRY_CUSPARSE(state, cusparseCreate, &state->sparse);
    TRY_CUSPARSE(state, cusparseSetStream, state->sparse, matrix->stream->handle);

    TRY_CUSPARSE(state, cusparseCreateCsr, &state->matrix, matrix->rows, matrix->rows,
                 matrix->nonzeros, matrix->starts, matrix->columns, matrix->values,
                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
    TRY_CUSPARSE(state, cusparseCreateDnVec, &state->vector, matrix->rows, matrix->vector,
                 CUDA_R_64F);
    TRY_CUSPARSE(state, cusparseCreateDnVec, &state->product, matrix->rows, matrix->product,
                 CUDA_R_64F);

    size_t bytes = 0;
    TRY_PRODUCT(state, cusparseSpMV_bufferSize, &bytes);
    TRY(device_allocate(matrix->stream->device, (int64_t)bytes, &state->workspace));
    if (state->cusparse.preprocess) {
        TRY_PRODUCT(state, preprocess, state->workspace);
    }
    return OK;
}

/* An error here can only repeat one already reported. */
static void close_matrix(PlainMatrix *matrix)
{
    State *state = matrix->state;
    if (!state) {
        return;
    }
    if (state->product) {
        (void)state->cusparse.cusparseDestroyDnVec(state->product);
    }
    if (state->vector) {
        (void)state->cusparse.cusparseDestroyDnVec(state->vector);
    }
    if (state->matrix) {
        (void)state->cusparse.cusparseDestroySpMat(state->matrix);
    }
    if (state->sparse) {
        (void)state->cusparse.cusparseDestroy(state->sparse);
    }
    if (state->dense) {
        (void)state->cublas.cublasDestroy_v2(state->dense);
    }
    device_release(matrix->stream->device, state->workspace);
    free(state);
    matrix->state = NULL;
}

static Status multiply(const PlainMatrix *matrix)
{
    const State *state = matrix->state;
    TRY_PRODUCT(state, cusparseSpMV, state->workspace);
    return OK;
}

static Status dot(const PlainMatrix *matrix, const double *x, const double *y, double *result)
{
    const State *state = matrix->state;
    TRY_CUBLAS(&state->cublas, cublasDdot_v2, state->dense, matrix->rows, x, 1, y, 1, result);
    return OK;
}

static Status add(const PlainMatrix *matrix, double factor, const double *x, double *y)
{
    const State *state = matrix->state;
    TRY_CUBLAS(&state->cublas, cublasDaxpy_v2, state->dense, matrix->rows, &factor, x, 1, y, 1);
    return OK;
}

static Status scale(const PlainMatrix *matrix, double factor, double *x)
{
    const State *state = matrix->state;
    TRY_CUBLAS(&state->cublas, cublasDscal_v2, state->dense, matrix->rows, &factor, x, 1);
    return OK;
}

static Status weigh(const PlainMatrix *matrix, const double *weights, const double *x, double *y)
{
    const State *state = matrix->state;
    TRY_CUBLAS(&state->cublas, cublasDdgmm, state->dense, CUBLAS_SIDE_LEFT, matrix->rows, 1, x,
               matrix->rows, weights, 1, y, matrix->rows);
    return OK;
}

void cuda_add_plain_algebra(BaselineKernels *kernels)
{
    kernels->plain_algebra =
        (PlainAlgebra){open_matrix, close_matrix, multiply, dot, add, scale, weigh};
}
