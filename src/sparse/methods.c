#include "sparse/methods.h"

#include "kernels/sparse/table.h"

static SparseTarget target_of(const Solver *solver, VectorName product, VectorName partner,
                              int dots)
{
    const Krylov *krylov = &solver->krylov;
    return (SparseTarget){.product = krylov_vector(krylov, product),
                          .partner = krylov_vector(krylov, partner),
                          .dots = dots,
                          .weights = solver_row_scales(solver)};
}

static Status sweep_and_decide(Solver *solver, SweepKind sweep, DecisionKind decision)
{
    TRY(solver_sweep(solver, sweep));
    return solver_decide(solver, decision, sweep_dots(sweep), solver->totals);
}

static Status multiply_and_decide(Solver *solver, VectorName vector, SparseTarget target,
                                  DecisionKind decision)
{
    TRY(solver_multiply(solver, vector, target));
    return solver_decide(solver, decision, target.dots, solver->totals);
}

static Status cg_start(Solver *solver)
{
    return sweep_and_decide(solver, SWEEP_CG_START, DECIDE_START);
}

static Status cg_iterate(Solver *solver, int64_t age)
{
    (void)age;
    TRY(solver_sweep(solver, SWEEP_CG_DIRECTION));
    TRY(multiply_and_decide(solver, VECTOR_P, target_of(solver, VECTOR_Q, VECTOR_P, 1),
                            DECIDE_CG_ALPHA));
    return sweep_and_decide(solver, SWEEP_CG_UPDATE, DECIDE_CG_BETA);
}

static Status cg_form_iterate(Solver *solver)
{
    return solver_sweep(solver, SWEEP_CG_ITERATE);
}

static Status bicgstab_start(Solver *solver)
{
    return sweep_and_decide(solver, SWEEP_BICGSTAB_START, DECIDE_START);
}

static Status bicgstab_iterate(Solver *solver, int64_t age)
{
    (void)age;
    TRY(solver_sweep(solver, SWEEP_BICGSTAB_DIRECTION));
    TRY(multiply_and_decide(solver, VECTOR_Z, target_of(solver, VECTOR_V, VECTOR_SHADOW, 1),
                            DECIDE_BICGSTAB_ALPHA));
    TRY(solver_sweep(solver, SWEEP_BICGSTAB_HALF));
    TRY(multiply_and_decide(solver, VECTOR_Z, target_of(solver, VECTOR_Q, VECTOR_R, 2),
                            DECIDE_BICGSTAB_OMEGA));
    return sweep_and_decide(solver, SWEEP_BICGSTAB_UPDATE, DECIDE_BICGSTAB_BETA);
}

static Status bicgstab_form_iterate(Solver *solver)
{
    return solver_sweep(solver, SWEEP_ITERATE);
}

static Status gram_schmidt(Solver *solver, GramSchmidt step)
{
    Stream *compute = solver->runtime->compute;
    step.krylov = solver->krylov;
    step.basis = solver->basis;
    TRY_COMPUTE(compute, "orthogonalize",
                sparse_kernels(solver->runtime->device).gram_schmidt(compute, &step));
    return OK;
}

static Status gmres_start(Solver *solver)
{
    TRY(stream_copy(solver->runtime->compute, solver->basis,
                    krylov_vector(&solver->krylov, VECTOR_Q),
                    BYTES_OF(double, solver->rows.count)));
    return solver_decide(solver, DECIDE_GMRES_START, 0, NULL);
}

/* Classical Gram and Schmidt, twice: as orthogonal as the modified kind, with two reductions
 * whatever the age. What the second pass finds is subtracted in the next iteration, with the
 * normalizing. */
static Status gmres_iterate(Solver *solver, int64_t age)
{
    double *first = least_squares_list(solver->least_squares, LIST_FIRST_PASS);
    double *second = least_squares_list(solver->least_squares, LIST_SECOND_PASS);
    double *newest = solver->basis + age * solver->krylov.stride;
    double *next = newest + solver->krylov.stride;
    TRY(gram_schmidt(solver, (GramSchmidt){.target = newest,
                                           .coefficients = second,
                                           .subtracted = age,
                                           .normalizes = true}));
    TRY(solver_multiply(solver, VECTOR_Z,
                        (SparseTarget){.product = next, .weights = solver_row_scales(solver)}));
    TRY(gram_schmidt(solver, (GramSchmidt){.target = next, .projected = age + 1}));
    TRY(solver_decide(solver, DECIDE_NOTHING, age + 1, first));
    TRY(gram_schmidt(solver, (GramSchmidt){.target = next,
                                           .coefficients = first,
                                           .subtracted = age + 1,
                                           .projected = age + 2}));
    return solver_decide(solver, DECIDE_GMRES_COLUMN, age + 2, second);
}

static Status gmres_form_iterate(Solver *solver)
{
    GramSchmidt combination = {.target = krylov_vector(&solver->krylov, VECTOR_CORRECTION),
                               .coefficients =
                                   least_squares_list(solver->least_squares, LIST_SOLUTION),
                               .subtracted = solver->state->age};
    TRY(solver_decide(solver, DECIDE_GMRES_SOLUTION, 0, NULL));
    TRY(solver_clear(solver, VECTOR_CORRECTION));
    TRY(gram_schmidt(solver, combination));
    return solver_sweep(solver, SWEEP_ITERATE);
}

const char *const SOLVE_METHOD_NAMES[] = {"auto", "cg", "bicgstab", "gmres", NULL};

const KrylovMethod KRYLOV_METHODS[SOLVE_METHODS] = {
    [SOLVE_CG] = {VECTOR_V, false, false, 1, 2, cg_start, cg_iterate, cg_form_iterate},
    [SOLVE_BICGSTAB] = {VECTOR_NAMES, false, true, 2, 3, bicgstab_start, bicgstab_iterate,
                        bicgstab_form_iterate},
    [SOLVE_GMRES] = {VECTOR_R, true, true, 1, 2, gmres_start, gmres_iterate, gmres_form_iterate},
};
