/* Matrix products through OpenBLAS. Its own threads would make the bits depend on their number, so
 * each call has one, and OpenMP deals out the tiles. */
#include "kernels/dense/blas_cpu.h"

#include "kernels/common/cpu.h"
#include "kernels/dense/table.h"

#include <cblas.h>
#include <stdio.h>
#include <strings.h>

static Status open_blas(Device *device, Blas *blas)
{
    const char *core = openblas_get_corename();
    *blas = (Blas){.assumes_old_processor =
                       device->simd > SIMD_PLAIN && strcasecmp(core, "Prescott") == 0};
    snprintf(blas->name, sizeof blas->name, "OpenBLAS (%s)", core);
    return OK;
}

static void close_blas(Blas *blas)
{
    *blas = (Blas){0};
}

void blas_cpu_gemm(const MatrixMultiply *product)
{
    View a = product->a;
    View b = product->b;
    View c = product->c;
    if (product->precision == PRECISION_SINGLE) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)c.rows, (int)c.columns,
                    (int)a.columns, 1, a.data, (int)a.stride, b.data, (int)b.stride, product->adds,
                    c.data, (int)c.stride);
    } else {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)c.rows, (int)c.columns,
                    (int)a.columns, 1, a.data, (int)a.stride, b.data, (int)b.stride, product->adds,
                    c.data, (int)c.stride);
    }
}

Status blas_cpu_submit(Stream *stream, HostTask *task, const MatrixMultiply *product)
{
    Access accesses[] = {READS_VIEW(product->a, product->precision),
                         READS_VIEW(product->b, product->precision),
                         WRITES_VIEW(product->c, product->precision)};
    return CPU_LAUNCH(stream, "multiply", task, product, accesses);
}

static void run_tiles(const void *arguments, int threads)
{
    int64_t tiles = multiply_tile_count(arguments);
    openblas_set_num_threads(1);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t index = 0; index < tiles; index++) {
        MatrixMultiply tile = multiply_tile(arguments, index);
        blas_cpu_gemm(&tile);
    }
}

static Status multiply(Stream *stream, const MatrixMultiply *product)
{
    return blas_cpu_submit(stream, run_tiles, product);
}

/* Residues are multiplied as floats, which add 2^10 products of bytes exactly; few processors
 * multiply bytes faster. A patch of sums and its factors fit on a thread's stack. */
enum { PATCH = 192, CHUNK = 256 };

static void widen(Residues residues, int plane, Range vectors, Range chunk, float *wide)
{
    const int8_t *bytes = residues.data + plane * residues_plane_bytes(residues) +
                          vectors.first * residues.depth + chunk.first;
    for (int64_t vector = 0; vector < vectors.count; vector++) {
#pragma omp simd
        for (int64_t at = 0; at < chunk.count; at++) {
            wide[vector * CHUNK + at] = bytes[vector * residues.depth + at];
        }
    }
}

static void multiply_patch(const ResidueMultiply *product, int plane, Range rows, Range columns)
{
    float left[PATCH * CHUNK];
    float right[PATCH * CHUNK];
    float part[PATCH * PATCH];
    int64_t width = product->right.vectors;
    int32_t *sums =
        product->sums + (plane * product->left.vectors + rows.first) * width + columns.first;

    for (int64_t at = 0; at < product->left.depth; at += CHUNK) {
        Range chunk = {at, size_min(CHUNK, product->left.depth - at)};
        widen(product->left, plane, rows, chunk, left);
        widen(product->right, plane, columns, chunk, right);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows.count, (int)columns.count,
                    (int)chunk.count, 1, left, CHUNK, right, CHUNK, 0, part, PATCH);
        for (int64_t i = 0; i < rows.count; i++) {
#pragma omp simd
            for (int64_t j = 0; j < columns.count; j++) {
                sums[i * width + j] = (at ? sums[i * width + j] : 0) + (int32_t)part[i * PATCH + j];
            }
        }
    }
}

static void run_residues(const void *arguments, int threads)
{
    const ResidueMultiply *product = arguments;
    int64_t rows = product->left.vectors;
    int64_t columns = product->right.vectors;
    openblas_set_num_threads(1);
#pragma omp parallel for num_threads(threads) collapse(3) schedule(dynamic)
    for (int plane = 0; plane < product->moduli; plane++) {
        for (int64_t i = 0; i < rows; i += PATCH) {
            for (int64_t j = 0; j < columns; j += PATCH) {
                multiply_patch(product, plane, (Range){i, size_min(PATCH, rows - i)},
                               (Range){j, size_min(PATCH, columns - j)});
            }
        }
    }
}

static Status multiply_residues(Stream *stream, const ResidueMultiply *product)
{
    int64_t sums = product->moduli * product->left.vectors * product->right.vectors;
    Access accesses[] = {
        READS(product->left.data, product->moduli * residues_plane_bytes(product->left)),
        READS(product->right.data, product->moduli * residues_plane_bytes(product->right)),
        WRITES(product->sums, BYTES_OF(int32_t, sums))};
    return CPU_LAUNCH(stream, "multiply residues", run_residues, product, accesses);
}

void cpu_add_blas_kernels(DenseKernels *kernels)
{
    kernels->blas_open = open_blas;
    kernels->blas_close = close_blas;
    kernels->matrix_multiply = multiply;
    kernels->residue_multiply = multiply_residues;
}
