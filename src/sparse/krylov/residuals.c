#include "sparse/krylov/residuals.h"

#include "kernels/common/entry_math.h"
#include "runtime/exact.h"
#include "sparse/connectivity.h"

#include <float.h>

/* The largest factor between the units of two unknowns. */
static const double WIDEST_UNITS = 1e40;

/* b may span this factor within one field. It is also the factor assumed between several fields,
 * when b decays so far that it hides theirs. */
static const double WIDE_SOURCE = 1e6;

/* What each row is divided by. */
typedef enum { BY_ONE, BY_ROW_SIZE, BY_DIAGONAL, BY_TERMS, DIVISORS } Divisor;

/* The hosts' copies. b and r are multiplied by the solver's scale. Start it zeroed but for the
 * first two members, and release its memory afterwards. */
typedef struct {
    const MatrixAnalysis *matrix;
    KrylovSolver *solver;
    Memory memory;
    double *b;
    double *r;
    double *x;                  /* with its ghosts */
    double *column_sizes;       /* likewise */
    double *divisors[DIVISORS]; /* NULL where one does not apply */

    /* The ratio of b's largest to least element, if it suggests units; else 1. */
    double source_spread;
} HostVectors;

/* Each is allocated only once it is needed. The next bits are those of the divisors. */
enum { HOST_B = 1, HOST_R = 2, HOST_X = 4, HOST_COLUMN_SIZES = 8, HOST_DIVISOR = 16 };

static void take_vectors(Memory *memory, SlabSize size, unsigned wanted, HostVectors *rows)
{
    if (wanted & HOST_B) {
        MEMORY_TAKE_IN(memory, IN_HOST, rows->b, size.rows);
    }
    if (wanted & HOST_R) {
        MEMORY_TAKE_IN(memory, IN_HOST, rows->r, size.rows);
    }
    if (wanted & HOST_X) {
        MEMORY_TAKE_IN(memory, IN_HOST, rows->x, size.rows + size.ghosts);
    }
    if (wanted & HOST_COLUMN_SIZES) {
        MEMORY_TAKE_IN(memory, IN_HOST, rows->column_sizes, size.rows + size.ghosts);
    }
    for (Divisor kind = BY_ROW_SIZE; kind < DIVISORS; kind++) {
        if (wanted & HOST_DIVISOR << kind) {
            MEMORY_TAKE_IN(memory, IN_HOST, rows->divisors[kind], size.rows);
        }
    }
}

void residuals_count_memory(Memory *counter, SlabSize size, bool may_scale)
{
    Memory stage = memory_counter(counter->ranks);
    take_vectors(&stage, size, may_scale ? ~0U : HOST_R, &(HostVectors){0});
    memory_count_stage(counter, &stage);
}

static Status allocate(HostVectors *rows, unsigned wanted)
{
    SlabSize size = {.rows = rows->solver->rows.count, .ghosts = rows->matrix->halo.ghosts.count};
    take_vectors(&rows->memory, size, wanted, rows);
    return world_agree(rows->matrix->world, memory_check(&rows->memory));
}

static Status download(const HostVectors *rows, VectorName name, double *host)
{
    return krylov_download(rows->solver, krylov_vector(&rows->solver->data, name), host);
}

/* The largest |value / divisor| on all ranks. The divisors may be NULL. A NaN counts as
 * infinite. */
static Status find_largest(const HostVectors *rows, const double *values, const double *divisors,
                           double *largest)
{
    const CsrMatrix *csr = rows->matrix->csr;
    double most = 0;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double size = fabs(divisors ? values[i] / divisors[i] : values[i]);
        most = size <= most ? most : isnan(size) ? INFINITY : size;
    }
    *largest = most;
    return world_max_real(rows->matrix->world, largest, 1);
}

/* The 2-norm of the same quotients. Its sum has a fixed order within each tile, and is exact across
 * them. */
static Status find_norm(const HostVectors *rows, const double *values, const double *divisors,
                        double *norm)
{
    const CsrMatrix *csr = rows->matrix->csr;
    double largest;
    TRY(find_largest(rows, values, divisors, &largest));
    double unit = unit_scale(largest);
    int64_t tile = csr_tile_rows(csr->row_layout);
    ExactSum sum = {0};
    for (int64_t first = 0; first < csr->rows.count; first += tile) {
        double squares = 0;
        for (int64_t i = first; i < size_min(first + tile, csr->rows.count); i++) {
            double value = unit * (divisors ? values[i] / divisors[i] : values[i]);
            squares += value * value;
        }
        exact_sum_add(&sum, squares);
    }
    TRY(exact_totals(rows->matrix->world, &sum, 1, norm));
    *norm = sqrt(*norm) / unit;
    return OK;
}

