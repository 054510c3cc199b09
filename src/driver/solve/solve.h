/* One run of solve: its state, and how that comes from the inputs or from a checkpoint. The
 * functions are those of driver/workload.h. */
#pragma once

#include "driver/series.h"
#include "driver/solve/operand.h"
#include "io/matrices/matrix_output.h"
#include "sparse/course.h"

typedef struct {
    World *world;
    SolveSettings *settings;
    Operand operands[OPERANDS];
    MatrixOutput output;
    Checkpoint *checkpoint; /* that it goes on from, until it has started */
    bool has_checkpoint;    /* in its folder; that must not outlive the end as the newest */

    SparseSlab slab; /* it keeps its rows only if checkpoints or the equilibration need them */
    Equilibration matrix;
    Solver solver;
    Course course;
    KrylovState saved; /* on its way to a checkpoint, or from one */
    double scale;      /* likewise */

    Writer *writer;
    Series series;
} Solve;

/* A recipe is made again. */
bool solve_saves_matrix(const Solve *solve);

/* --gmres-restart, but no more than the rows. */
int64_t solve_restart(const Solve *solve);

Status solve_create(World *world, Machine machine, void *options, void **self);
Status solve_load(World *world, Machine machine, void *options, Checkpoint *checkpoint,
                  void **self);
void solve_destroy(void *self);
Status solve_verify(void *self);
Status solve_start(void *self, Runtime *runtime);

/* Collective. From the checkpoint or the input; see sparse_slab.h. */
Status solve_make_slab(Solve *solve, bool fills);
