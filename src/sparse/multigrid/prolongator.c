#include "sparse/multigrid/prolongator.h"

#include "sparse/multigrid/aggregation.h"

/* A link is strong from this share of its row's strongest on. Between nodes that is a tenth, and
 * their weights are squares. */
static const double SCALAR_THRESHOLD = 0.25;
static const double NODE_THRESHOLD = 0.01;

/* The usual 4/3 over the spectral radius. That of a filtered matrix is a little under 2. */
static const double DAMPING = 4.0 / 3;
static const double FILTERED_OMEGA = 0.75;

/* What lasts only until P is made. */
typedef struct {
    Memory memory;
    DeviceMatrix nodes; /* the incidence from rows to nodes */
    DeviceMatrix graph;
    DeviceMatrix factors[2];
    Aggregates aggregates;
    DeviceMatrix tentative;
} Work;

static void free_factors(Work *work)
{
    matrix_free(&work->factors[0]);
    matrix_free(&work->factors[1]);
}

static bool makes_progress(const Aggregates *aggregates)
{
    const DeviceMatrix *incidence = &aggregates->incidence;
    int64_t count = incidence->columns.partition.total;
    return count > 0 && 5 * count <= 4 * incidence->rows.total;
}

/* A node belongs to the rank that has the place of its first row. */
static Status find_nodes(const Setup *setup, const Coarsening *job, Work *work)
{
    Partition rows = job->a->rows;
    int64_t size = job->modes.block_size;
    int64_t count =
        size_divide_up(range_end(rows.own), size) - size_divide_up(rows.own.first, size);
    Partition nodes;
    int64_t *on_host = NULL;
    int64_t *node_of_row = NULL;
    TRY(partition_create(setup, &work->memory, rows.offsets, count, &nodes));
    MEMORY_TAKE_IN(&work->memory, IN_HOST, on_host, rows.own.count);
    MEMORY_TAKE(&work->memory, node_of_row, rows.own.count);
    TRY(setup_check(setup, &work->memory));
    for (int64_t i = 0; i < rows.own.count; i++) {
        on_host[i] = (job->modes.input_rows ? job->modes.input_rows[i] : rows.own.first + i) / size;
    }
    TRY(runtime_copy(setup->runtime, node_of_row, on_host, BYTES_OF(int64_t, rows.own.count)));
    return matrix_of_incidence(setup, rows, nodes, node_of_row, &work->nodes);
}

/* A borrowed copy of A with room for other values. */
static Status take_values(const Setup *setup, Memory *scratch, const DeviceMatrix *a,
                          DeviceMatrix *like_a)
{
    *like_a = *a;
    MEMORY_TAKE(scratch, like_a->csr.values, a->csr.count);
    return setup_check(setup, scratch);
}

/* N^T W N, whose entries are the squared Frobenius norms of the scaled blocks, negated. */
static Status find_node_graph(const Setup *setup, Memory *scratch, const Coarsening *job,
                              Work *work)
{
    DeviceMatrix weights;
    TRY(take_values(setup, scratch, job->a, &weights));
    NodeWeights squares = {job->a->csr, job->scales, weights.csr.values};
    TRY(SETUP_RUN(setup, node_weights, &squares, weights.csr.rows));
    TRY(matrix_transpose(setup, &work->nodes, &work->factors[0]));
    TRY(matrix_multiply(setup, &weights, &work->nodes, NULL, &work->factors[1]));
    return matrix_multiply(setup, &work->factors[0], &work->factors[1], NULL, &work->graph);
}

