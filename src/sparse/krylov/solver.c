#include "sparse/krylov/solver.h"

#include "kernels/common/entry_math.h"
#include "sparse/krylov/steps.h"

#include <stdlib.h>

/* The most dot products in a step of a method without a basis. */
enum { PLAIN_DOTS = 2 };

/* Long vectors start on a multiple of 256 bytes, and short ones of 32. */
static int64_t vector_stride(int64_t rows)
{
    return size_round_up(rows, rows >= 512 ? 32 : 4);
}

KrylovSolver krylov_describe(const KrylovMethod *method, int64_t restart, int64_t rows)
{
    return (KrylovSolver){.method = method,
                          .rows.count = rows,
                          .data = {.vector_count = method->vectors, .stride = vector_stride(rows)},
                          .least_squares.restart = restart};
}

static void take_vectors(Memory *memory, const KrylovSolver *solver, int64_t count,
                         double **vectors)
{
    memory_take_zeroed(memory, (double)(count * solver->data.stride), sizeof(double), vectors);
}

static void take_scalars(Memory *memory, KrylovSolver *solver)
{
    memory_take_zeroed(memory, 1, sizeof(KrylovState), &solver->data.state);
    MEMORY_TAKE_IN(memory, IN_PINNED, solver->state, 1);
    memory_take_zeroed(memory, PLAIN_DOTS, sizeof(double), &solver->totals);
}

static void take_method_arrays(Memory *memory, KrylovSolver *solver)
{
    int64_t restart = solver->least_squares.restart;
    int64_t dots = solver->method->has_basis ? restart + 1 : PLAIN_DOTS;
    memory_take_zeroed(memory, (double)dots, sizeof(ExactSum), &solver->data.sums);
    if (solver->method->has_basis) {
        take_vectors(memory, solver, restart + 1, &solver->basis);
        memory_take_zeroed(memory, (double)least_squares_size(restart), sizeof(double),
                           &solver->least_squares.values);
    }
}

void krylov_count_method(Memory *counter, const KrylovMethod *method, int64_t restart, int64_t rows)
{
    KrylovSolver solver = krylov_describe(method, restart, rows);
    take_method_arrays(counter, &solver);
}

void krylov_count_memory(Memory *counter, KrylovPlan plan)
{
    KrylovSolver solver = krylov_describe(plan.method, plan.restart, plan.slab.rows);
    spmv_count_memory(counter, plan.slab);
    take_scalars(counter, &solver);
    take_vectors(counter, &solver, solver.data.vector_count, &solver.data.vectors);
    take_method_arrays(counter, &solver);
    take_vectors(counter, &solver, plan.preconditioner->diagonal != NULL, &solver.data.inverse);
    take_vectors(counter, &solver, plan.has_weights, &solver.data.weights);
    if (plan.preconditioner->count_memory) {
        plan.preconditioner->count_memory(counter, plan.slab);
    }
}

Status krylov_set_method(KrylovSolver *solver, const KrylovMethod *method)
{
    solver->method = method;
    replay_destroy(&solver->iterations);
    memory_release(&solver->method_memory);
    take_method_arrays(&solver->method_memory, solver);
    return world_agree(solver->runtime->world, memory_check(&solver->method_memory));
}

static Status allocate_scalars(KrylovSolver *solver)
{
    take_scalars(&solver->memory, solver);
    TRY(memory_check(&solver->memory));
    *solver->state = (KrylovState){0};
    return OK;
}

/* The preconditioner comes first, so that its set-up has the room of the matrix and the vectors. */
Status krylov_create(Runtime *runtime, const MatrixAnalysis *matrix, KrylovChoices choices,
                     KrylovSolver *solver)
{
    const CsrMatrix *csr = matrix->csr;
    *solver = krylov_describe(choices.method, choices.restart, csr->rows.count);
    solver->runtime = runtime;
    solver->matrix = matrix;
    solver->size = csr->row_layout.elements;
    solver->rows = csr->rows;
    solver->data.tiles = (Tiles){csr->rows.count, csr_tile_rows(csr->row_layout)};
    solver->memory = solver->method_memory = solver->diagonal_memory = (Memory){.runtime = runtime};
    TRY(world_agree(runtime->world, allocate_scalars(solver)));
    solver->context = (PreconditionerContext){
        runtime, matrix, choices.near_null, &solver->spmv, &solver->data.state->halt, NULL};
    TRY(krylov_set_preconditioner(solver, choices.preconditioner));
    TRY(csr->is_poisson ? spmv_create(runtime, csr, &solver->spmv)
                        : spmv_create_planned(runtime, csr, &matrix->halo, &solver->spmv));
    take_vectors(&solver->memory, solver, solver->data.vector_count, &solver->data.vectors);
    TRY(world_agree(runtime->world, memory_check(&solver->memory)));
    return krylov_set_method(solver, choices.method);
}