/* Sizes are relative to the largest row's. An empty row gets 1. */
static Status divide_by_row_size(HostVectors *rows)
{
    const CsrMatrix *csr = rows->matrix->csr;
    TRY(allocate(rows, HOST_DIVISOR << BY_ROW_SIZE));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double size = csr_row_size(csr, i);
        rows->divisors[BY_ROW_SIZE][i] = size > 0 ? size / rows->matrix->properties.largest : 1;
    }
    return OK;
}

/* This gives the residual of the symmetrically scaled D A D, whose diagonal is 1. */
static Status divide_by_diagonal(HostVectors *rows)
{
    const CsrMatrix *csr = rows->matrix->csr;
    TRY(allocate(rows, HOST_DIVISOR << BY_DIAGONAL));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double diagonal = fabs(csr_diagonal(csr, i));
        rows->divisors[BY_DIAGONAL][i] =
            diagonal > 0 ? sqrt(diagonal / rows->matrix->properties.largest) : 1;
    }
    return OK;
}

/* Row i of |A| |x|, for an x with its ghosts. */
static double sum_terms(const MatrixAnalysis *matrix, int64_t i, const double *x)
{
    const CsrMatrix *csr = matrix->csr;
    double terms = 0;
    for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
        terms += fabs(csr->values[e] * x[host_halo_index(&matrix->halo, csr->columns[e])]);
    }
    return terms;
}

static bool is_constraint(const HostVectors *rows, int64_t i)
{
    return rows->b[i] == 0 && csr_diagonal(rows->matrix->csr, i) == 0;
}

/* A matrix can look evenly scaled although its unknowns have different units: with uncoupled
 * fields, or with row and column scalings that cancel. Then only b shows the units. A b that spans
 * more than WIDEST_UNITS is taken for a source that decays to zero, which says nothing about
 * them. */
static Status find_source_spread(HostVectors *rows)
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

/* The factor by which the units of two unknowns may differ, as seen from row i.
 *
 * Uneven rows can hide uneven columns, so the row spread counts too, but only where b_i is not
 * zero. Otherwise a penalty or a Dirichlet row would make every solution that decays away from its
 * source be resolved to more digits. Within one field, a symmetric matrix fixes the units; for any
 * other, b must span more than WIDE_SOURCE before it counts. */
static double unit_uncertainty(const HostVectors *rows, ColumnScaling columns, int64_t i)
{
    const MatrixAnalysis *matrix = rows->matrix;
    double source = rows->source_spread;
    if (columns.is_one_field && connectivity_is_dirichlet_row(matrix->csr, i) && rows->b[i] != 0) {
        return WIDEST_UNITS;
    }
    if (columns.is_one_field && columns.kind == COLUMNS_BY_DIAGONAL) {
        return 1;
    }
    source = columns.is_one_field && source <= WIDE_SOURCE ? 1 : source;
    double spread =
        fmax(source, matrix->column_spread * (rows->b[i] != 0 ? matrix->properties.row_spread : 1));
    return fmin(WIDEST_UNITS, spread * spread);
}

/* The largest |x_i|. In one field, Dirichlet rows are left out: the values that they fix may have
 * other units. */
static Status find_largest_unknown(const HostVectors *rows, ColumnScaling columns, double *largest)
{
    const CsrMatrix *csr = rows->matrix->csr;
    *largest = 0;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        if (fabs(rows->x[i]) > *largest &&
            !(columns.is_one_field && connectivity_is_dirichlet_row(csr, i))) {
            *largest = fabs(rows->x[i]);
        }
    }
    return world_max_real(rows->matrix->world, largest, 1);
}

/* Skeel's componentwise scaling, |A| |x| + |b|, which the units of rows and unknowns do not affect.
 * Unmodified, it would ask for every digit of a solution that decays to zero. So each element of x
 * counts as at least the largest one, divided by the uncertainty of its units. */
static Status divide_by_terms(HostVectors *rows, ColumnScaling columns)
{
    const MatrixAnalysis *matrix = rows->matrix;
    double largest;
    TRY(allocate(rows, HOST_X | HOST_DIVISOR << BY_TERMS));
    TRY(download(rows, VECTOR_Z, rows->x));
    TRY(host_halo_fill_ghosts(&matrix->halo, rows->x));
    TRY(find_largest_unknown(rows, columns, &largest));
    for (int64_t i = 0; i < matrix->csr->rows.count; i++) {
        double uncertainty = unit_uncertainty(rows, columns, i);
        double least = csr_row_size(matrix->csr, i) * largest / uncertainty;
        double terms = fmax(least, sum_terms(matrix, i, rows->x)) * rows->solver->data.scale;
        terms += fabs(rows->b[i]);
        rows->divisors[BY_TERMS][i] = terms > 0 ? terms : INFINITY;
    }
    return OK;
}

