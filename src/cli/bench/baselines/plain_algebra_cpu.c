#include "cli/bench/baselines/table.h"
#include "kernels/common/cpu.h"

static int threads_of(const PlainMatrix *matrix)
{
    return host_threads_for(matrix->rows, matrix->stream->device->threads);
}

static Status open_matrix(PlainMatrix *matrix)
{
    (void)matrix;
    return OK;
}

static void close_matrix(PlainMatrix *matrix)
{
    (void)matrix;
}

static Status multiply(const PlainMatrix *matrix)
{
#pragma omp parallel for num_threads(threads_of(matrix))
    for (int row = 0; row < matrix->rows; row++) {
        double sum = 0;
        for (int e = matrix->starts[row]; e < matrix->starts[row + 1]; e++) {
            sum += matrix->values[e] * matrix->vector[matrix->columns[e]];
        }
        matrix->product[row] = sum;
    }
    return OK;
}

static Status dot(const PlainMatrix *matrix, const double *x, const double *y, double *result)
{
    double sum = 0;
#pragma omp parallel for simd num_threads(threads_of(matrix)) reduction(+ : sum)
    for (int row = 0; row < matrix->rows; row++) {
        sum += x[row] * y[row];
    }
    *result = sum;
    return OK;
}

static Status add(const PlainMatrix *matrix, double factor, const double *x, double *y)
{
#pragma omp parallel for simd num_threads(threads_of(matrix))
    for (int row = 0; row < matrix->rows; row++) {
        y[row] += factor * x[row];
    }
    return OK;
}

static Status scale(const PlainMatrix *matrix, double factor, double *x)
{
#pragma omp parallel for simd num_threads(threads_of(matrix))
    for (int row = 0; row < matrix->rows; row++) {
        x[row] *= factor;
    }
    return OK;
}

static Status weigh(const PlainMatrix *matrix, const double *weights, const double *x, double *y)
{
#pragma omp parallel for simd num_threads(threads_of(matrix))
    for (int row = 0; row < matrix->rows; row++) {
        y[row] = weights[row] * x[row];
    }
    return OK;
}

void cpu_add_plain_algebra(BaselineKernels *kernels)
{
    kernels->plain_algebra =
        (PlainAlgebra){open_matrix, close_matrix, multiply, dot, add, scale, weigh};
}