static void release_preconditioner(KrylovSolver *solver)
{
    if (solver->context.state && solver->preconditioner->destroy) {
        solver->preconditioner->destroy(solver->context.state);
    }
    solver->context.state = NULL;
    memory_release(&solver->diagonal_memory);
    solver->data.inverse = NULL;
}

void krylov_destroy(KrylovSolver *solver)
{
    if (!solver->runtime) {
        return;
    }
    release_preconditioner(solver);
    replay_destroy(&solver->iterations);
    spmv_destroy(&solver->spmv);
    memory_release(&solver->method_memory);
    memory_release(&solver->memory);
    *solver = (KrylovSolver){0};
}

/* For a vector that is allocated only once it is needed. */
static Status set_vector(KrylovSolver *solver, Memory *memory, const double *host, double **vector)
{
    Runtime *runtime = solver->runtime;
    if (!*vector) {
        take_vectors(memory, solver, 1, vector);
    }
    TRY(world_agree(runtime->world, runtime_drain(runtime, memory_check(memory))));
    return krylov_upload(solver, *vector, host);
}

static Status set_diagonal(KrylovSolver *solver, const double *weights)
{
    double *inverse = NULL;
    Status status = solver->preconditioner->diagonal(solver->matrix, weights, &inverse);
    if (!status && inverse) {
        for (int64_t i = 0; solver->method->needs_definite && i < solver->rows.count; i++) {
            inverse[i] = fabs(inverse[i]);
        }
        status = set_vector(solver, &solver->diagonal_memory, inverse, &solver->data.inverse);
    }
    free(inverse);
    return status;
}

Status krylov_set_preconditioner(KrylovSolver *solver, const Preconditioner *preconditioner)
{
    release_preconditioner(solver);
    solver->preconditioner = preconditioner;
    double began = host_seconds();
    bool is_fused = krylov_is_fused(solver);
    solver->data.uniform = is_fused ? unit_scale(solver->matrix->properties.largest) : 1;
    TRY(is_fused ? set_diagonal(solver, NULL)
                 : world_agree(solver->runtime->world, preconditioner->setup(&solver->context)));
    solver->preconditioner_seconds = host_seconds() - began;
    return OK;
}

LevelSizes krylov_level_sizes(const KrylovSolver *solver)
{
    return solver->preconditioner->level_sizes
               ? solver->preconditioner->level_sizes(solver->context.state)
               : (LevelSizes){1, {solver->size}, {solver->matrix->csr->nonzeros}};
}

Status krylov_set_weights(KrylovSolver *solver, const double *weights)
{
    TRY(set_vector(solver, &solver->memory, weights, &solver->data.weights));
    return solver->method->scales_rows && krylov_is_fused(solver) ? set_diagonal(solver, weights)
                                                                  : OK;
}

static Status copy_rows(KrylovSolver *solver, double *target, const double *source)
{
    int64_t bytes = BYTES_OF(double, solver->rows.count);
    return world_agree(solver->runtime->world,
                       runtime_copy(solver->runtime, target, source, bytes));
}

Status krylov_download(KrylovSolver *solver, const double *vector, double *host)
{
    return copy_rows(solver, host, vector);
}

Status krylov_upload(KrylovSolver *solver, double *vector, const double *host)
{
    return copy_rows(solver, vector, host);
}

static Status send_state(KrylovSolver *solver)
{
    solver->state->halt = HALT_NONE;
    return stream_copy(solver->runtime->compute, solver->data.state, solver->state,
                       sizeof *solver->state);
}

