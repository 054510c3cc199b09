#include "driver/solve/saving.h"

#include "driver/matrix_transfer.h"
#include "driver/record.h"
#include "driver/solve/modes.h"
#include "io/matrices/csr_file.h"

#include <stdlib.h>

#define AT(member) offsetof(SavedColumn, member)

static const Field COLUMN_FIELDS[] = {
    {"Method", VALUE_INTEGER, 1, AT(control.method)},
    {"Restarts", VALUE_INTEGER, 1, AT(control.restarts)},
    {"IdleRestarts", VALUE_INTEGER, 1, AT(control.idle_restarts)},
    {"BestResidual", VALUE_REAL, 1, AT(control.best)},
    {"Ending", VALUE_INTEGER, 1, AT(control.ending)},
    {"Halt", VALUE_INTEGER, 1, AT(control.halt)},
    {"ResidualAtHalt", VALUE_REAL, 1, AT(control.recursive)},
    {"Scale", VALUE_REAL, 1, AT(scale)},
    {"NormOfB", VALUE_REAL, 1, AT(control.b_norm)},
    {"Age", VALUE_INTEGER, 1, AT(state.inner)},
    {"Target", VALUE_REAL, 1, AT(state.target)},
    {"FirstResidual", VALUE_REAL, 1, AT(state.first_residual)},
    {"Residual", VALUE_REAL, 1, AT(state.residual)},
    {"Alpha", VALUE_REAL, 1, AT(state.alpha)},
    {"Beta", VALUE_REAL, 1, AT(state.beta)},
    {"Omega", VALUE_REAL, 1, AT(state.omega)},
    {"Rho", VALUE_REAL, 1, AT(state.rho)},
    {"Reference", VALUE_REAL, 1, AT(state.reference)},
    {0},
};

/* From CHECKPOINT_WITH_WEIGHTS on. */
static const Field WEIGHT_FIELDS[] = {
    {"Reweightings", VALUE_INTEGER, 1, AT(control.reweightings)},
    {"Goal", VALUE_REAL, 1, AT(control.goal)},
    {"ProgressResidual", VALUE_REAL, 1, AT(control.progress)},
    {"ProgressStep", VALUE_INTEGER, 1, AT(control.progress_iteration)},
    {0},
};

/* Each of these two only in a solve that needs it. */
static const Field MINRES_FIELDS[] = {
    {"Minres", VALUE_REAL, sizeof(MinresScalars) / sizeof(double), AT(state.minres)},
    {0},
};

static const Field RATE_FIELDS[] = {
    {"LowResidual", VALUE_REAL, 1, AT(control.low)},
    {"EarlierLowResidual", VALUE_REAL, 1, AT(control.earlier_low)},
    {0},
};

/* With several right-hand sides, each has a row of a table in place of these attributes. */
static const Field *const ROW_OF_TABLE[] = {
    (const Field[]){{"Step", VALUE_INTEGER, 1, AT(state.iteration)}, {0}}, COLUMN_FIELDS,
    WEIGHT_FIELDS, MINRES_FIELDS, RATE_FIELDS};

#define OF_SOLVE(member) VALUE_INTEGER, 1, offsetof(Solve, member)

static const Field FIELDS[] = {
    {"Step", OF_SOLVE(step)},
    {"Rows", OF_SOLVE(csr.row_layout.elements)},
    {"Nonzeros", OF_SOLVE(csr.nonzeros)},
    {0},
};

/* Each of these only in a solve that needs it. */
static const Field REORDERED_FIELDS[] = {{"Reordered", OF_SOLVE(is_reordered)}, {0}};
static const Field STAGE_FIELDS[] = {{"AutoStage", OF_SOLVE(stage)}, {0}};
static const Field TABLE_FIELDS[] = {{"RightHandSides", OF_SOLVE(columns)}, {0}};
static const Field MODE_FIELDS[] = {
    {"BlockSize", OF_SOLVE(modes.block_size)},
    {"NearNullVectors", OF_SOLVE(modes.count)},
    {0},
};

static const char WEIGHTS[] = "Weights";

