#include "sparse/precondition/choice.h"

#include "sparse/grid/poisson.h"

/* What multigrid costs, in iterations with Jacobi: its set-up, and then each right-hand side. */
static const double SET_UP_COST = 150;
static const double SOLVE_COST = 200;

/* A smaller matrix takes less time by either than the program does to start. */
enum { LEAST_ROWS = 1 << 14 };

/* Jacobi's first iterations do not show its rate, and many solves need no more. With convection the
 * residual stays level until the iterations have crossed the mesh, and then falls at once. */
enum { SYMMETRIC_PROBE = 96, UNSYMMETRIC_PROBE = 512 };

/* About a half of the textbook bound for CG, which is what the Poisson matrix takes. */
static double predict_from_condition(double condition, double tolerance)
{
    return sqrt(condition) * log(1 / tolerance) / 4;
}

static bool has_modes(const KrylovSettings *settings)
{
    return settings->near_null.block_size > 0 || settings->near_null.count > 0;
}

AutoStage choice_first_stage(const KrylovSettings *settings, int64_t rows, const GridOrder *poisson)
{
    if (settings->preconditioner) {
        return AUTO_SETTLED;
    }
    if (has_modes(settings)) {
        return AUTO_MULTIGRID;
    }
    if (rows < LEAST_ROWS || settings->tolerance < UNREACHABLE_TOLERANCE) {
        return AUTO_SETTLED;
    }
    if (poisson) {
        bool pays = predict_from_condition(poisson_condition(poisson), settings->tolerance) >
                    SET_UP_COST / (double)settings->columns + SOLVE_COST;
        return pays ? AUTO_MULTIGRID : AUTO_SETTLED;
    }
    return settings->method == SOLVE_MINRES ? AUTO_SETTLED : AUTO_PROBING;
}

const Preconditioner *choice_preconditioner(const KrylovSettings *settings, AutoStage stage,
                                            bool has_zero_diagonal)
{
    return settings->preconditioner           ? settings->preconditioner
           : stage == AUTO_MULTIGRID          ? &AMG_PRECONDITIONER
           : settings->method == SOLVE_MINRES ? &SCHUR_PRECONDITIONER
           : has_zero_diagonal                ? &NO_PRECONDITIONER
                                              : &JACOBI_PRECONDITIONER;
}

/* Whether the row sums to about zero, and its entries with the diagonal's sign are small. Higher
 * orders and obtuse meshes have some; elasticity and central differences of a strong wind have too
 * many for scalar multigrid. */
static bool is_like_diffusion(const CsrMatrix *csr, int64_t i)
{
    double diagonal = csr_diagonal(csr, i);
    double sum = 0;
    double positive = -1;
    for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
        double entry = csr->values[e] / diagonal;
        sum += entry;
        positive += entry > 0 ? entry : 0;
    }
    return fabs(sum) <= 0.05 && positive <= 0.5;
}

/* Without symmetry, rows of very different sizes may have been scaled, and Galerkin products would
 * then weight them wrongly. */
static Status suits_multigrid(const MatrixAnalysis *matrix, bool *suits)
{
    const CsrMatrix *csr = matrix->csr;
    int64_t rows = 0;
#pragma omp parallel for num_threads(csr_threads(csr)) reduction(+ : rows)
    for (int64_t i = 0; i < csr->rows.count; i++) {
        rows += is_like_diffusion(csr, i);
    }
    TRY(world_reduce(matrix->world, &rows, 1, REDUCE_SUM));
    *suits = 2 * rows > csr->row_layout.elements &&
             (matrix->is_symmetric || matrix->properties.contrast <= 1000);
    return OK;
}

static bool is_jacobi_dearer(const Lockstep *all)
{
    double saving = -SET_UP_COST;
    for (const ConvergenceControl *it = all->controls; it < all->controls + all->columns; it++) {
        if (!it->ending && isfinite(it->earlier_low) && it->low > it->goal) {
            double rate = log(it->earlier_low / it->low) / CHOICE_INTERVAL;
            saving += rate > 0 ? log(it->low / it->goal) / rate - SOLVE_COST : INFINITY;
        }
    }
    return saving > 0;
}

/* The iterations in which multigrid must halve the residual. CG's may stay level for long while its
 * error falls. A problem with modes is then far harder still for Jacobi, so CG keeps multigrid. */
static int64_t patience(const ConvergenceControl *control)
{
    bool is_cg = control->method == SOLVE_CG;
    if (has_modes(control->settings)) {
        return is_cg ? INT64_MAX : 256;
    }
    return is_cg ? 128 : 32;
}

/* Where only rounding holds the true residual up, Jacobi would do no better. */
static bool has_multigrid_failed(const Lockstep *all)
{
    bool has_failed = false;
    for (const ConvergenceControl *it = all->controls; it < all->controls + all->columns; it++) {
        has_failed |= it->ending == BROKE_DOWN ||
                      (it->ending == STAGNATED && it->halt != HALT_REACHED) ||
                      (!it->ending && all->iteration - it->progress_iteration >= patience(it));
    }
    return has_failed;
}

Status choice_judge(AutoStage stage, Lockstep *all, AutoStage *next)
{
    const MatrixAnalysis *matrix = all->controls->matrix;
    bool is_final = all->controls->settings->tolerance < UNREACHABLE_TOLERANCE;
    *next = stage;
    if (stage == AUTO_MULTIGRID && !is_final && has_multigrid_failed(all)) {
        *next = AUTO_SETTLED;
    }
    int64_t probe = matrix->is_symmetric ? SYMMETRIC_PROBE : UNSYMMETRIC_PROBE;
    if (stage == AUTO_PROBING && all->iteration >= probe && is_jacobi_dearer(all)) {
        bool suits;
        TRY(suits_multigrid(matrix, &suits));
        *next = suits ? AUTO_MULTIGRID : AUTO_SETTLED;
    }
    for (int64_t c = 0; c < all->columns; c++) {
        convergence_mark(&all->controls[c]);
    }
    return OK;
}
