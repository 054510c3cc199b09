#include "sparse/krylov/steps.h"

#include "kernels/sparse/table.h"

Status krylov_clear(KrylovSolver *solver, VectorName name)
{
    return stream_zero(solver->runtime->compute, krylov_vector(&solver->data, name),
                       BYTES_OF(double, solver->rows.count));
}

Status krylov_copy(KrylovSolver *solver, VectorName target, VectorName source)
{
    return stream_copy(solver->runtime->compute, krylov_vector(&solver->data, target),
                       krylov_vector(&solver->data, source), BYTES_OF(double, solver->rows.count));
}

Status krylov_update(KrylovSolver *solver, UpdateKind kind)
{
    Stream *compute = solver->runtime->compute;
    VectorUpdate update = {solver->data, kind};
    TRY_COMPUTE(compute, "vectors",
                sparse_kernels(compute->device).vector_update(compute, &update));
    return OK;
}

Status krylov_multiply(KrylovSolver *solver, VectorName vector, SparseTarget target)
{
    KrylovData *data = &solver->data;
    target.sums = data->sums;
    return spmv_multiply(&solver->spmv, krylov_vector(data, vector), &data->state->halt, target);
}

Status krylov_recur(KrylovSolver *solver, RecurrenceKind kind, int64_t count, double *totals)
{
    Stream *compute = solver->runtime->compute;
    KrylovData *data = &solver->data;
    Recurrence recurrence = {kind, count, data->sums, totals, data->state, solver->least_squares};
    TRY(comm_reduce(solver->runtime->comm, compute, data->sums->words, count * EXACT_WORDS,
                    REDUCE_SUM));
    TRY_COMPUTE(compute, "scalars", sparse_kernels(compute->device).recur(compute, &recurrence));
    return OK;
}

Status krylov_update_and_recur(KrylovSolver *solver, UpdateKind update, RecurrenceKind recurrence)
{
    TRY(krylov_update(solver, update));
    return krylov_recur(solver, recurrence, update_dots(update), solver->totals);
}

Status krylov_multiply_and_recur(KrylovSolver *solver, KrylovProduct step,
                                 RecurrenceKind recurrence)
{
    SparseTarget target = {.product = krylov_vector(&solver->data, step.product),
                           .dot_with = krylov_vector(&solver->data, step.dot_with),
                           .dots = step.dots,
                           .weights = krylov_row_scales(solver)};
    TRY(krylov_multiply(solver, step.vector, target));
    return krylov_recur(solver, recurrence, step.dots, solver->totals);
}

Status krylov_apply(KrylovSolver *solver, VectorName source)
{
    return solver->preconditioner->apply(&solver->context, krylov_vector(&solver->data, source),
                                         krylov_vector(&solver->data, VECTOR_Z));
}

Status krylov_finish_preconditioning(KrylovSolver *solver)
{
    if (krylov_is_fused(solver)) {
        return OK;
    }
    TRY(krylov_update(solver, UPDATE_UNFUSED_REMOVE_WEIGHTS));
    return krylov_apply(solver, VECTOR_Q);
}

Status krylov_add_correction(KrylovSolver *solver)
{
    if (krylov_is_fused(solver)) {
        return krylov_update(solver, UPDATE_ITERATE);
    }
    TRY(krylov_copy(solver, VECTOR_Z, VECTOR_CORRECTION));
    TRY(krylov_finish_preconditioning(solver));
    return krylov_update(solver, UPDATE_UNFUSED_ITERATE);
}