/* In a constraint's row |A| |x| may vanish, as for div u = 0 in a fluid at rest. So there each
 * unknown counts as at least the smallest value that would matter in one of the other rows. */
static Status widen_constraints(HostVectors *rows)
{
    const MatrixAnalysis *matrix = rows->matrix;
    int64_t count = matrix->csr->rows.count;
    double *divisors = rows->divisors[BY_TERMS];
    double *weights = rows->x;
    TRY(allocate(rows, HOST_COLUMN_SIZES));
    for (int64_t i = 0; i < count; i++) {
        weights[i] = is_constraint(rows, i) ? 0 : 1 / divisors[i];
    }
    TRY(analysis_column_sizes(matrix, weights, rows->column_sizes));
    for (int64_t j = 0; j < count; j++) {
        rows->x[j] = rows->column_sizes[j] > 0 ? 1 / rows->column_sizes[j] : 0;
    }
    TRY(host_halo_fill_ghosts(&matrix->halo, rows->x));
    for (int64_t i = 0; i < count; i++) {
        divisors[i] = fmax(divisors[i], is_constraint(rows, i) ? sum_terms(matrix, i, rows->x) : 0);
    }
    return OK;
}

/* Gets b, and the divisors. Those that do not apply stay NULL. */
static Status prepare(HostVectors *rows, ColumnScaling columns)
{
    int64_t count = rows->solver->rows.count;
    TRY(allocate(rows, HOST_B));
    TRY(download(rows, VECTOR_B, rows->b));
    for (int64_t i = 0; i < count; i++) {
        rows->b[i] *= rows->solver->data.scale;
    }
    TRY(divide_by_row_size(rows));
    if (columns.kind == COLUMNS_AS_GIVEN) {
        return OK;
    }
    if (columns.kind == COLUMNS_BY_DIAGONAL) {
        TRY(divide_by_diagonal(rows));
    }
    TRY(find_source_spread(rows));
    if (rows->source_spread == 1 && !analysis_needs_equilibration(rows->matrix)) {
        return OK;
    }
    TRY(divide_by_terms(rows, columns));
    return rows->matrix->properties.zero_diagonal < 0 ? OK : widen_constraints(rows);
}

/* Whether another scaling already suits the matrix. Skeel's residual is then only a guard against a
 * field that the others cannot see, and may be HARMLESS_SPREAD times larger. */
static bool is_guard(const HostVectors *rows)
{
    return rows->divisors[BY_DIAGONAL] || !analysis_needs_equilibration(rows->matrix);
}

/* What a residual is divided by: the norm of b in the same scaling, adjusted for Skeel's. In a
 * saddle-point system, the multipliers' entries can dominate a row's size, so that the scaled
 * residual misses weak couplings. Skeel's residual must then be lower by the contrast's
 * amplification, as far as rounding allows at the default tolerance. */
static Status find_reference(const HostVectors *rows, Divisor kind, double *reference)
{
    const double rounding = 4 * DBL_EPSILON * sqrt((double)rows->solver->size) / 1e-8;
    const MatrixAnalysis *matrix = rows->matrix;
    double amplification = residuals_amplification(matrix);
    bool has_hidden_contrast =
        matrix->properties.zero_diagonal >= 0 && matrix->contrast > matrix->properties.contrast;
    TRY(find_norm(rows, rows->b, rows->divisors[kind], reference));
    if (kind == BY_TERMS && has_hidden_contrast && amplification > 1) {
        *reference = fmin(*reference, fmax(*reference / amplification, rounding));
    } else if (kind == BY_TERMS && is_guard(rows)) {
        *reference *= HARMLESS_SPREAD;
    }
    return OK;
}

static Status measure_one(const HostVectors *rows, Divisor kind, double *residual)
{
    double b_norm;
    TRY(find_norm(rows, rows->r, rows->divisors[kind], residual));
    TRY(find_reference(rows, kind, &b_norm));
    *residual = b_norm == 0 ? *residual : *residual / b_norm;
    return OK;
}

