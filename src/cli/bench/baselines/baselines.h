/* What the benchmarks measure the real kernels against. */
#pragma once

#include "device/device.h"
#include "kernels/common/precision.h"
#include "kernels/dense/matrix.h"

/* Gravity as a textbook has it, each ordered pair on its own: the shared-memory kernel on a GPU,
 * the plain loop on one thread of a CPU. G is 1. */
typedef struct {
    int64_t count;
    int64_t targets; /* the first bodies, whose accelerations are wanted */
    double softening;
    const void *bodies; /* x, y, z and mass of each, as reals */
    void *acceleration; /* x, y and z of each target, as reals */
} Textbook;

/* Nothing but independent multiply-adds, on every core that kernels may use. */
typedef struct {
    int64_t rounds;
    double *sink; /* keeps the compiler from dropping the work */
} Peak;

/* A matrix in compressed rows, bound to the two vectors of its product. */
typedef struct {
    Stream *stream;
    int rows;
    int nonzeros;
    int32_t *starts;
    int32_t *columns;
    double *values;
    double *vector;
    double *product;
    void *state; /* the back end's */
} PlainMatrix;

/* Sparse algebra as libraries offer it, one call for each operation: cuSPARSE and cuBLAS on a GPU,
 * plain loops on a CPU. Those run at once, so the stream must be idle. Vectors have the matrix's
 * rows. Call `close` afterwards, also if `open` fails. */
typedef struct {
    Status (*open)(PlainMatrix *matrix);
    void (*close)(PlainMatrix *matrix);

    Status (*multiply)(const PlainMatrix *matrix);
    Status (*dot)(const PlainMatrix *matrix, const double *x, const double *y, double *on_host);
    Status (*add)(const PlainMatrix *matrix, double factor, const double *x, double *y);
    Status (*scale)(const PlainMatrix *matrix, double factor, double *x);
    Status (*weigh)(const PlainMatrix *matrix, const double *weights, const double *x, double *y);
} PlainAlgebra;

/* c = a b for whole matrices, in one plain call to cuBLAS, or to OpenBLAS with its own threads.
 * `state` starts as NULL, and the first call may fill it in. Call `close` afterwards. */
typedef struct {
    Status (*multiply)(Stream *stream, const MatrixMultiply *product, void **state);
    void (*close)(void *state);
} PlainGemm;
