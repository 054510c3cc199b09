#include "sparse/krylov/system.h"

#include "kernels/common/entry_math.h"

#include <stdlib.h>

/* The most dot products in a step of a method without a basis. */
enum { PLAIN_DOTS = 2 };

/* Long vectors start on a multiple of 256 bytes, and short ones of 32. */
KrylovSystem krylov_describe(KrylovChoices choices, int64_t rows)
{
    return (KrylovSystem){.choices = choices, .stride = size_round_up(rows, rows >= 512 ? 32 : 4)};
}

static int widest_bundle(KrylovChoices choices)
{
    return (int)size_min(choices.columns, BUNDLE_LIMIT);
}

/* So many items for each solver. */
static void take_stack(Memory *memory, const KrylovSystem *system, int64_t items, size_t item_bytes,
                       void *stack)
{
    memory_take_zeroed(memory, (double)system->choices.columns * (double)items, item_bytes, stack);
}

static void take_vectors(Memory *memory, const KrylovSystem *system, int64_t count, double **stack)
{
    take_stack(memory, system, count * system->stride, sizeof(double), stack);
}

typedef struct {
    KrylovState *on_device;
    KrylovState *on_host;
    ExactSum *sums;
    double *totals;
} Scalars;

static Scalars take_solvers(Memory *memory, KrylovSystem *system)
{
    Scalars scalars = {0};
    MEMORY_TAKE_IN(memory, IN_HOST, system->solvers, system->choices.columns);
    MEMORY_TAKE_IN(memory, IN_PINNED, scalars.on_host, system->choices.columns);
    take_stack(memory, system, 1, sizeof(KrylovState), &scalars.on_device);
    take_stack(memory, system, PLAIN_DOTS, sizeof(ExactSum), &scalars.sums);
    take_stack(memory, system, PLAIN_DOTS, sizeof(double), &scalars.totals);
    return scalars;
}

static void take_bases(Memory *memory, KrylovSystem *system)
{
    KrylovStacks *stacks = &system->stacks;
    int64_t restart = system->choices.restart;
    take_vectors(memory, system, restart + 1, &stacks->bases);
    take_stack(memory, system, least_squares_size(restart), sizeof(double), &stacks->least_squares);
    take_stack(memory, system, restart + 1, sizeof(ExactSum), &stacks->basis_sums);
}

void krylov_count_bases(Memory *counter, KrylovChoices choices, int64_t rows)
{
    KrylovSystem system = krylov_describe(choices, rows);
    take_bases(counter, &system);
}

void krylov_count_memory(Memory *counter, KrylovPlan plan)
{
    const Preconditioner *preconditioner = plan.choices.preconditioner;
    KrylovSystem system = krylov_describe(plan.choices, plan.slab.rows);
    take_solvers(counter, &system);

    /* The matrix passes through its stage before the vectors are there. */
    double other_stages = counter->stage.device;
    spmv_count_memory(counter, plan.slab, widest_bundle(plan.choices));
    double peak = memory_peak(counter).device;
    take_vectors(counter, &system, plan.choices.method->vectors, &system.stacks.vectors);
    counter->stage.device = fmax(other_stages, peak - counter->held.device);

    take_vectors(counter, &system, preconditioner->diagonal != NULL, &system.stacks.inverses);
    take_vectors(counter, &system, plan.has_weights, &system.stacks.weights);
    if (plan.has_basis) {
        take_bases(counter, &system);
    }
    if (preconditioner->count_memory) {
        preconditioner->count_memory(counter, plan.slab, widest_bundle(plan.choices));
    }
}

static int64_t column_of(const KrylovSolver *solver)
{
    return solver - solver->system->solvers;
}

Status krylov_set_method(KrylovSolver *solver, const KrylovMethod *method)
{
    KrylovSystem *system = solver->system;
    KrylovStacks *stacks = &system->stacks;
    solver->method = method;
    if (!method->has_basis) {
        return OK;
    }
    if (!stacks->bases) {
        take_bases(&system->memory, system);
        TRY(world_agree(system->runtime->world, memory_check(&system->memory)));
    }
    int64_t column = column_of(solver);
    int64_t restart = system->choices.restart;
    solver->basis = stacks->bases + column * (restart + 1) * system->stride;
    solver->least_squares.values = stacks->least_squares + column * least_squares_size(restart);
    solver->data.sums = stacks->basis_sums + column * (restart + 1);
    return OK;
}

static Status create_solvers(KrylovSystem *system)
{
    const CsrMatrix *csr = system->matrix->csr;
    Scalars scalars = take_solvers(&system->memory, system);
    TRY(memory_check(&system->memory));
    for (int64_t c = 0; c < system->choices.columns; c++) {
        scalars.on_host[c] = (KrylovState){0};
        system->solvers[c] =
            (KrylovSolver){system,
                           system->runtime,
                           system->choices.method,
                           csr->row_layout.elements,
                           csr->rows,
                           .data = {.tiles = {csr->rows.count, csr_tile_rows(csr->row_layout)},
                                    .vector_count = system->choices.method->vectors,
                                    .stride = system->stride,
                                    .state = scalars.on_device + c,
                                    .sums = scalars.sums + c * PLAIN_DOTS},
                           .totals = scalars.totals + c * PLAIN_DOTS,
                           .least_squares.restart = system->choices.restart,
                           .state = scalars.on_host + c};
    }
    return OK;
}