static Status measure(HostVectors *rows, ColumnScaling columns, Residuals *residuals)
{
    TRY(prepare(rows, columns));
    TRY(allocate(rows, HOST_R));
    TRY(download(rows, VECTOR_Q, rows->r));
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

Status residuals_measure(const MatrixAnalysis *matrix, KrylovSolver *solver, ColumnScaling columns,
                         Residuals *residuals)
{
    if (matrix->csr->is_poisson) {
        residuals->scaled = residuals->equilibrated = residuals->plain;
        return OK;
    }
    HostVectors rows = {matrix, .solver = solver};
    Status status = measure(&rows, columns, residuals);
    memory_release(&rows.memory);
    return status;
}

/* The scaled residual that the rounding errors of A x alone would cause. */
static Status find_rounding(HostVectors *rows, double *rounding)
{
    const MatrixProperties *properties = &rows->matrix->properties;
    double b_norm;
    double x_norm;
    TRY(prepare(rows, (ColumnScaling){.kind = COLUMNS_AS_GIVEN}));
    TRY(allocate(rows, HOST_X));
    TRY(download(rows, VECTOR_Z, rows->x));
    TRY(find_norm(rows, rows->b, rows->divisors[BY_ROW_SIZE], &b_norm));
    TRY(find_norm(rows, rows->x, NULL, &x_norm));
    *rounding = 2 * DBL_EPSILON * properties->norm * (properties->largest * x_norm) *
                rows->solver->data.scale / b_norm;
    return OK;
}

Status residuals_goal(const MatrixAnalysis *matrix, KrylovSolver *solver, double tolerance,
                      double *goal)
{
    if (residuals_amplification(matrix) == 1) {
        *goal = tolerance;
        return OK;
    }
    double rounding = 0;
    HostVectors rows = {matrix, .solver = solver};
    Status status = find_rounding(&rows, &rounding);
    memory_release(&rows.memory);
    *goal = fmin(tolerance, fmax(rounding, tolerance / residuals_amplification(matrix)));
    return status;
}

/* Each row's weight is the largest that it has in any of the relative residuals, with the plain
 * residual's as 1. The weights are built in the array of r. */
static Status set_weights(HostVectors *rows, ColumnScaling columns)
{
    KrylovSolver *solver = rows->solver;
    double b_norms[DIVISORS];
    TRY(prepare(rows, columns));
    TRY(allocate(rows, HOST_R));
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
    return krylov_set_weights(solver, rows->r);
}

Status residuals_set_weights(const MatrixAnalysis *matrix, KrylovSolver *solver,
                             ColumnScaling columns)
{
    HostVectors rows = {matrix, .solver = solver};
    Status status = set_weights(&rows, columns);
    memory_release(&rows.memory);
    return status;
}

static Status drop_solved_rows(HostVectors *rows, double tolerance)
{
    KrylovSolver *solver = rows->solver;
    TRY(prepare(rows, (ColumnScaling){.kind = COLUMNS_BY_DIAGONAL}));
    const double *terms = rows->divisors[BY_TERMS];
    if (!terms) {
        return OK;
    }
    double reference;
    TRY(find_reference(rows, BY_TERMS, &reference));
    TRY(allocate(rows, HOST_R));
    TRY(download(rows, VECTOR_Q, rows->r));
    for (int64_t i = 0; i < solver->rows.count; i++) {
        rows->r[i] = fabs(rows->r[i]) / terms[i] > tolerance * reference ? rows->r[i] : 0;
    }
    return krylov_upload(solver, krylov_vector(&solver->data, VECTOR_Q), rows->r);
}

Status residuals_drop_solved_rows(const MatrixAnalysis *matrix, KrylovSolver *solver,
                                  double tolerance)
{
    HostVectors rows = {matrix, .solver = solver};
    Status status = drop_solved_rows(&rows, tolerance);
    memory_release(&rows.memory);
    return status;
}

/* r, b and x are downloaded in turn, into one array. */
static Status find_backward_error(HostVectors *rows, double *error)
{
    const MatrixProperties *properties = &rows->matrix->properties;
    const VectorName names[] = {VECTOR_Q, VECTOR_B, VECTOR_Z};
    double largest[COUNT_OF(names)];
    if (!rows->matrix->csr->is_poisson) {
        TRY(divide_by_row_size(rows));
    }
    TRY(allocate(rows, HOST_R));
    for (int v = 0; v < COUNT_OF(names); v++) {
        TRY(download(rows, names[v], rows->r));
        TRY(find_largest(rows, rows->r, names[v] == VECTOR_Z ? NULL : rows->divisors[BY_ROW_SIZE],
                         &largest[v]));
    }
    double r = largest[0] / rows->solver->data.scale;
    *error = r == 0 ? 0 : r / (properties->norm * (properties->largest * largest[2]) + largest[1]);
    return OK;
}

Status residuals_backward_error(const MatrixAnalysis *matrix, KrylovSolver *solver, double *error)
{
    HostVectors rows = {matrix, .solver = solver};
    Status status = find_backward_error(&rows, error);
    memory_release(&rows.memory);
    return status;
}
