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

Status krylov_update(KrylovPanel panel, UpdateKind kind)
{
    FOR_PANEL (solver, panel) {
        Stream *compute = solver->runtime->compute;
        VectorUpdate update = {solver->data, kind};
        TRY_COMPUTE(compute, "vectors",
                    sparse_kernels(compute->device).vector_update(compute, &update));
    }
    return OK;
}

Status krylov_multiply(KrylovPanel panel, VectorName vector, const SparseTarget *targets)
{
    SpmvProduct products[PANEL_LIMIT];
    for (int v = 0; v < panel.width; v++) {
        const KrylovData *data = &panel.each[v]->data;
        products[v] = (SpmvProduct){krylov_vector(data, vector), &data->state->halt, targets[v]};
        products[v].target.sums = data->sums;
    }
    return spmv_multiply(&panel.each[0]->system->spmv, products, panel.width);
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

static Status recur_each(KrylovPanel panel, RecurrenceKind kind, int64_t count)
{
    FOR_PANEL (solver, panel) {
        TRY(krylov_recur(solver, kind, count, solver->totals));
    }
    return OK;
}

Status krylov_update_and_recur(KrylovPanel panel, UpdateKind update, RecurrenceKind recurrence)
{
    TRY(krylov_update(panel, update));
    return recur_each(panel, recurrence, update_dots(update));
}

Status krylov_multiply_and_recur(KrylovPanel panel, KrylovProduct step, RecurrenceKind recurrence)
{
    SparseTarget targets[PANEL_LIMIT];
    for (int v = 0; v < panel.width; v++) {
        const KrylovSolver *solver = panel.each[v];
        targets[v] = (SparseTarget){.product = krylov_vector(&solver->data, step.product),
                                    .dot_with = krylov_vector(&solver->data, step.dot_with),
                                    .dots = step.dots,
                                    .weights = krylov_row_scales(solver)};
    }
    TRY(krylov_multiply(panel, step.vector, targets));
    return recur_each(panel, recurrence, step.dots);
}

Status krylov_apply(KrylovPanel panel, VectorName source)
{
    const KrylovSystem *system = panel.each[0]->system;
    ResidualPanel residuals = {.width = panel.width};
    for (int v = 0; v < panel.width; v++) {
        const KrylovData *data = &panel.each[v]->data;
        residuals.each[v].r = krylov_vector(data, source);
        residuals.each[v].z = krylov_vector(data, VECTOR_Z);
        residuals.each[v].halt = &data->state->halt;
    }
    return system->choices.preconditioner->apply(&system->context, &residuals);
}

Status krylov_apply_for_next(KrylovPanel panel, VectorName source)
{
    FOR_PANEL (solver, panel) {
        solver->z_is_current = true;
    }
    return krylov_apply(panel, source);
}

bool krylov_z_is_current(KrylovPanel panel)
{
    bool is_current = true;
    FOR_PANEL (solver, panel) {
        is_current &= solver->z_is_current;
    }
    return is_current;
}

Status krylov_finish_preconditioning(KrylovPanel panel)
{
    if (panel_is_fused(panel)) {
        return OK;
    }
    TRY(krylov_update(panel, UPDATE_UNFUSED_REMOVE_WEIGHTS));
    return krylov_apply(panel, VECTOR_Q);
}

Status krylov_add_correction(KrylovPanel panel)
{
    if (panel_is_fused(panel)) {
        return krylov_update(panel, UPDATE_ITERATE);
    }
    FOR_PANEL (solver, panel) {
        TRY(krylov_copy(solver, VECTOR_Z, VECTOR_CORRECTION));
    }
    TRY(krylov_finish_preconditioning(panel));
    return krylov_update(panel, UPDATE_UNFUSED_ITERATE);
}
