#include "driver/solve/saving.h"

#include "driver/matrix_transfer.h"

#include <stdlib.h>

#define AT(member) offsetof(Solve, member)

static const Field FIELDS[] = {
    {"Step", VALUE_INTEGER, 1, AT(saved.iteration)},
    {"Rows", VALUE_INTEGER, 1, AT(slab.slabs.elements)},
    {"Nonzeros", VALUE_INTEGER, 1, AT(slab.nonzeros)},
    {"Method", VALUE_INTEGER, 1, AT(course.method)},
    {"Restarts", VALUE_INTEGER, 1, AT(course.restarts)},
    {"IdleRestarts", VALUE_INTEGER, 1, AT(course.idle_restarts)},
    {"BestResidual", VALUE_REAL, 1, AT(course.best)},
    {"Ending", VALUE_INTEGER, 1, AT(course.ending)},
    {"Halt", VALUE_INTEGER, 1, AT(course.halt)},
    {"ResidualAtHalt", VALUE_REAL, 1, AT(course.recurred)},
    {"Scale", VALUE_REAL, 1, AT(scale)},
    {"NormOfB", VALUE_REAL, 1, AT(course.b_norm)},
    {"Age", VALUE_INTEGER, 1, AT(saved.age)},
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
    {"Reweightings", VALUE_INTEGER, 1, AT(course.reweightings)},
    {"Goal", VALUE_REAL, 1, AT(course.goal)},
    {"ProgressResidual", VALUE_REAL, 1, AT(course.progress)},
    {"ProgressStep", VALUE_INTEGER, 1, AT(course.progress_iteration)},
    {0},
};

static const char WEIGHTS[] = "Weights";

typedef struct {
    NamedMatrix each[3];
    int count;
} Matrices;

static MatrixBlock stack_of(const Solver *solver, double *first, int64_t count)
{
    return (MatrixBlock){PRECISION_DOUBLE,      count, solver->size, {{0, count}, solver->rows},
                         solver->krylov.stride, first};
}

/* GMRES makes its correction afresh from the basis. Every rank has its least-squares problem. */
static Matrices matrices_of(const Solver *solver, bool has_least_squares)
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
    return (Matrices){
        {{"Vectors", stack_of(solver, krylov_vector(&solver->krylov, VECTOR_B), vectors)},
         {"Basis", stack_of(solver, solver->basis, solver->state->age + 1)},
         {"LeastSquares", least_squares}},
        method->has_basis ? 3 : 1};
}

/* The host has room for one copy of the vectors, so the file before this one must be written. */
Status saving_list(void *self, CheckpointContents *contents)
{
    Solve *solve = self;
    TRY(writer_finish(solve->writer));
    Matrices matrices = matrices_of(&solve->solver, solve->world->rank == 0);
    for (int m = 0; m < matrices.count; m++) {
        TRY(checkpoint_add_matrix(contents, matrices.each[m]));
    }
    Solver *solver = &solve->solver;
    if (solver->krylov.weights) {
        TRY(checkpoint_add_matrix(
            contents, (NamedMatrix){WEIGHTS, stack_of(solver, solver->krylov.weights, 1)}));
    }
    TRY(solve_saves_matrix(solve) ? sparse_slab_save(solve->world, &solve->slab, contents) : OK);
    solve->has_checkpoint = true;
    solve->saved = *solve->solver.state;
    solve->scale = solve->solver.krylov.scale;
    contents->version = CHECKPOINT_WITH_WEIGHTS;
    TRY(checkpoint_add_fields(contents, WEIGHT_FIELDS, solve));
    return checkpoint_add_fields(contents, FIELDS, solve);
}

Status saving_read_values(Solve *solve)
{
    TRY(checkpoint_read_fields(solve->checkpoint, FIELDS, solve));
    Course *course = &solve->course;
    course->goal = solve->settings->tolerance;
    course->progress = course->best;
    course->progress_iteration = solve->saved.iteration;
    if (checkpoint_has_field(solve->checkpoint, WEIGHT_FIELDS[0].name)) {
        TRY(checkpoint_read_fields(solve->checkpoint, WEIGHT_FIELDS, solve));
    }
    solve->has_checkpoint = true;
    if (course->method <= SOLVE_AUTO || course->method >= SOLVE_METHODS ||
        (uint64_t)course->ending > BROKE_DOWN || (uint64_t)course->halt > HALT_STALLED) {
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
    MatrixBlock block = stack_of(&solve->solver, NULL, 1);
    TRY(world_agree(solve->world, host_allocate(matrix_block_bytes(&block), 1, &block.data)));
    Status status =
        world_agree(solve->world, checkpoint_read_matrix(solve->checkpoint, WEIGHTS, &block));
    status =
        status ? status : equilibration_set_weights(&solve->matrix, block.data, &solve->solver);
    free(block.data);
    return status;
}

Status saving_read_vectors(Solve *solve)
{
    Solver *solver = &solve->solver;
    *solver->state = solve->saved;
    solver->krylov.scale = solve->scale;
    Matrices matrices = matrices_of(solver, true);
    for (const NamedMatrix *m = matrices.each; m < matrices.each + matrices.count; m++) {
        TRY(matrix_transfer_in(solver->runtime, &m->block, read_matrix,
                               &(Source){solve->checkpoint, m->name}));
    }
    return solve->course.reweightings > 0 ? read_weights(solve) : OK;
}