static Array table_of(const Solve *solve, bool has_rows)
{
    int words = 0;
    for (int t = 0; t < COUNT_OF(ROW_OF_TABLE); t++) {
        for (const Field *field = ROW_OF_TABLE[t]; field->name; field++) {
            words += field->count;
        }
    }
    return (Array){"Scalars",
                   VALUE_UNSIGNED,
                   words,
                   solve->columns,
                   {0, has_rows ? solve->columns : 0},
                   solve->saved_table,
                   false};
}

static void copy_table(Solve *solve, bool fills_table)
{
    uint64_t *word = solve->saved_table;
    for (int64_t c = 0; c < solve->columns; c++) {
        for (int t = 0; t < COUNT_OF(ROW_OF_TABLE); t++) {
            for (const Field *field = ROW_OF_TABLE[t]; field->name; word += field++->count) {
                void *member = (char *)&solve->saved[c] + field->offset;
                memcpy(fills_table ? word : member, fills_table ? member : word,
                       (size_t)field->count * VALUE_BYTES);
            }
        }
    }
}

static Status take_records(Solve *solve)
{
    if (!solve->saved) {
        MEMORY_TAKE_IN(&solve->memory, IN_HOST, solve->saved, solve->columns);
        MEMORY_TAKE_IN(&solve->memory, IN_HOST, solve->saved_table,
                       solve->columns * table_of(solve, true).columns);
    }
    return memory_check(&solve->memory);
}

/* Each runs from the first solver's first vector that matters to the last solver's last. */
typedef struct {
    NamedMatrix each[3];
    int count;
} Matrices;

/* The vectors of the last solver that matter. */
typedef struct {
    const KrylovMethod *method;
    int64_t basis_vectors; /* 0 if no solver has a basis */
} Tail;

static MatrixBlock stack_of(const CsrMatrix *csr, const KrylovSystem *system, double *first,
                            int64_t count)
{
    return (MatrixBlock){PRECISION_DOUBLE,        count,          csr->row_layout.elements,
                         {{0, count}, csr->rows}, system->stride, first};
}

/* GMRES recomputes its correction from the basis, so that is not saved. Its least-squares problems
 * are the same on every rank: one saves them, and all load them. */
static Matrices list_matrices(const CsrMatrix *csr, const KrylovSystem *system, Tail tail,
                              bool has_least_squares)
{
    const KrylovStacks *stacks = &system->stacks;
    int64_t columns = system->choices.columns;
    int64_t restart = system->choices.restart;
    int64_t vectors = (columns - 1) * system->choices.method->vectors +
                      (tail.method->has_basis ? VECTOR_CORRECTION : tail.method->vectors) -
                      VECTOR_B;
    int64_t size = least_squares_size(restart);
    MatrixBlock least_squares = {PRECISION_DOUBLE,
                                 columns,
                                 size,
                                 {{0, has_least_squares ? columns : 0}, {0, size}},
                                 size,
                                 stacks->least_squares};
    double *b = stacks->vectors ? stacks->vectors + VECTOR_B * system->stride : NULL;
    return (Matrices){{{"Vectors", stack_of(csr, system, b, vectors)},
                       {"Basis", stack_of(csr, system, stacks->bases,
                                          (columns - 1) * (restart + 1) + tail.basis_vectors)},
                       {"LeastSquares", least_squares}},
                      tail.basis_vectors > 0 ? 3 : 1};
}

static Matrices matrices_of(const Solve *solve, bool has_least_squares)
{
    const KrylovSystem *system = &solve->solver.krylov;
    const KrylovSolver *last = &system->solvers[solve->columns - 1];
    bool has_bases = false;
    for (const KrylovSolver *solver = system->solvers; solver <= last; solver++) {
        has_bases |= solver->method->has_basis;
    }
    Tail tail = {last->method, last->method->has_basis ? last->state->inner + 1 : has_bases};
    return list_matrices(&solve->csr, system, tail, has_least_squares);
}

