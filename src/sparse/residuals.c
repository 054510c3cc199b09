#include "sparse/residuals.h"

#include "kernels/dense/matrix_math.h"
#include "runtime/exact.h"
#include "sparse/fields.h"

#include <float.h>
#include <stdlib.h>

/* The largest factor between the units of two unknowns. */
static const double WIDEST_UNITS = 1e40;

/* A spread of b that one field often has, and that several are taken to have if a decay hides
 * theirs. */
static const double WIDE_SOURCE = 1e6;

/* What each row is divided by. */
typedef enum { BY_ONE, BY_ROW_SIZE, BY_DIAGONAL, BY_TERMS, DIVISORS } Divisor;

/* The hosts' copies. b and r are multiplied by the solver's scale. */
typedef struct {
    const Equilibration *matrix;
    Solver *solver;
    double *b;
    double *r;
    double *x; /* with its ghosts */
    double *divisors[DIVISORS];
    double source_spread; /* of b, where that speaks of units; else 1 */
} Rows;

static void free_rows(Rows *rows)
{
    free(rows->b);
    free(rows->r);
    free(rows->x);
    for (Divisor kind = 0; kind < DIVISORS; kind++) {
        free(rows->divisors[kind]);
    }
}

static Status download(const Rows *rows, VectorName name, double **host)
{
    Solver *solver = rows->solver;
    TRY(*host ? OK : world_agree(rows->matrix->world, ALLOCATE(*host, solver->rows.count)));
    return solver_download(solver, krylov_vector(&solver->krylov, name), *host);
}

/* Of the values over their divisors, which may be NULL. A NaN counts as infinite. */
static Status find_largest(const Rows *rows, const double *values, const double *divisors,
                           double *largest)
{
    const SparseSlab *slab = rows->matrix->slab;
    double most = 0;
    for (int64_t i = 0; i < slab->rows.count; i++) {
        double size = fabs(divisors ? values[i] / divisors[i] : values[i]);
        most = size <= most ? most : isnan(size) ? INFINITY : size;
    }
    *largest = most;
    return world_max_real(rows->matrix->world, largest, 1);
}

/* The 2-norm of the same. Its sum has a fixed order within each tile, and is exact across them. */
static Status find_norm(const Rows *rows, const double *values, const double *divisors,
                        double *norm)
{
    const SparseSlab *slab = rows->matrix->slab;
    double largest;
    TRY(find_largest(rows, values, divisors, &largest));
    double unit = fold_unit(largest);
    ExactSum sum = {0};
    for (int64_t first = 0; first < slab->rows.count; first += slab->slabs.tile) {
        double squares = 0;
        for (int64_t i = first; i < size_min(first + slab->slabs.tile, slab->rows.count); i++) {
            double value = unit * (divisors ? values[i] / divisors[i] : values[i]);
            squares += value * value;
        }
        exact_sum_add(&sum, squares);
    }
    TRY(exact_totals(rows->matrix->world, &sum, 1, norm));
    *norm = sqrt(*norm) / unit;
    return OK;
}

/* Relative to the largest. An empty row counts as that one. */
static Status divide_by_row_size(Rows *rows)
{
    const SparseSlab *slab = rows->matrix->slab;
    TRY(world_agree(rows->matrix->world, ALLOCATE(rows->divisors[BY_ROW_SIZE], slab->rows.count)));
    for (int64_t i = 0; i < slab->rows.count; i++) {
        double size = traits_row_size(slab, i);
        rows->divisors[BY_ROW_SIZE][i] = size > 0 ? size / rows->matrix->traits.largest : 1;
    }
    return OK;
}

/* The residual of D A D, where D makes the diagonal 1. */
static Status divide_by_diagonal(Rows *rows)
{
    const SparseSlab *slab = rows->matrix->slab;
    TRY(world_agree(rows->matrix->world, ALLOCATE(rows->divisors[BY_DIAGONAL], slab->rows.count)));
    for (int64_t i = 0; i < slab->rows.count; i++) {
        double diagonal = fabs(traits_diagonal(slab, i));
        rows->divisors[BY_DIAGONAL][i] =
            diagonal > 0 ? sqrt(diagonal / rows->matrix->traits.largest) : 1;
    }
    return OK;
}

/* Of |A| |x|, for a vector with its ghosts. */
static double sum_terms(const Equilibration *matrix, int64_t i, const double *x)
{
    const SparseSlab *slab = matrix->slab;
    double terms = 0;
    for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
        terms += fabs(slab->values[e] * x[host_halo_index(&matrix->halo, slab->columns[e])]);
    }
    return terms;
}

