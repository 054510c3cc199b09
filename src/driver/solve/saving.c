#include "driver/solve/saving.h"

#include "driver/matrix_transfer.h"
#include "driver/record.h"
#include "driver/solve/modes.h"
#include "io/matrices/csr_file.h"

#include <stdlib.h>

#define AT(member) offsetof(Solve, member)

static const Field FIELDS[] = {
    {"Step", VALUE_INTEGER, 1, AT(saved.iteration)},
    {"Rows", VALUE_INTEGER, 1, AT(csr.row_layout.elements)},
    {"Nonzeros", VALUE_INTEGER, 1, AT(csr.nonzeros)},
    {"Method", VALUE_INTEGER, 1, AT(solver.control.method)},
    {"Restarts", VALUE_INTEGER, 1, AT(solver.control.restarts)},
    {"IdleRestarts", VALUE_INTEGER, 1, AT(solver.control.idle_restarts)},
    {"BestResidual", VALUE_REAL, 1, AT(solver.control.best)},
    {"Ending", VALUE_INTEGER, 1, AT(solver.control.ending)},
    {"Halt", VALUE_INTEGER, 1, AT(solver.control.halt)},
    {"ResidualAtHalt", VALUE_REAL, 1, AT(solver.control.recursive)},
    {"Scale", VALUE_REAL, 1, AT(scale)},
    {"NormOfB", VALUE_REAL, 1, AT(solver.control.b_norm)},
    {"Age", VALUE_INTEGER, 1, AT(saved.inner)},
    {"Target", VALUE_REAL, 1, AT(saved.target)},
    {"FirstResidual", VALUE_REAL, 1, AT(saved.first_residual)},
    {"Residual", VALUE_REAL, 1, AT(saved.residual)},
    {"Alpha", VALUE_REAL, 1, AT(saved.alpha)},
    {"Beta", VALUE_REAL, 1, AT(saved.beta)},
    {"Omega", VALUE_REAL, 1, AT(saved.omega)},
    {"Rho", VALUE_REAL, 1, AT(saved.rho)},
    {"Reference", VALUE_REAL, 1, AT(saved.reference)},
    {0},
};

/* From CHECKPOINT_WITH_WEIGHTS on. */
static const Field WEIGHT_FIELDS[] = {
    {"Reweightings", VALUE_INTEGER, 1, AT(solver.control.reweightings)},
    {"Goal", VALUE_REAL, 1, AT(solver.control.goal)},
    {"ProgressResidual", VALUE_REAL, 1, AT(solver.control.progress)},
    {"ProgressStep", VALUE_INTEGER, 1, AT(solver.control.progress_iteration)},
    {0},
};

/* Each of these three only in a solve that needs it. */
static const Field REORDERED_FIELDS[] = {
    {"Reordered", VALUE_INTEGER, 1, AT(is_reordered)},
    {0},
};

static const Field MODE_FIELDS[] = {
    {"BlockSize", VALUE_INTEGER, 1, AT(modes.block_size)},
    {"NearNullVectors", VALUE_INTEGER, 1, AT(modes.count)},
    {0},
};

static const Field MINRES_FIELDS[] = {
    {"Minres", VALUE_REAL, sizeof(MinresScalars) / sizeof(double), AT(saved.minres)},
    {0},
};

static const char WEIGHTS[] = "Weights";

typedef struct {
    NamedMatrix each[3];
    int count;
} Matrices;

static MatrixBlock stack_of(const KrylovSolver *solver, double *first, int64_t count)
{
    return (MatrixBlock){PRECISION_DOUBLE,    count, solver->size, {{0, count}, solver->rows},
                         solver->data.stride, first};
}

/* GMRES recomputes its correction from the basis, so that is not saved. Its least-squares problem
 * is the same on every rank: one saves it, and all load it. */
static Matrices list_matrices(const KrylovSolver *solver, double *b, int64_t basis_vectors,
                              bool has_least_squares)
{
    const KrylovMethod *method = solver->method;
    int64_t vectors = (method->has_basis ? VECTOR_CORRECTION : method->vectors) - VECTOR_B;
    int64_t size = least_squares_size(solver->least_squares.restart);
    MatrixBlock least_squares = {PRECISION_DOUBLE,
                                 1,
                                 size,
                                 {{0, has_least_squares}, {0, size}},
                                 size,
                                 solver->least_squares.values};
    return (Matrices){{{"Vectors", stack_of(solver, b, vectors)},
                       {"Basis", stack_of(solver, solver->basis, basis_vectors)},
                       {"LeastSquares", least_squares}},
                      method->has_basis ? 3 : 1};
}

static Matrices matrices_of(const KrylovSolver *solver, bool has_least_squares)
{
    return list_matrices(solver, krylov_vector(&solver->data, VECTOR_B), solver->state->inner + 1,
                         has_least_squares);
}

static Status add_vectors(const KrylovSolver *solver, Matrices matrices, bool has_weights,
                          CheckpointContents *contents)
{
    for (int m = 0; m < matrices.count; m++) {
        TRY(checkpoint_add_matrix(contents, matrices.each[m]));
    }
    NamedMatrix weights = {WEIGHTS, stack_of(solver, solver->data.weights, 1)};
    return has_weights ? checkpoint_add_matrix(contents, weights) : OK;
}

