#include "sparse/solver.h"

#include "kernels/dense/matrix_math.h"
#include "kernels/sparse/table.h"

enum { PLAIN_DOTS = 2 };

double solver_vector_count(const KrylovMethod *method, int64_t restart)
{
    return method->vectors + (method->has_basis ? (double)restart + 1 : 0);
}

static Status allocate_for_method(Solver *solver)
{
    Runtime *runtime = solver->runtime;
    int64_t restart = solver->least_squares.restart;
    int64_t dots = solver->method->has_basis ? restart + 1 : PLAIN_DOTS;
    device_release(runtime->device, solver->krylov.sums);
    solver->krylov.sums = NULL;
    TRY(runtime_allocate_zeroed(runtime, BYTES_OF(ExactSum, dots), &solver->krylov.sums));
    if (!solver->method->has_basis) {
        return OK;
    }
    TRY(runtime_allocate_zeroed(runtime, BYTES_OF(double, (restart + 1) * solver->krylov.stride),
                                &solver->basis));
    return runtime_allocate_zeroed(runtime, BYTES_OF(double, least_squares_size(restart)),
                                   &solver->least_squares.values);
}

Status solver_adopt(Solver *solver, const KrylovMethod *method)
{
    solver->method = method;
    return world_agree(solver->runtime->world, allocate_for_method(solver));
}

static Status allocate(Solver *solver)
{
    Runtime *runtime = solver->runtime;
    Krylov *krylov = &solver->krylov;
    TRY(device_allocate_pinned(runtime->device, sizeof *solver->state, &solver->state));
    *solver->state = (KrylovState){0};
    TRY(runtime_allocate_zeroed(runtime, sizeof *krylov->state, &krylov->state));
    TRY(runtime_allocate_zeroed(runtime, BYTES_OF(double, PLAIN_DOTS), &solver->totals));
    return runtime_allocate_zeroed(runtime, BYTES_OF(double, krylov->vector_count * krylov->stride),
                                   &krylov->vectors);
}

Status solver_create(Runtime *runtime, const SparseSlab *slab, const KrylovMethod *method,
                     int64_t restart, Solver *solver)
{
    *solver = (Solver){.runtime = runtime,
                       .size = slab->slabs.elements,
                       .rows = slab->rows,
                       .krylov = {.tiles = {slab->rows.count, slab->slabs.tile},
                                  .vector_count = method->vectors,
                                  .stride = matrix_stride(slab->rows.count)},
                       .least_squares.restart = restart};
    TRY(operator_create(runtime, slab, &solver->matrix));
    TRY(world_agree(runtime->world, allocate(solver)));
    return solver_adopt(solver, method);
}

void solver_destroy(Solver *solver)
{
    if (!solver->runtime) {
        return;
    }
    Device *device = solver->runtime->device;
    Krylov *krylov = &solver->krylov;
    operator_destroy(&solver->matrix);
    void *memory[] = {
        krylov->vectors, krylov->inverse, krylov->weights, krylov->state,
        krylov->sums,    solver->totals,  solver->basis,   solver->least_squares.values};
    for (int m = 0; m < COUNT_OF(memory); m++) {
        device_release(device, memory[m]);
    }
    device_release_pinned(device, solver->state);
    *solver = (Solver){0};
}

static Status replace_vector(Solver *solver, const double *host, double **vector)
{
    Runtime *runtime = solver->runtime;
    Status status =
        *vector ? OK
                : runtime_allocate_zeroed(runtime, BYTES_OF(double, solver->krylov.stride), vector);
    TRY(world_agree(runtime->world, runtime_drain(runtime, status)));
    return solver_upload(solver, *vector, host);
}

Status solver_set_inverse(Solver *solver, const double *inverse)
{
    return replace_vector(solver, inverse, &solver->krylov.inverse);
}

Status solver_set_weights(Solver *solver, const double *weights)
{
    return replace_vector(solver, weights, &solver->krylov.weights);
}

Status solver_download(Solver *solver, const double *vector, double *host)
{
    Runtime *runtime = solver->runtime;
    Status status =
        stream_copy(runtime->compute, host, vector, BYTES_OF(double, solver->rows.count));
    return world_agree(runtime->world, runtime_drain(runtime, status));
}

Status solver_upload(Solver *solver, double *vector, const double *host)
{
    Runtime *runtime = solver->runtime;
    Status status =
        stream_copy(runtime->compute, vector, host, BYTES_OF(double, solver->rows.count));
    return world_agree(runtime->world, runtime_drain(runtime, status));
}

MatrixBlock solver_vector(const Solver *solver, VectorName name)
{
    return matrix_block_column(solver->size, solver->rows, krylov_vector(&solver->krylov, name));
}