/* The preconditioner comes first, so that its set-up has the room of the matrix and the vectors. */
Status krylov_create(Runtime *runtime, const MatrixAnalysis *matrix, KrylovChoices choices,
                     KrylovSystem *system)
{
    const CsrMatrix *csr = matrix->csr;
    int width = widest_bundle(choices);
    *system = krylov_describe(choices, csr->rows.count);
    system->runtime = runtime;
    system->matrix = matrix;
    system->memory = system->diagonal_memory = (Memory){.runtime = runtime};
    system->context =
        (PreconditionerContext){runtime, matrix, choices.near_null, &system->spmv, width, NULL};
    TRY(world_agree(runtime->world, create_solvers(system)));
    TRY(krylov_set_preconditioner(system, choices.preconditioner));
    TRY(csr->is_poisson ? spmv_create(runtime, csr, width, &system->spmv)
                        : spmv_create_planned(runtime, csr, &matrix->halo, width, &system->spmv));
    take_vectors(&system->memory, system, choices.method->vectors, &system->stacks.vectors);
    TRY(world_agree(runtime->world, memory_check(&system->memory)));
    for (int64_t c = 0; c < choices.columns; c++) {
        system->solvers[c].data.vectors =
            system->stacks.vectors + c * choices.method->vectors * system->stride;
        TRY(krylov_set_method(&system->solvers[c], choices.method));
    }
    return OK;
}

static void release_preconditioner(KrylovSystem *system)
{
    if (system->context.state && system->choices.preconditioner->destroy) {
        system->choices.preconditioner->destroy(system->context.state);
    }
    system->context.state = NULL;
    memory_release(&system->diagonal_memory);
    system->stacks.inverses = NULL;
}

void krylov_destroy(KrylovSystem *system)
{
    if (!system->runtime) {
        return;
    }
    release_preconditioner(system);
    for (int64_t c = 0; system->solvers && c < system->choices.columns; c++) {
        replay_destroy(&system->solvers[c].iterations);
    }
    spmv_destroy(&system->spmv);
    memory_release(&system->memory);
    *system = (KrylovSystem){0};
}

/* For the solver's part of a stack that is allocated only once it is needed. */
static Status set_vector(KrylovSolver *solver, Memory *memory, double **stack, const double *host,
                         double **vector)
{
    Runtime *runtime = solver->runtime;
    if (!*stack) {
        take_vectors(memory, solver->system, 1, stack);
    }
    TRY(world_agree(runtime->world, runtime_drain(runtime, memory_check(memory))));
    *vector = *stack + column_of(solver) * solver->data.stride;
    return krylov_upload(solver, *vector, host);
}

static Status set_diagonals(KrylovSystem *system, Range columns, const double *weights)
{
    double *inverse = NULL;
    Status status = system->choices.preconditioner->diagonal(system->matrix, weights, &inverse);
    for (int64_t c = columns.first; !status && inverse && c < range_end(columns); c++) {
        KrylovSolver *solver = &system->solvers[c];
        for (int64_t i = 0; solver->method->needs_definite && i < solver->rows.count; i++) {
            inverse[i] = fabs(inverse[i]);
        }
        status = set_vector(solver, &system->diagonal_memory, &system->stacks.inverses, inverse,
                            &solver->data.inverse);
    }
    free(inverse);
    return status;
}

Status krylov_set_preconditioner(KrylovSystem *system, const Preconditioner *preconditioner)
{
    release_preconditioner(system);
    system->choices.preconditioner = preconditioner;
    double began = host_seconds();
    bool is_fused = krylov_is_fused(system);
    for (int64_t c = 0; c < system->choices.columns; c++) {
        system->solvers[c].data.inverse = NULL;
        system->solvers[c].data.uniform =
            is_fused ? unit_scale(system->matrix->properties.largest) : 1;
    }
    TRY(is_fused ? set_diagonals(system, (Range){0, system->choices.columns}, NULL)
                 : world_agree(system->runtime->world, preconditioner->setup(&system->context)));
    system->preconditioner_seconds = host_seconds() - began;
    return OK;
}

LevelSizes krylov_level_sizes(const KrylovSystem *system)
{
    const Preconditioner *preconditioner = system->choices.preconditioner;
    const CsrMatrix *csr = system->matrix->csr;
    return preconditioner->level_sizes
               ? preconditioner->level_sizes(system->context.state)
               : (LevelSizes){1, {csr->row_layout.elements}, {csr->nonzeros}};
}

Status krylov_set_weights(KrylovSolver *solver, const double *weights)
{
    KrylovSystem *system = solver->system;
    TRY(set_vector(solver, &system->memory, &system->stacks.weights, weights,
                   &solver->data.weights));
    return solver->method->scales_rows && krylov_is_fused(system)
               ? set_diagonals(system, (Range){column_of(solver), 1}, weights)
               : OK;
}