WriteJob saving_plan(const Solve *solve, KrylovPlan plan, double nonzeros, Memory *counter)
{
    KrylovSolver solver = krylov_describe(plan.method, plan.restart, plan.slab.rows);
    solver.size = solve->csr.row_layout.elements;
    CsrMatrix csr = {
        .row_layout = solve->csr.row_layout, .nonzeros = (int64_t)nonzeros, .rows = solver.rows};
    CheckpointContents contents = {0};
    Matrices matrices = list_matrices(&solver, NULL, plan.restart + 1, true);
    status_free(add_vectors(&solver, matrices, plan.has_weights, &contents));
    bool is_reordered = operand_may_be_reordered(&solve->operands[OPERAND_A], solver.size);
    status_free(solve_saves_matrix(solve) ? csr_plan_save(&csr, is_reordered, counter, &contents)
                                          : OK);
    status_free(modes_save(&csr, solve->modes, &contents));
    return record_job(&contents);
}

/* The host has room for one copy of the vectors, so the file before this one must be written. */
Status saving_list(void *self, CheckpointContents *contents)
{
    Solve *solve = self;
    const KrylovSolver *solver = &solve->solver.krylov;
    TRY(writer_finish(solve->writer));
    TRY(add_vectors(solver, matrices_of(solver, solve->world->rank == 0),
                    solver->data.weights != NULL, contents));
    TRY(solve_saves_matrix(solve)
            ? csr_save(solve->world, &solve->csr, &solve->memory, &solve->row_lengths, contents)
            : OK);
    solve->has_checkpoint = true;
    solve->saved = *solve->solver.krylov.state;
    solve->scale = solve->solver.krylov.data.scale;
    solve->is_reordered = solve->csr.input_rows != NULL;
    bool has_modes = solve->modes.block_size > 0 || solve->modes.count > 0;
    bool is_minres = solver->method == &MINRES_METHOD;
    contents->version = has_modes || is_minres ? CHECKPOINT_WITH_MODES
                        : solve->is_reordered  ? CHECKPOINT_REORDERED
                                               : CHECKPOINT_WITH_WEIGHTS;
    TRY(modes_save(&solve->csr, solve->modes, contents));
    TRY(has_modes ? checkpoint_add_fields(contents, MODE_FIELDS, solve) : OK);
    TRY(is_minres ? checkpoint_add_fields(contents, MINRES_FIELDS, solve) : OK);
    TRY(solve->is_reordered ? checkpoint_add_fields(contents, REORDERED_FIELDS, solve) : OK);
    TRY(checkpoint_add_fields(contents, WEIGHT_FIELDS, solve));
    return checkpoint_add_fields(contents, FIELDS, solve);
}

Status saving_read_values(Solve *solve)
{
    TRY(checkpoint_read_fields(solve->checkpoint, FIELDS, solve));
    ConvergenceControl *control = &solve->solver.control;
    control->goal = solve->settings->tolerance;
    control->progress = control->best;
    control->progress_iteration = solve->saved.iteration;
    const Field *const optional[] = {WEIGHT_FIELDS, REORDERED_FIELDS, MODE_FIELDS, MINRES_FIELDS};
    for (int f = 0; f < COUNT_OF(optional); f++) {
        if (checkpoint_has_field(solve->checkpoint, optional[f]->name)) {
            TRY(checkpoint_read_fields(solve->checkpoint, optional[f], solve));
        }
    }
    solve->has_checkpoint = true;
    if (control->method <= SOLVE_AUTO || control->method >= SOLVE_METHODS ||
        (uint64_t)control->ending > BROKE_DOWN || (uint64_t)control->halt > HALT_STALLED) {
        return bad_input("%s: its method or its ending is from a newer slabwise",
                         checkpoint_path(solve->checkpoint));
    }
    return OK;
}

typedef struct {
    Checkpoint *checkpoint;
    const char *name;
} Source;

static Status read_matrix(void *context, MatrixBlock *block)
{
    const Source *source = context;
    return checkpoint_read_matrix(source->checkpoint, source->name, block);
}

static Status read_weights(Solve *solve)
{
    MatrixBlock block = stack_of(&solve->solver.krylov, NULL, 1);
    TRY(world_agree(solve->world, host_allocate(matrix_block_bytes(&block), 1, &block.data)));
    Status status =
        world_agree(solve->world, checkpoint_read_matrix(solve->checkpoint, WEIGHTS, &block));
    status = status ? status : krylov_set_weights(&solve->solver.krylov, block.data);
    free(block.data);
    return status;
}

Status saving_read_vectors(Solve *solve)
{
    KrylovSolver *solver = &solve->solver.krylov;
    *solver->state = solve->saved;
    solver->data.scale = solve->scale;
    Matrices matrices = matrices_of(solver, true);
    for (const NamedMatrix *m = matrices.each; m < matrices.each + matrices.count; m++) {
        TRY(matrix_transfer_in(solver->runtime, &m->block, read_matrix,
                               &(Source){solve->checkpoint, m->name}));
    }
    return solve->solver.control.reweightings > 0 ? read_weights(solve) : OK;
}