static bool is_constraint(const Rows *rows, int64_t i)
{
    return rows->b[i] == 0 && traits_diagonal(rows->matrix->slab, i) == 0;
}

/* Uncoupled fields, and rows and columns that are graded against each other, can leave the matrix
 * even, and show their units only in b. A b that spans more than any units could is a source that
 * decays to nothing, and hides how they differ. */
static Status find_source_spread(Rows *rows)
{
    double most[2] = {0, -INFINITY}; /* the largest, and the negated least */
    for (int64_t i = 0; i < rows->solver->rows.count; i++) {
        double size = fabs(rows->b[i]) / rows->divisors[BY_ROW_SIZE][i];
        most[0] = fmax(most[0], size);
        most[1] = size > 0 ? fmax(most[1], -size) : most[1];
    }
    TRY(world_max_real(rows->matrix->world, most, 2));
    double spread = most[0] / -most[1];
    spread = spread >= WIDEST_UNITS ? WIDE_SOURCE : spread;
    rows->source_spread = spread > HARMLESS_SPREAD ? spread : 1;
    return OK;
}

/* By what factor the units of two unknowns may differ. Uneven rows can hide uneven columns. They
 * count only where b gives the row a size of its own, so that the many solutions that decay
 * away from a source do not pay for a penalty or for a Dirichlet row. Within one field, symmetry
 * fixes the units, and without it b must span many decades to cast doubt on them. */
static double doubt_of_units(const Rows *rows, ColumnScaling columns, int64_t i)
{
    const Equilibration *matrix = rows->matrix;
    double source = rows->source_spread;
    if (columns.is_one_field && fields_row_is_lone(matrix->slab, i) && rows->b[i] != 0) {
        return WIDEST_UNITS;
    }
    if (columns.is_one_field && columns.kind == COLUMNS_BY_DIAGONAL) {
        return 1;
    }
    source = columns.is_one_field && source <= WIDE_SOURCE ? 1 : source;
    double spread =
        fmax(source, matrix->column_spread * (rows->b[i] != 0 ? matrix->traits.row_spread : 1));
    return fmin(WIDEST_UNITS, spread * spread);
}

/* Of x. A value that a lone row fixes may have other units than the field. */
static Status find_largest_unknown(const Rows *rows, ColumnScaling columns, double *largest)
{
    const SparseSlab *slab = rows->matrix->slab;
    *largest = 0;
    for (int64_t i = 0; i < slab->rows.count; i++) {
        if (fabs(rows->x[i]) > *largest && !(columns.is_one_field && fields_row_is_lone(slab, i))) {
            *largest = fabs(rows->x[i]);
        }
    }
    return world_max_real(rows->matrix->world, largest, 1);
}

/* Skeel's scaling, |A| |x| + |b|, which no units of rows or unknowns affect. On its own it would
 * ask for every digit of a solution that decays to nothing. So an element of x counts as no smaller
 * than the largest, over the factor by which the matrix leaves its units in doubt. */
static Status divide_by_terms(Rows *rows, ColumnScaling columns)
{
    const Equilibration *matrix = rows->matrix;
    double largest;
    TRY(host_halo_allocate(&matrix->halo, &rows->x));
    TRY(download(rows, VECTOR_Z, &rows->x));
    TRY(host_halo_fill_ghosts(&matrix->halo, rows->x));
    TRY(find_largest_unknown(rows, columns, &largest));
    for (int64_t i = 0; i < matrix->slab->rows.count; i++) {
        double doubt = doubt_of_units(rows, columns, i);
        double least = traits_row_size(matrix->slab, i) * largest / doubt;
        double terms = fmax(least, sum_terms(matrix, i, rows->x)) * rows->solver->krylov.scale;
        terms += fabs(rows->b[i]);
        rows->divisors[BY_TERMS][i] = terms > 0 ? terms : INFINITY;
    }
    return OK;
}

/* All terms of a constraint may vanish, as those of div u = 0 do in a fluid at rest. So there each
 * unknown counts as the least that would show in one of the other rows. */
