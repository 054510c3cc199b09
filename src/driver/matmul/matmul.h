/* The state of a matmul run, and how it comes by it: from the user's factors, or from a checkpoint.
 * workload.c runs it. */
#pragma once

#include "dense/product.h"
#include "driver/matmul/factors.h"
#include "driver/workload.h"
#include "io/matrices/matrix_output.h"

typedef struct {
    World *world;
    Machine machine;
    MatmulSettings *settings;
    MatrixFile files[2];
    Checkpoint *checkpoint; /* NULL unless the run goes on */
    MatrixOutput output;    /* its path is empty if there is none */

    Problem problem;
    int64_t entry_bytes;
    char *method; /* the name of the one asked for */
    SummaSchedule schedule;
    int64_t step;

    Blocks blocks;
    Product product;
    Writer *writer;
    FreivaldsResult check;
} Matmul;

/* These are a Workload's. */
Status matmul_create(World *world, Machine machine, void *memory, void **self);
Status matmul_load(World *world, Machine machine, void *memory, Checkpoint *checkpoint,
                   void **self);
void matmul_destroy(void *self);
Status matmul_verify(void *self);
Status matmul_save(void *self, CheckpointContents *contents);

Precision matmul_precision(const Matmul *matmul);
Tiling matmul_tiling(const Matmul *matmul, int ranks);

/* A job with a checkpoint's sizes and no data, for rank 0 of this tiling. */
WriteJob matmul_plan_checkpoint(const Matmul *matmul, const Tiling *tiling);

/* Collective. Creates the blocks, and fills them. */
Status matmul_upload(Matmul *matmul, Runtime *runtime);