static Status fetch_state(KrylovSolver *solver)
{
    TRY(stream_copy(solver->runtime->compute, solver->state, solver->data.state,
                    sizeof *solver->state));
    return runtime_synchronize(solver->runtime);
}

/* Q holds A x, and gets the residual b - A x. */
static Status measure_against_q(KrylovSolver *solver)
{
    TRY(krylov_update_and_recur(solver, UPDATE_TRUE_RESIDUAL, RECUR_MEASURED));
    return fetch_state(solver);
}

/* Q is still zero, so the residual is b. */
Status krylov_scale_b(KrylovSolver *solver, double largest)
{
    solver->data.scale = unit_scale(largest);
    return measure_against_q(solver);
}

Status krylov_measure(KrylovSolver *solver, bool corrected)
{
    solver->z_is_current = false;
    TRY(send_state(solver));
    TRY(corrected ? solver->method->form_iterate(solver) : krylov_copy(solver, VECTOR_Z, VECTOR_X));
    return krylov_measure_again(solver);
}

Status krylov_measure_again(KrylovSolver *solver)
{
    TRY(krylov_multiply(solver, VECTOR_Z,
                        (SparseTarget){.product = krylov_vector(&solver->data, VECTOR_Q)}));
    return measure_against_q(solver);
}

Status krylov_restart(KrylovSolver *solver, double target)
{
    KrylovState *state = solver->state;
    *state = (KrylovState){.iteration = state->iteration,
                           .target = target,
                           .first_residual = state->weighted,
                           .residual = state->weighted};
    TRY(send_state(solver));
    TRY(krylov_copy(solver, VECTOR_X, VECTOR_Z));
    TRY(krylov_clear(solver, VECTOR_CORRECTION));
    TRY(krylov_row_scales(solver) ? krylov_update(solver, UPDATE_APPLY_WEIGHTS) : OK);
    TRY(solver->method->start(solver));
    return fetch_state(solver);
}

Status krylov_continue(KrylovSolver *solver, double target)
{
    KrylovState *state = solver->state;
    state->target = target;
    state->residual = state->weighted;
    state->first_residual = fmax(state->first_residual, state->weighted);
    TRY(send_state(solver));
    return fetch_state(solver);
}

static Status queue_iteration(void *context)
{
    KrylovSolver *solver = context;
    return solver->method->iterate(solver, 0);
}

/* Without a basis, and with a fused preconditioner, all iterations queue the same work. */
static Status queue_iterations(KrylovSolver *solver, Range inner)
{
    if (!solver->method->has_basis && krylov_is_fused(solver)) {
        ReplayWork work = {queue_iteration, solver, &solver->data, sizeof solver->data};
        return replay_queue(solver->runtime, &solver->iterations, work, inner.count);
    }
    for (int64_t at = inner.first; at < range_end(inner); at++) {
        TRY(solver->method->iterate(solver, at));
    }
    return OK;
}

/* A GPU's launch queue is finite, and a launch blocks when it is full. With several ranks the host
 * queues fewer iterations than that, so that its watchdog can still notice a lost rank. The
 * peer transport queues fewest events, and GMRES most kernels. A multigrid cycle has so many that
 * one iteration after a halt would cost more than all the waits. */
static int64_t batch_iterations(const KrylovSolver *solver, int64_t most)
{
    const Runtime *runtime = solver->runtime;
    bool has_few_launches =
        comm_transport(runtime->comm) == TRANSPORT_PEER && !solver->method->has_basis;
    return solver->preconditioner->level_sizes ? 1
           : runtime->world->size == 1         ? most
           : has_few_launches                  ? 24
                                               : 8;
}

Status krylov_iterate(KrylovSolver *solver, int64_t most)
{
    const KrylovState *state = solver->state;
    int64_t batch = batch_iterations(solver, most);
    int64_t end = state->inner + most;
    end = solver->method->has_basis ? size_min(end, solver->least_squares.restart) : end;
    while (state->inner < end && !state->halt) {
        TRY(queue_iterations(solver, (Range){state->inner, size_min(end - state->inner, batch)}));
        TRY(fetch_state(solver));
    }
    return OK;
}
