/* The light kernels on matrices, compiled once for each precision. */
#include "kernels/common/cpu.h"
#include "kernels/common/real.h"
#include "kernels/dense/matrix_math.h"
#include "kernels/dense/table.h"

static Real *row_of(View view, int64_t row)
{
    return (Real *)view.data + row * view.stride;
}

static void run_random(const void *arguments, int threads)
{
    const MatrixRandom *random = arguments;
    View view = random->target;
#pragma omp parallel for num_threads(host_threads_for(view.rows *view.columns, threads))
    for (int64_t i = 0; i < view.rows; i++) {
        for (int64_t j = 0; j < view.columns; j++) {
            row_of(view, i)[j] =
                (Real)entry_random(random->key, random->first_row + i, random->first_column + j);
        }
    }
}

static Status make_random(Stream *stream, const MatrixRandom *random)
{
    Access accesses[] = {WRITES_VIEW(random->target, REAL_PRECISION)};
    return CPU_LAUNCH(stream, "random", run_random, random, accesses);
}

static void run_pack(const void *arguments, int threads)
{
    const MatrixPack *pack = arguments;
    View view = pack->target;
#pragma omp parallel for num_threads(host_threads_for(view.rows *view.columns, threads))
    for (int64_t i = 0; i < view.rows; i++) {
        for (int64_t j = 0; j < view.columns; j++) {
            row_of(view, i)[j] = row_of(pack->source, i)[cyclic_column(pack->cyclic, j)];
        }
    }
}

static Status pack(Stream *stream, const MatrixPack *pack)
{
    Access accesses[] = {READS_VIEW(pack->source, REAL_PRECISION),
                         WRITES_VIEW(pack->target, REAL_PRECISION)};
    return CPU_LAUNCH(stream, "pack", run_pack, pack, accesses);
}

static void run_checksum(const void *arguments, int threads)
{
    const MatrixChecksum *checksum = arguments;
    View view = checksum->source;
    uint64_t sum = (uint64_t)*checksum->sum;
#pragma omp parallel for num_threads(host_threads_for(view.rows * view.columns, threads)) reduction(+ : sum)
    for (int64_t i = 0; i < view.rows; i++) {
        for (int64_t j = 0; j < view.columns; j++) {
            sum +=
                entry_hash(checksum->first_row + i, checksum->first_column + j, row_of(view, i)[j]);
        }
    }
    *checksum->sum = (int64_t)sum;
}

static Status checksum(Stream *stream, const MatrixChecksum *checksum)
{
    Access accesses[] = {READS_VIEW(checksum->source, REAL_PRECISION),
                         WRITES(checksum->sum, sizeof(int64_t))};
    return CPU_LAUNCH(stream, "checksum", run_checksum, checksum, accesses);
}

static void run_matrix_vector(const void *arguments, int threads)
{
    const MatrixVector *product = arguments;
    View view = product->source;
#pragma omp parallel for num_threads(host_threads_for(view.rows *view.columns, threads))
    for (int64_t i = 0; i < view.rows; i++) {
        const Real *row = row_of(view, i);
        double largest = 0;
        for (int64_t j = 0; product->norms && j < view.columns; j++) {
            double size = REAL_CALL(fabs)(row[j]);
            largest = size > largest ? size : largest;
        }
        double unit = unit_scale(largest);
        DoubleDouble total = {0};
        for (int64_t j = 0; j < view.columns; j++) {
            add_product(&total, row[j], product->vector[j], product->norms, unit);
        }
        total.size = product->norms ? sqrt(total.size) / unit : total.size;
        product->results[i] = total;
    }
}

static Status matrix_vector(Stream *stream, const MatrixVector *product)
{
    Access accesses[] = {READS_VIEW(product->source, REAL_PRECISION),
                         READS(product->vector, BYTES_OF(DoubleDouble, product->source.columns)),
                         WRITES(product->results, BYTES_OF(DoubleDouble, product->source.rows))};
    return CPU_LAUNCH(stream, "matrix times vector", run_matrix_vector, product, accesses);
}

void FOR_REAL(cpu_add_matrix)(DenseKernels *kernels)
{
    kernels->matrix_random[REAL_PRECISION] = make_random;
    kernels->matrix_pack[REAL_PRECISION] = pack;
    kernels->matrix_checksum[REAL_PRECISION] = checksum;
    kernels->matrix_vector[REAL_PRECISION] = matrix_vector;
}
