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

Status krylov_update(KrylovBundle bundle, UpdateKind kind)
{
    FOR_BUNDLE (solver, bundle) {
        Stream *compute = solver->runtime->compute;
        VectorUpdate update = {solver->data, kind};
        TRY_COMPUTE(compute, "vectors",
                    sparse_kernels(compute->device).vector_update(compute, &update));
    }
    return OK;
}

Status krylov_multiply(KrylovBundle bundle, VectorName vector, const SparseTarget *targets)
{
    SpmvProduct products[BUNDLE_LIMIT];
    for (int v = 0; v < bundle.width; v++) {
        const KrylovData *data = &bundle.each[v]->data;
        products[v] = (SpmvProduct){krylov_vector(data, vector), &data->state->halt, targets[v]};
        products[v].target.sums = data->sums;
    }
    return spmv_multiply(&bundle.each[0]->system->spmv, products, bundle.width);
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

static Status recur_each(KrylovBundle bundle, RecurrenceKind kind, int64_t count)
{
    FOR_BUNDLE (solver, bundle) {
        TRY(krylov_recur(solver, kind, count, solver->totals));
    }
    return OK;
}

Status krylov_update_and_recur(KrylovBundle bundle, UpdateKind update, RecurrenceKind recurrence)
{
    TRY(krylov_update(bundle, update));
    return recur_each(bundle, recurrence, update_dots(update));
}

Status krylov_multiply_and_recur(KrylovBundle bundle, KrylovProduct step, RecurrenceKind recurrence)
{
    SparseTarget targets[BUNDLE_LIMIT];
    for (int v = 0; v < bundle.width; v++) {
        const KrylovSolver *solver = bundle.each[v];
        targets[v] = (SparseTarget){.product = krylov_vector(&solver->data, step.product),
                                    .dot_with = krylov_vector(&solver->data, step.dot_with),
                                    .dots = step.dots,
                                    .weights = krylov_row_scales(solver)};
    }
    TRY(krylov_multiply(bundle, step.vector, targets));
    return recur_each(bundle, recurrence, step.dots);
}

Status krylov_apply(KrylovBundle bundle, VectorName source)
{
    const KrylovSystem *system = bundle.each[0]->system;
    ResidualBundle residuals = {.width = bundle.width};
    for (int v = 0; v < bundle.width; v++) {
        const KrylovData *data = &bundle.each[v]->data;
        residuals.each[v].r = krylov_vector(data, source);
        residuals.each[v].z = krylov_vector(data, VECTOR_Z);
        residuals.each[v].halt = &data->state->halt;
    }
    return system->choices.preconditioner->apply(&system->context, &residuals);
}

Status krylov_apply_for_next(KrylovBundle bundle, VectorName source)
{
    FOR_BUNDLE (solver, bundle) {
        solver->z_is_current = true;
    }
    return krylov_apply(bundle, source);
}

bool krylov_z_is_current(KrylovBundle bundle)
{
    bool is_current = true;
    FOR_BUNDLE (solver, bundle) {
        is_current &= solver->z_is_current;
    }
    return is_current;
}

Status krylov_finish_preconditioning(KrylovBundle bundle)
{
    if (bundle_is_fused(bundle)) {
        return OK;
    }
    TRY(krylov_update(bundle, UPDATE_UNFUSED_REMOVE_WEIGHTS));
    return krylov_apply(bundle, VECTOR_Q);
}

Status krylov_add_correction(KrylovBundle bundle)
{
    if (bundle_is_fused(bundle)) {
        return krylov_update(bundle, UPDATE_ITERATE);
    }
    FOR_BUNDLE (solver, bundle) {
        TRY(krylov_copy(solver, VECTOR_Z, VECTOR_CORRECTION));
    }
    TRY(krylov_finish_preconditioning(bundle));
    return krylov_update(bundle, UPDATE_UNFUSED_ITERATE);
}