static Status add_vectors(const CsrMatrix *csr, const KrylovSystem *system, Matrices matrices,
                          bool has_weights, CheckpointContents *contents)
{
    for (int m = 0; m < matrices.count; m++) {
        TRY(checkpoint_add_matrix(contents, matrices.each[m]));
    }
    NamedMatrix weights = {WEIGHTS,
                           stack_of(csr, system, system->stacks.weights, system->choices.columns)};
    return has_weights ? checkpoint_add_matrix(contents, weights) : OK;
}

WriteJob saving_plan(const Solve *solve, KrylovPlan plan, double nonzeros, Memory *counter)
{
    KrylovSystem system = krylov_describe(plan.choices, plan.slab.rows);
    CsrMatrix csr = {.row_layout = solve->csr.row_layout,
                     .nonzeros = (int64_t)nonzeros,
                     .rows.count = plan.slab.rows};
    CheckpointContents contents = {0};
    Tail tail = {plan.has_basis ? &GMRES_METHOD : plan.choices.method,
                 plan.has_basis ? plan.choices.restart + 1 : 0};
    status_free(add_vectors(&csr, &system, list_matrices(&csr, &system, tail, true),
                            plan.has_weights, &contents));
    bool is_reordered =
        operand_may_be_reordered(&solve->operands[OPERAND_A], csr.row_layout.elements);
    status_free(solve_saves_matrix(solve) ? csr_plan_save(&csr, is_reordered, counter, &contents)
                                          : OK);
    status_free(modes_save(&csr, solve->modes, &contents));
    return record_job(&contents);
}

/* If the limit of iterations stops one solve, those that it found converged go on with that one, as
 * in an unbroken run. */
static Status add_scalars(Solve *solve, CheckpointContents *contents)
{
    bool goes_on = lockstep_count(&solve->solver.solves, OUT_OF_ITERATIONS) > 0;
    TRY(world_agree(solve->world, take_records(solve)));
    for (int64_t c = 0; c < solve->columns; c++) {
        const ConvergenceControl *control = &solve->solver.solves.controls[c];
        solve->saved[c] =
            (SavedColumn){*control, *control->solver->state, control->solver->data.scale};
        if (goes_on && control->was_cut_short) {
            solve->saved[c].control.ending = OUT_OF_ITERATIONS;
        }
    }
    if (solve->columns > 1) {
        copy_table(solve, true);
        TRY(checkpoint_add_fields(contents, TABLE_FIELDS, solve));
        return checkpoint_add_array(contents, table_of(solve, solve->world->rank == 0));
    }
    bool is_minres = solve->settings->method == SOLVE_MINRES;
    TRY(is_minres ? checkpoint_add_fields(contents, MINRES_FIELDS, solve->saved) : OK);
    TRY(solve->stage ? checkpoint_add_fields(contents, RATE_FIELDS, solve->saved) : OK);
    TRY(checkpoint_add_fields(contents, WEIGHT_FIELDS, solve->saved));
    return checkpoint_add_fields(contents, COLUMN_FIELDS, solve->saved);
}

/* The host has room for one copy of the vectors, so the file before this one must be written. */
Status saving_list(void *self, CheckpointContents *contents)
{
    Solve *solve = self;
    const KrylovSystem *system = &solve->solver.krylov;
    TRY(writer_finish(solve->writer));
    TRY(add_vectors(&solve->csr, system, matrices_of(solve, solve->world->rank == 0),
                    system->stacks.weights != NULL, contents));
    TRY(solve_saves_matrix(solve)
            ? csr_save(solve->world, &solve->csr, &solve->memory, &solve->row_lengths, contents)
            : OK);
    solve->has_checkpoint = true;
    solve->step = solve->solver.solves.iteration;
    solve->stage = solve->solver.stage;
    solve->is_reordered = solve->csr.input_rows != NULL;
    bool has_modes = solve->modes.block_size > 0 || solve->modes.count > 0;
    bool is_newest =
        has_modes || solve->stage || solve->columns > 1 || solve->settings->method == SOLVE_MINRES;
    contents->version = is_newest             ? CHECKPOINT_WITH_MULTIGRID
                        : solve->is_reordered ? CHECKPOINT_REORDERED
                                              : CHECKPOINT_WITH_WEIGHTS;
    TRY(modes_save(&solve->csr, solve->modes, contents));
    TRY(has_modes ? checkpoint_add_fields(contents, MODE_FIELDS, solve) : OK);
    TRY(solve->stage ? checkpoint_add_fields(contents, STAGE_FIELDS, solve) : OK);
    TRY(solve->is_reordered ? checkpoint_add_fields(contents, REORDERED_FIELDS, solve) : OK);
    TRY(add_scalars(solve, contents));
    return checkpoint_add_fields(contents, FIELDS, solve);
}

