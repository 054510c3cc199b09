#include "sparse/krylov/solver.h"

#include "kernels/common/entry_math.h"
#include "sparse/krylov/steps.h"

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

static Status fetch_states(KrylovBundle bundle)
{
    FOR_BUNDLE (solver, bundle) {
        TRY(stream_copy(solver->runtime->compute, solver->state, solver->data.state,
                        sizeof *solver->state));
    }
    return runtime_synchronize(bundle.each[0]->runtime);
}

/* Q holds A x, and gets the residual b - A x. */
static Status measure_against_q(KrylovSolver *solver)
{
    TRY(krylov_update_and_recur(krylov_alone(solver), UPDATE_TRUE_RESIDUAL, RECUR_MEASURED));
    return fetch_states(krylov_alone(solver));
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
    TRY(corrected ? solver->method->form_iterate(krylov_alone(solver))
                  : krylov_copy(solver, VECTOR_Z, VECTOR_X));
    return krylov_measure_again(solver);
}

Status krylov_measure_again(KrylovSolver *solver)
{
    TRY(krylov_multiply(krylov_alone(solver), VECTOR_Z,
                        &(SparseTarget){.product = krylov_vector(&solver->data, VECTOR_Q)}));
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
    TRY(krylov_row_scales(solver) ? krylov_update(krylov_alone(solver), UPDATE_APPLY_WEIGHTS) : OK);
    TRY(solver->method->start(krylov_alone(solver)));
    return fetch_states(krylov_alone(solver));
}

Status krylov_continue(KrylovSolver *solver, double target)
{
    KrylovState *state = solver->state;
    state->target = target;
    state->residual = state->weighted;
    state->first_residual = fmax(state->first_residual, state->weighted);
    TRY(send_state(solver));
    return fetch_states(krylov_alone(solver));
}

static Status queue_iteration(void *context)
{
    const KrylovBundle *bundle = context;
    return bundle->each[0]->method->iterate(*bundle, 0);
}

/* Without a basis, and with a fused preconditioner, all iterations queue the same work. */
static Status queue_iterations(KrylovBundle bundle, int64_t count)
{
    KrylovSolver *first = bundle.each[0];
    if (!first->method->has_basis && krylov_is_fused(first->system)) {
        KrylovData key[BUNDLE_LIMIT] = {0};
        for (int v = 0; v < bundle.width; v++) {
            key[v] = bundle.each[v]->data;
        }
        ReplayWork work = {queue_iteration, &bundle, key, sizeof key};
        return replay_queue(first->runtime, &first->iterations, work, count);
    }
    for (int64_t queued = 0; queued < count; queued++) {
        TRY(first->method->iterate(bundle, queued));
    }
    return OK;
}

/* A GPU's launch queue is finite, and a launch blocks when it is full. With several ranks the host
 * queues fewer iterations than that, so that its watchdog can still notice a lost rank. The
 * peer transport queues fewest events, and GMRES most kernels. A multigrid cycle has so many that
 * one iteration after a halt would cost more than all the waits. */
static int64_t batch_iterations(KrylovBundle bundle, int64_t most)
{
    const KrylovSolver *solver = bundle.each[0];
    const Runtime *runtime = solver->runtime;
    bool has_few_launches =
        comm_transport(runtime->comm) == TRANSPORT_PEER && !solver->method->has_basis;
    return solver->system->choices.preconditioner->level_sizes ? 1
           : runtime->world->size == 1                         ? most
                                       : size_divide_up(has_few_launches ? 24 : 8, bundle.width);
}

Status krylov_iterate(KrylovBundle bundle, int64_t most)
{
    int64_t batch = batch_iterations(bundle, most);
    bool has_halted = false;
    FOR_BUNDLE (solver, bundle) {
        if (solver->method->has_basis) {
            most = size_min(most, solver->least_squares.restart - solver->state->inner);
        }
        has_halted |= solver->state->halt != HALT_NONE;
    }
    for (int64_t done = 0; done < most && !has_halted; done += batch) {
        TRY(queue_iterations(bundle, size_min(most - done, batch)));
        TRY(fetch_states(bundle));
        FOR_BUNDLE (solver, bundle) {
            has_halted |= solver->state->halt != HALT_NONE;
        }
    }
    return OK;
}