static Status widen_constraints(Rows *rows)
{
    const Equilibration *matrix = rows->matrix;
    int64_t count = matrix->slab->rows.count;
    double *divisors = rows->divisors[BY_TERMS];
    double *weights = rows->x;
    for (int64_t i = 0; i < count; i++) {
        weights[i] = is_constraint(rows, i) ? 0 : 1 / divisors[i];
    }
    Status status = equilibration_column_sizes(matrix, weights, &rows->x);
    free(weights);
    TRY(status);
    for (int64_t j = 0; j < count; j++) {
        rows->x[j] = rows->x[j] > 0 ? 1 / rows->x[j] : 0;
    }
    TRY(host_halo_fill_ghosts(&matrix->halo, rows->x));
    for (int64_t i = 0; i < count; i++) {
        divisors[i] = fmax(divisors[i], is_constraint(rows, i) ? sum_terms(matrix, i, rows->x) : 0);
    }
    return OK;
}

/* Gets b, and the divisors. Those that do not apply stay NULL. */
static Status prepare(Rows *rows, ColumnScaling columns)
{
    int64_t count = rows->solver->rows.count;
    TRY(download(rows, VECTOR_B, &rows->b));
    for (int64_t i = 0; i < count; i++) {
        rows->b[i] *= rows->solver->krylov.scale;
    }
    TRY(divide_by_row_size(rows));
    if (columns.kind == COLUMNS_AS_GIVEN) {
        return OK;
    }
    TRY(columns.kind == COLUMNS_BY_DIAGONAL ? divide_by_diagonal(rows) : OK);
    TRY(find_source_spread(rows));
    if (rows->source_spread == 1 && !equilibration_is_needed(rows->matrix)) {
        return OK;
    }
    TRY(world_agree(rows->matrix->world, ALLOCATE(rows->divisors[BY_TERMS], count)));
    TRY(divide_by_terms(rows, columns));
    return rows->matrix->traits.zero_diagonal < 0 ? OK : widen_constraints(rows);
}

/* Where others already suit the matrix, Skeel's residual need only show a field that they cannot
 * see. */
static bool is_guard(const Rows *rows)
{
    return rows->divisors[BY_DIAGONAL] || !equilibration_is_needed(rows->matrix);
}

/* What a residual is relative to: the norm of b, times an allowance for Skeel's. Multipliers'
 * entries can hide a row's own size, so with constraints that residual must also make up for weak
 * ties, as far as rounding allows at the default tolerance. */
static Status find_reference(const Rows *rows, Divisor kind, double *reference)
{
    const double rounding = 4 * DBL_EPSILON * sqrt((double)rows->solver->size) / 1e-8;
    const Equilibration *matrix = rows->matrix;
    double amplification = residuals_amplification(matrix);
    bool has_hidden_ties =
        matrix->traits.zero_diagonal >= 0 && matrix->contrast > matrix->traits.contrast;
    TRY(find_norm(rows, rows->b, rows->divisors[kind], reference));
    if (kind == BY_TERMS && has_hidden_ties && amplification > 1) {
        *reference = fmin(*reference, fmax(*reference / amplification, rounding));
    } else if (kind == BY_TERMS && is_guard(rows)) {
        *reference *= HARMLESS_SPREAD;
    }
    return OK;
}

static Status measure_one(const Rows *rows, Divisor kind, double *residual)
{
    double b_norm;
    TRY(find_norm(rows, rows->r, rows->divisors[kind], residual));
    TRY(find_reference(rows, kind, &b_norm));
    *residual = b_norm == 0 ? *residual : *residual / b_norm;
    return OK;
}

static Status measure(Rows *rows, ColumnScaling columns, Residuals *residuals)
{
    TRY(prepare(rows, columns));
    TRY(download(rows, VECTOR_Q, &rows->r));
    TRY(measure_one(rows, BY_ROW_SIZE, &residuals->scaled));
    bool has_own = rows->divisors[BY_DIAGONAL] || !is_guard(rows);
    residuals->equilibrated = has_own ? 0 : residuals->scaled;
    for (Divisor kind = BY_DIAGONAL; kind < DIVISORS; kind++) {
        double residual = 0;
        TRY(rows->divisors[kind] ? measure_one(rows, kind, &residual) : OK);
        residuals->equilibrated =
            residual <= residuals->equilibrated ? residuals->equilibrated : residual;
    }
    return OK;
}

Status residuals_measure(const Equilibration *matrix, Solver *solver, ColumnScaling columns,
                         Residuals *residuals)
{
    if (matrix->is_poisson) {
        residuals->scaled = residuals->equilibrated = residuals->plain;
        return OK;
    }
    Rows rows = {matrix, .solver = solver};
    Status status = measure(&rows, columns, residuals);
    free_rows(&rows);
    return status;
}

