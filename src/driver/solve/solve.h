/* One run of solve: its state, and how that comes from the inputs or from a checkpoint. The
 * functions are those of driver/workload.h. */
#pragma once

#include "driver/series.h"
#include "driver/solve/operand.h"
#include "driver/solve/settings.h"
#include "io/matrices/matrix_output.h"
#include "sparse/linear_solver.h"

/* What a checkpoint holds of one right-hand side, besides its vectors. */
typedef struct {
    ConvergenceControl control;
    KrylovState state;
    double scale;
} SavedColumn;

typedef struct {
    World *world;
    int ranks; /* of the run, or of the plan */
    SolveSettings *settings;
    Operand operands[OPERANDS];
    MatrixOutput output;
    double set_up_seconds;  /* of the matrix and the solver */
    Checkpoint *checkpoint; /* that it goes on from, until it has started */
    bool has_checkpoint;    /* in its folder; if so, the end is saved too */

    CsrMatrix csr;
    Memory memory;
    int64_t *row_lengths; /* see csr_save */
    NearNullSpace modes;
    int64_t columns; /* of b and x */
    Status multigrid_shortage;
    LinearSolver solver;
    double *x; /* for the writer, unless it is one vector in the input's order */

    /* On their way to a checkpoint, or from one. */
    SavedColumn *saved;
    uint64_t *saved_table;
    int64_t step;
    int64_t stage;
    int64_t is_reordered;

    Writer *writer;
    Series series;
} Solve;

/* A checkpoint holds a matrix from a file. A generated one is generated again. */
bool solve_saves_matrix(const Solve *solve);

KrylovSettings solve_krylov_settings(const Solve *solve);

Status solve_create(World *world, Machine machine, void *options, void **self);
Status solve_load(World *world, Machine machine, void *options, Checkpoint *checkpoint,
                  void **self);
void solve_destroy(void *self);
Status solve_verify(void *self);
Status solve_start(void *self, Runtime *runtime);

/* Collective. From the checkpoint or the input; without `fills`, only its layouts. */
Status solve_make_csr(Solve *solve, bool fills);

/* Collective. For a dry run: refuses more rows than the planned ranks can number. */
Status solve_check_ranks(const Solve *solve);
