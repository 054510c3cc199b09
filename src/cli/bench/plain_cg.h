/* The baseline of bench solve: the whole matrix on rank 0, and conjugate gradients as a loop of
 * library calls, with its scalars on the host. */
#pragma once

#include "cli/bench/baselines/baselines.h"
#include "runtime/memory.h"
#include "sparse/csr.h"

/* Start it zeroed. */
typedef struct {
    Runtime *runtime;
    Memory memory;      /* only rank 0 takes any */
    PlainMatrix matrix; /* multiplies p into q */
    double *b;
    double *inverse; /* of the diagonal */
    double *x;
    double *r;
    double *z;
    bool jacobi;
    double rho;
    double residual; /* the norm of the recursively updated one */
} PlainCg;

/* On rank 0. Gathering the values is a stage. */
void plain_cg_count_memory(Memory *counter, int64_t rows, double nonzeros);

/* Collective; `b` has the slab's rows. Call plain_cg_destroy afterwards, also if this fails. */
Status plain_cg_create(Runtime *runtime, const CsrMatrix *csr, const double *b, PlainCg *cg);
void plain_cg_destroy(PlainCg *cg);

/* For rank 0. Both wait for the device. The first sets x to zero. */
Status plain_cg_start(PlainCg *cg, bool jacobi);
Status plain_cg_iterate(PlainCg *cg, int iterations);