/* The scaled residual that rounding leaves of A x. */
static Status find_rounding(Rows *rows, double *rounding)
{
    const Traits *traits = &rows->matrix->traits;
    double b_norm;
    double x_norm;
    TRY(prepare(rows, (ColumnScaling){.kind = COLUMNS_AS_GIVEN}));
    TRY(download(rows, VECTOR_Z, &rows->x));
    TRY(find_norm(rows, rows->b, rows->divisors[BY_ROW_SIZE], &b_norm));
    TRY(find_norm(rows, rows->x, NULL, &x_norm));
    *rounding = 2 * DBL_EPSILON * traits->norm * (traits->largest * x_norm) *
                rows->solver->krylov.scale / b_norm;
    return OK;
}

Status residuals_goal(const Equilibration *matrix, Solver *solver, double tolerance, double *goal)
{
    Rows rows = {matrix, .solver = solver};
    double rounding = 0;
    Status status = residuals_amplification(matrix) > 1 ? find_rounding(&rows, &rounding) : OK;
    free_rows(&rows);
    *goal = fmin(tolerance, fmax(rounding, tolerance / residuals_amplification(matrix)));
    return status;
}

/* Each row takes the largest of its weights in the relative residuals, with that of the plain
 * one as 1. They go where r would. */
static Status set_weights(Rows *rows, ColumnScaling columns)
{
    Solver *solver = rows->solver;
    double b_norms[DIVISORS];
    TRY(prepare(rows, columns));
    TRY(world_agree(rows->matrix->world, ALLOCATE(rows->r, solver->rows.count)));
    for (Divisor kind = 0; kind < DIVISORS; kind++) {
        const double *divisors = rows->divisors[kind];
        if (kind != BY_ONE && !divisors) {
            continue;
        }
        TRY(find_reference(rows, kind, &b_norms[kind]));
        double weight = b_norms[BY_ONE] / b_norms[kind];
        for (int64_t i = 0; i < solver->rows.count; i++) {
            rows->r[i] = fmax(rows->r[i], divisors ? weight / divisors[i] : 1);
        }
    }
    return equilibration_set_weights(rows->matrix, rows->r, solver);
}

Status residuals_set_weights(const Equilibration *matrix, Solver *solver, ColumnScaling columns)
{
    Rows rows = {matrix, .solver = solver};
    Status status = set_weights(&rows, columns);
    free_rows(&rows);
    return status;
}

static Status drop_solved_rows(Rows *rows, double tolerance)
{
    Solver *solver = rows->solver;
    TRY(prepare(rows, (ColumnScaling){.kind = COLUMNS_BY_DIAGONAL}));
    const double *terms = rows->divisors[BY_TERMS];
    if (!terms) {
        return OK;
    }
    double reference;
    TRY(find_reference(rows, BY_TERMS, &reference));
    TRY(download(rows, VECTOR_Q, &rows->r));
    for (int64_t i = 0; i < solver->rows.count; i++) {
        rows->r[i] = fabs(rows->r[i]) / terms[i] > tolerance * reference ? rows->r[i] : 0;
    }
    return solver_upload(solver, krylov_vector(&solver->krylov, VECTOR_Q), rows->r);
}

Status residuals_drop_solved_rows(const Equilibration *matrix, Solver *solver, double tolerance)
{
    Rows rows = {matrix, .solver = solver};
    Status status = drop_solved_rows(&rows, tolerance);
    free_rows(&rows);
    return status;
}

/* The three vectors take turns in one copy. */
static Status find_backward_error(Rows *rows, double *error)
{
    const Traits *traits = &rows->matrix->traits;
    const VectorName names[] = {VECTOR_Q, VECTOR_B, VECTOR_Z};
    double largest[COUNT_OF(names)];
    TRY(rows->matrix->is_poisson ? OK : divide_by_row_size(rows));
    for (int v = 0; v < COUNT_OF(names); v++) {
        TRY(download(rows, names[v], &rows->r));
        TRY(find_largest(rows, rows->r, names[v] == VECTOR_Z ? NULL : rows->divisors[BY_ROW_SIZE],
                         &largest[v]));
    }
    double r = largest[0] / rows->solver->krylov.scale;
    *error = r == 0 ? 0 : r / (traits->norm * (traits->largest * largest[2]) + largest[1]);
    return OK;
}

Status residuals_backward_error(const Equilibration *matrix, Solver *solver, double *error)
{
    Rows rows = {matrix, .solver = solver};
    Status status = find_backward_error(&rows, error);
    free_rows(&rows);
    return status;
}