Status solver_sweep(Solver *solver, SweepKind kind)
{
    Stream *compute = solver->runtime->compute;
    TRY_COMPUTE(
        compute, "vectors",
        sparse_kernels(solver->runtime->device).sweep(compute, &(Sweep){solver->krylov, kind}));
    return OK;
}

Status solver_multiply(Solver *solver, VectorName vector, SparseTarget target)
{
    Krylov *krylov = &solver->krylov;
    target.sums = krylov->sums;
    return operator_multiply(&solver->matrix, krylov_vector(krylov, vector), &krylov->state->halt,
                             target);
}

Status solver_decide(Solver *solver, DecisionKind kind, int64_t count, double *totals)
{
    Runtime *runtime = solver->runtime;
    Krylov *krylov = &solver->krylov;
    Decision decision = {kind, count, krylov->sums, totals, krylov->state, solver->least_squares};
    TRY(comm_reduce(runtime->comm, runtime->compute, krylov->sums->words, count * EXACT_WORDS,
                    REDUCE_SUM));
    TRY_COMPUTE(runtime->compute, "scalars",
                sparse_kernels(runtime->device).decide(runtime->compute, &decision));
    return OK;
}

static Status send_state(Solver *solver)
{
    solver->state->halt = HALT_NONE;
    return stream_copy(solver->runtime->compute, solver->krylov.state, solver->state,
                       sizeof *solver->state);
}

static Status fetch_state(Solver *solver)
{
    TRY(stream_copy(solver->runtime->compute, solver->state, solver->krylov.state,
                    sizeof *solver->state));
    return runtime_synchronize(solver->runtime);
}

static Status copy_vector(Solver *solver, VectorName target, VectorName source)
{
    return stream_copy(solver->runtime->compute, krylov_vector(&solver->krylov, target),
                       krylov_vector(&solver->krylov, source),
                       BYTES_OF(double, solver->rows.count));
}

Status solver_clear(Solver *solver, VectorName name)
{
    return stream_zero(solver->runtime->compute, krylov_vector(&solver->krylov, name),
                       BYTES_OF(double, solver->rows.count));
}

static Status measure_against_q(Solver *solver)
{
    TRY(solver_sweep(solver, SWEEP_RESIDUAL));
    TRY(solver_decide(solver, DECIDE_MEASURED, sweep_dots(SWEEP_RESIDUAL), solver->totals));
    return fetch_state(solver);
}

/* Q is still zero. */
Status solver_weigh_b(Solver *solver, double largest)
{
    solver->krylov.scale = fold_unit(largest);
    return measure_against_q(solver);
}

Status solver_measure(Solver *solver, bool corrected)
{
    TRY(send_state(solver));
    TRY(corrected ? solver->method->form_iterate(solver) : copy_vector(solver, VECTOR_Z, VECTOR_X));
    return solver_measure_again(solver);
}

Status solver_measure_again(Solver *solver)
{
    TRY(solver_multiply(solver, VECTOR_Z,
                        (SparseTarget){.product = krylov_vector(&solver->krylov, VECTOR_Q)}));
    return measure_against_q(solver);
}

Status solver_restart(Solver *solver, double target)
{
    KrylovState *state = solver->state;
    *state = (KrylovState){.iteration = state->iteration,
                           .target = target,
                           .first_residual = state->weighted,
                           .residual = state->weighted};
    TRY(send_state(solver));
    TRY(copy_vector(solver, VECTOR_X, VECTOR_Z));
    TRY(solver_clear(solver, VECTOR_CORRECTION));
    TRY(solver_row_scales(solver) ? solver_sweep(solver, SWEEP_WEIGH) : OK);
    TRY(solver->method->start(solver));
    return fetch_state(solver);
}

Status solver_go_on(Solver *solver, double target)
{
    KrylovState *state = solver->state;
    state->target = target;
    state->residual = state->weighted;
    state->first_residual = fmax(state->first_residual, state->weighted);
    TRY(send_state(solver));
    return fetch_state(solver);
}

/* A GPU takes only so many launches before they block. With several ranks the host must stay short
 * of that, to keep its watch for a lost one. */
Status solver_iterate(Solver *solver, int64_t most)
{
    enum { WATCHED_ITERATIONS = 8 };
    const KrylovState *state = solver->state;
    int64_t batch = solver->runtime->world->size > 1 ? WATCHED_ITERATIONS : most;
    int64_t end = state->age + most;
    end = solver->method->has_basis ? size_min(end, solver->least_squares.restart) : end;
    while (state->age < end && !state->halt) {
        for (int64_t age = state->age, last = size_min(end, age + batch); age < last; age++) {
            TRY(solver->method->iterate(solver, age));
        }
        TRY(fetch_state(solver));
    }
    return OK;
}
