#include "sparse/multigrid/smoother.h"

enum { LANCZOS_STEPS = 10 };

/* The estimate is low by a few percent. The smoother would stay stable up to a quarter above its
 * bound, so both margins together allow for 27%. */
static const double MARGIN = 1.1;

/* A diagonally dominant matrix has a radius near Gershgorin's bound, which is at most this. */
static const double DOMINANT_BOUND = 2.001;

static Status read_bound(const Setup *setup, Partition rows, double *bound)
{
    int64_t bits;
    TRY(setup_read(setup, setup->counter, &bits));
    TRY(partition_reduce(setup, rows, &bits, REDUCE_MAX));
    *bound = double_of_bits(bits);
    return OK;
}

typedef struct {
    int size;
    double diagonal[LANCZOS_STEPS];
    double beside[LANCZOS_STEPS]; /* before each of those */
} Tridiagonal;

/* Bisection for the least shift that leaves the matrix negative definite. */
static double largest_eigenvalue(const Tridiagonal *t, double bound)
{
    double low = 0;
    for (int halving = 0; halving < 60; halving++) {
        double middle = (low + bound) / 2;
        double pivot = INFINITY;
        for (int k = 0; k < t->size && pivot > 0; k++) {
            pivot = middle - t->diagonal[k] - t->beside[k] * t->beside[k] / pivot;
        }
        *(pivot > 0 ? &bound : &low) = middle;
    }
    return bound;
}

static Status read_dot(const Setup *setup, Partition rows, const Lanczos *job, double *dot)
{
    int64_t total;
    TRY(partition_tally(setup, rows, &total));
    *dot = (double)total / job->unit;
    return OK;
}

/* No vector's norm exceeds twice the bound, which keeps the integer sums in range. */
static Status run_lanczos(const Setup *setup, Memory *scratch, const DeviceMatrix *a, Lanczos job,
                          double bound, double *radius)
{
    int64_t rows = a->csr.rows;
    take_with_margins(scratch, column_map_span(&a->columns), 1, &job.current);
    take_with_margins(scratch, column_map_span(&a->columns), 1, &job.next);
    TRY(setup_check(setup, scratch));
    job.unit = 0x1p60 / (bound * bound);
    job.alpha = 1 / sqrt((double)a->rows.total);
    job.beta = 1;
    double squares;
    TRY(SETUP_RUN(setup, lanczos_start, &job, rows));
    TRY(read_dot(setup, a->rows, &job, &squares));

    Tridiagonal t = {0};
    for (; t.size < LANCZOS_STEPS && squares > 1e-8; t.size++) {
        double *earlier = job.current;
        job.current = job.next;
        job.next = earlier;
        job.earlier_beta = job.beta;
        job.beta = t.beside[t.size] = sqrt(squares);
        TRY(column_map_fill(setup, &a->columns, job.current));
        TRY(SETUP_RUN(setup, lanczos_multiply, &job, rows));
        TRY(read_dot(setup, a->rows, &job, &job.alpha));
        t.diagonal[t.size] = job.alpha;
        TRY(SETUP_RUN(setup, lanczos_subtract, &job, rows));
        TRY(read_dot(setup, a->rows, &job, &squares));
    }
    *radius = t.size > 0 ? fmax(1, largest_eigenvalue(&t, bound)) : bound;
    return OK;
}

Status smoother_create(const Setup *setup, Memory *lasting, const DeviceMatrix *a,
                       Diagonal diagonal, Smoother *smoother)
{
    double bound;
    double scaled_bound;
    MEMORY_TAKE(lasting, smoother->inverse, a->csr.rows);
    TRY(setup_check(setup, lasting));
    diagonal.matrix = a->csr;
    diagonal.inverse = smoother->inverse;
    diagonal.bound = setup->counter;
    TRY(SETUP_RUN(setup, diagonal, &diagonal, a->csr.rows));
    TRY(read_bound(setup, a->rows, &bound));
    TRY(column_map_fill(setup, &a->columns, diagonal.scales));
    smoother->radius = smoother->bound = fmax(1, bound);
    if (bound <= DOMINANT_BOUND) {
        return OK;
    }
    TRY(SETUP_RUN(setup, scaled_bound, &diagonal, a->csr.rows));
    TRY(read_bound(setup, a->rows, &scaled_bound));
    bound = fmax(1, fmin(bound, scaled_bound));

    Memory scratch = setup_scratch(setup);
    Lanczos job = {a->csr, smoother->inverse, diagonal.scales, .first_row = a->rows.own.first};
    TRY(setup_release(&scratch, run_lanczos(setup, &scratch, a, job, bound, &smoother->radius)));
    smoother->bound = fmin(bound, MARGIN * smoother->radius);
    return OK;
}