/* `members` has the rows of each aggregate. */
static Status orthonormalize_modes(const Setup *setup, Memory *scratch, const Coarsening *job,
                                   const DeviceMatrix *members, DeviceMatrix *tentative,
                                   Modes *coarse)
{
    int64_t count = job->modes.vectors.count;
    int64_t rows = count * members->csr.rows;
    DeviceMatrix transposed = {.columns = members->columns};
    TRY(partition_create(setup, job->lasting, members->rows.offsets, rows, &transposed.rows));
    TRY(csr_take_starts(setup, scratch, rows, &transposed.csr));
    transposed.csr.count = count * members->csr.count;
    TRY(csr_take_entries(setup, scratch, &transposed.csr));
    *coarse = (Modes){.block_size = count, .vectors = {count, rows, NULL}};
    memory_take_zeroed(job->carried, (double)(count * rows), sizeof(double),
                       &coarse->vectors.values);
    TRY(setup_check(setup, job->carried));

    Tentative qr = {members->csr, .transposed = transposed.csr, .coarse = coarse->vectors};
    TRY(column_map_spread(setup, scratch, &members->columns, job->modes.vectors, &qr.fine));
    TRY(SETUP_RUN(setup, tentative, &qr, members->csr.rows));
    return matrix_transpose(setup, &transposed, tentative);
}

static Status aggregate_nodes(const Setup *setup, const Coarsening *job, Work *work, Modes *coarse)
{
    Memory scratch = setup_scratch(setup);
    TRY(find_nodes(setup, job, work));
    TRY(setup_release(&scratch, find_node_graph(setup, &scratch, job, work)));
    free_factors(work);
    Independence rule = {.threshold = NODE_THRESHOLD, .is_symmetric = job->is_symmetric};
    TRY(aggregates_find(setup, &work->memory, &work->graph, rule, &work->aggregates));
    if (!makes_progress(&work->aggregates)) {
        return OK;
    }
    TRY(matrix_multiply(setup, &work->nodes, &work->aggregates.incidence, NULL, &work->factors[0]));
    TRY(matrix_transpose(setup, &work->factors[0], &work->factors[1]));
    return setup_release(&scratch, orthonormalize_modes(setup, &scratch, job, &work->factors[1],
                                                        &work->tentative, coarse));
}

static Status aggregate_rows(const Setup *setup, const Coarsening *job, Work *work)
{
    Independence rule = {.inverse = job->smoother.inverse,
                         .threshold = SCALAR_THRESHOLD,
                         .is_symmetric = job->is_symmetric};
    TRY(aggregates_find(setup, job->lasting, job->a, rule, &work->aggregates));
    if (makes_progress(&work->aggregates)) {
        work->tentative = work->aggregates.incidence;
        work->aggregates.incidence = (DeviceMatrix){0};
    }
    return OK;
}

static Status create(const Setup *setup, const Coarsening *job, Work *work, DeviceMatrix *p,
                     Modes *coarse)
{
    bool is_scalar = job->modes.vectors.count == 0;
    *coarse = (Modes){0};
    TRY(is_scalar ? aggregate_rows(setup, job, work) : aggregate_nodes(setup, job, work, coarse));
    if (!job->smooths || work->tentative.columns.partition.total == 0) {
        *p = work->tentative;
        work->tentative = (DeviceMatrix){0};
        return OK;
    }
    DeviceMatrix jacobi;
    TRY(take_values(setup, &work->memory, job->a, &jacobi));
    JacobiOperator entries = {job->a->csr, job->smoother.inverse,
                              is_scalar ? FILTERED_OMEGA : DAMPING / job->smoother.radius,
                              work->aggregates.links, jacobi.csr.values};
    TRY(is_scalar ? SETUP_RUN(setup, filtered_operator, &entries, jacobi.csr.rows)
                  : SETUP_RUN(setup, jacobi_operator, &entries, jacobi.csr.rows));
    return matrix_multiply(setup, &jacobi, &work->tentative, NULL, p);
}

Status prolongator_create(const Setup *setup, const Coarsening *job, DeviceMatrix *p, Modes *coarse)
{
    Work work = {.memory = setup_scratch(setup)};
    Status status = setup_release(&work.memory, create(setup, job, &work, p, coarse));
    free_factors(&work);
    matrix_free(&work.nodes);
    matrix_free(&work.graph);
    matrix_free(&work.tentative);
    aggregates_free(&work.aggregates);
    return status;
}