static Status read_if_there(Checkpoint *checkpoint, const Field *fields, void *record)
{
    return checkpoint_has_field(checkpoint, fields->name)
               ? checkpoint_read_fields(checkpoint, fields, record)
               : OK;
}

static Status read_scalars(Solve *solve)
{
    TRY(take_records(solve));
    if (solve->columns > 1) {
        TRY(checkpoint_read_array(solve->checkpoint, table_of(solve, true)));
        copy_table(solve, false);
        return OK;
    }
    SavedColumn *saved = solve->saved;
    TRY(checkpoint_read_fields(solve->checkpoint, COLUMN_FIELDS, saved));
    saved->state.iteration = saved->control.progress_iteration = solve->step;
    saved->control.goal = solve->settings->tolerance;
    saved->control.progress = saved->control.best;
    TRY(read_if_there(solve->checkpoint, WEIGHT_FIELDS, saved));
    TRY(read_if_there(solve->checkpoint, MINRES_FIELDS, saved));
    return read_if_there(solve->checkpoint, RATE_FIELDS, saved);
}

Status saving_read_values(Solve *solve)
{
    const Field *const optional[] = {REORDERED_FIELDS, STAGE_FIELDS, TABLE_FIELDS, MODE_FIELDS};
    TRY(checkpoint_read_fields(solve->checkpoint, FIELDS, solve));
    for (int f = 0; f < COUNT_OF(optional); f++) {
        TRY(read_if_there(solve->checkpoint, optional[f], solve));
    }
    solve->has_checkpoint = true;
    bool is_known = (uint64_t)solve->stage < AUTO_STAGES && solve->columns >= 1 &&
                    solve->columns <= COLUMN_LIMIT;
    TRY(is_known ? world_agree(solve->world, read_scalars(solve)) : OK);
    for (int64_t c = 0; is_known && c < solve->columns; c++) {
        const ConvergenceControl *control = &solve->saved[c].control;
        is_known = control->method > SOLVE_AUTO && control->method < SOLVE_METHODS &&
                   (uint64_t)control->ending <= BROKE_DOWN &&
                   (uint64_t)control->halt <= HALT_STALLED;
    }
    return is_known ? OK
                    : bad_input("%s: its method or its ending is from a newer slabwise",
                                checkpoint_path(solve->checkpoint));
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

static Status read_weights(Solve *solve, int64_t column)
{
    KrylovSystem *system = &solve->solver.krylov;
    MatrixBlock block = stack_of(&solve->csr, system, NULL, solve->columns);
    block.own.rows = (Range){column, 1};
    TRY(world_agree(solve->world, host_allocate(matrix_block_bytes(&block), 1, &block.data)));
    Status status =
        world_agree(solve->world, checkpoint_read_matrix(solve->checkpoint, WEIGHTS, &block));
    status = status ? status : krylov_set_weights(&system->solvers[column], block.data);
    free(block.data);
    return status;
}

Status saving_read_vectors(Solve *solve)
{
    KrylovSystem *system = &solve->solver.krylov;
    for (int64_t c = 0; c < solve->columns; c++) {
        *system->solvers[c].state = solve->saved[c].state;
        system->solvers[c].data.scale = solve->saved[c].scale;
        TRY(solve->saved[c].control.reweightings > 0 ? read_weights(solve, c) : OK);
    }
    Matrices matrices = matrices_of(solve, true);
    for (const NamedMatrix *m = matrices.each; m < matrices.each + matrices.count; m++) {
        TRY(matrix_transfer_in(system->runtime, &m->block, read_matrix,
                               &(Source){solve->checkpoint, m->name}));
    }
    return OK;
}
