/* The baselines of bench matmul: whole matrices on one rank, multiplied by one call to a library.
 */
#pragma once

#include "cli/bench/bench.h"
#include "cli/bench/judge.h"
#include "dense/tiling.h"

/* Start it zeroed. */
typedef struct {
    const Bench *bench;
    const Judge *judge;
    Memory memory;
    MatrixBlock host[MATRICES];   /* pinned */
    MatrixBlock device[MATRICES]; /* on the GPU, if there is one */
    Blas cpu_blas;                /* these two name the libraries */
    Blas gpu_blas;
    void *gemm_state; /* the GPU's; see PlainGemm */
} PlainProduct;

/* Call plain_destroy afterwards, also if this fails. */
Status plain_create(const Bench *bench, const Judge *judge, Precision precision, int64_t n,
                    int64_t seed, PlainProduct *plain);
void plain_destroy(PlainProduct *plain);
void plain_count_memory(Memory *counter, const Bench *bench, Precision precision, int64_t n);

/* One call on the GPU, or without one on the CPU, with the matrices in place. It waits. */
Status plain_multiply(PlainProduct *plain);

/* Judges that call's result, and adds its row. */
Status plain_add_row(PlainProduct *plain, Measurement time, json_t *rows);

/* Adds the rows that a GPU's call is compared with: the CPU's, and its own with the copies. */
Status plain_add_rivals(PlainProduct *plain, json_t *rows);

/* The members that all rows of bench matmul have. */
json_t *bench_add_product_row(json_t *rows, const char *name, const MatrixBlock *c,
                              Measurement time, double peak, double error);
