#include "sparse/contrast.h"

#include <float.h>
#include <stdlib.h>

/* A strength is the binary exponent of a coupling, so that many rows share each and the search
 * takes few rounds. Relative to a row's size, all from STRONG up count as equal. */
enum { STRONG = -10, RIGID = DBL_MAX_EXP };

/* A row's sum below this fraction of its size is rounding error. */
static const double LEAST_SUM = 1e-14;

/* An entry of the transposed matrix. */
typedef struct {
    int32_t row;
    int32_t strength;
} Coupling;

/* Couplings relative to their own rows show a weak interface or direction, however the rows are
 * scaled. Absolute ones show a stiffness that falls in many small steps, if the matrix is
 * symmetric. */
typedef enum { RELATIVE, ABSOLUTE } Measure;

typedef struct {
    const MatrixAnalysis *matrix;
    const double *diagonal; /* with its ghosts */
    Measure measure;
    int64_t columns; /* own ones, and then ghosts */
    double *anchors; /* each row's anchor strength so far; minus infinity for none */
    bool *is_final;
    int64_t *starts;
    Coupling *links;
    int64_t *queue;
} Graph;

static void free_graph(Graph *graph)
{
    free(graph->anchors);
    free(graph->is_final);
    free(graph->starts);
    free(graph->links);
    free(graph->queue);
}

/* A zero on the diagonal marks a constraint's row, and its multiplier's column. */
static bool lacks_diagonal(const Graph *graph, int64_t j)
{
    return graph->diagonal[j] == 0;
}

/* Of a row, without the columns of Lagrange multipliers, which have units of their own. */
typedef struct {
    double size;
    double sum;
} RowMeasures;

static RowMeasures measure_row(const Graph *graph, int64_t i)
{
    const CsrMatrix *csr = graph->matrix->csr;
    bool has_constraints = graph->matrix->properties.zero_diagonal >= 0;
    RowMeasures row = {0};
    for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
        double value = csr->values[e];
        if (!has_constraints ||
            !lacks_diagonal(graph, host_halo_index(&graph->matrix->halo, csr->columns[e]))) {
            row.size = fabs(value) > row.size ? fabs(value) : row.size;
            row.sum += value;
        }
    }
    return row;
}

/* The strength of entry (i, j), or of the row's sum if j is i. A constraint on one or two unknowns
 * is rigid, whatever its scale. One on more, such as on their mean, couples nothing: they can still
 * shift against each other. */
static double strength_of(const Graph *graph, int64_t i, int64_t j, double value, double row_size)
{
    const int64_t *starts = graph->matrix->csr->starts;
    if (value == 0 || (lacks_diagonal(graph, i) && starts[i + 1] - starts[i] > 2)) {
        return -INFINITY;
    }
    bool is_rigid = lacks_diagonal(graph, i) || lacks_diagonal(graph, j);
    double strength =
        is_rigid ? RIGID : logb(graph->measure == RELATIVE ? value / row_size : value);
    return graph->measure == RELATIVE ? fmin(STRONG, strength) : strength;
}

/* The sources of the search. If no row's sum is strong, the matrix is singular or nearly so, and
 * its first row with a diagonal counts as fixed. By the absolute measure, every row is anchored at
 * least with the size of the softest row. */
static Status anchor_by_row_sums(const Graph *graph)
{
    const MatrixAnalysis *matrix = graph->matrix;
    const CsrMatrix *csr = matrix->csr;
    double least = graph->measure == ABSOLUTE
                       ? logb(matrix->properties.largest / matrix->properties.row_spread)
                       : -INFINITY;
    int64_t first = INT64_MAX;
    int64_t has_strong = graph->measure == ABSOLUTE;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        RowMeasures row = measure_row(graph, i);
        double sum = fabs(row.sum) > LEAST_SUM * row.size ? row.sum : 0;
        graph->anchors[i] = fmax(least, strength_of(graph, i, i, sum, row.size));
        has_strong |= graph->anchors[i] == STRONG;
        first = lacks_diagonal(graph, i) ? first : size_min(first, csr_input_row(csr, i));
    }
    TRY(world_reduce(matrix->world, &has_strong, 1, REDUCE_MAX));
    TRY(world_reduce(matrix->world, &first, 1, REDUCE_MIN));
    for (int64_t i = 0; !has_strong && i < csr->rows.count; i++) {
        graph->anchors[i] = csr_input_row(csr, i) == first ? STRONG : graph->anchors[i];
    }
    return OK;
}

/* One pass of the transposition. It counts each column's links or, once they are allocated, fills
 * them in from the end of each list. */
static void place_links(const Graph *graph)
{
    const CsrMatrix *csr = graph->matrix->csr;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double size = measure_row(graph, i).size;
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            int64_t j = host_halo_index(&graph->matrix->halo, csr->columns[e]);
            double strength = strength_of(graph, i, j, csr->values[e], size);
            if (j == i || strength <= graph->anchors[i]) {
                continue;
            }
            if (graph->links) {
                graph->links[--graph->starts[j]] = (Coupling){(int32_t)i, (int32_t)strength};
            } else {
                graph->starts[j]++;
            }
        }
    }
}

static Status list_links(Graph *graph)
{
    TRY(ALLOCATE(graph->starts, graph->columns + 1));
    TRY(ALLOCATE(graph->queue, graph->columns));
    TRY(ALLOCATE(graph->is_final, graph->columns));
    place_links(graph);
    for (int64_t j = 0; j < graph->columns; j++) {
        graph->starts[j + 1] += graph->starts[j];
    }
    TRY(ALLOCATE(graph->links, graph->starts[graph->columns]));
    place_links(graph);
    return OK;
}

/* A breadth-first search within the slab, from the columns at or after `first` that have this
 * anchor strength and are not final. Returns whether there were any. */
static bool spread(const Graph *graph, int64_t first, double strength)
{
    int64_t end = 0;
    for (int64_t j = first; j < graph->columns; j++) {
        if (!graph->is_final[j] && graph->anchors[j] == strength) {
            graph->queue[end++] = j;
        }
    }
    for (int64_t next = 0; next < end; next++) {
        int64_t j = graph->queue[next];
        graph->is_final[j] = true;
        for (int64_t k = graph->starts[j]; k < graph->starts[j + 1]; k++) {
            Coupling link = graph->links[k];
            double anchor = fmin(link.strength, strength);
            if (anchor > graph->anchors[link.row]) {
                graph->anchors[link.row] = anchor;
                if (anchor == strength) {
                    graph->queue[end++] = link.row;
                }
            }
        }
    }
    return end > 0;
}

/* One step of Dijkstra's algorithm, which finalises all rows of the greatest remaining strength
 * together. `strength` is minus infinity once none are left. */
static Status spread_strongest(const Graph *graph, double *strength)
{
    const MatrixAnalysis *matrix = graph->matrix;
    int64_t rows = matrix->csr->rows.count;
    *strength = -INFINITY;
    for (int64_t i = 0; i < rows; i++) {
        *strength =
            !graph->is_final[i] && graph->anchors[i] > *strength ? graph->anchors[i] : *strength;
    }
    TRY(world_max_real(matrix->world, strength, 1));
    for (int64_t has_grown = isfinite(*strength), first = 0; has_grown; first = rows) {
        TRY(host_halo_fill_ghosts(&matrix->halo, graph->anchors));
        has_grown = spread(graph, first, *strength);
        TRY(world_reduce(matrix->world, &has_grown, 1, REDUCE_MAX));
    }
    return OK;
}

/* Rows with no path to a fixed value are ignored. They make the matrix exactly singular, and a
 * consistent system can still be solved. */
static Status find_weakest(const Graph *graph, double *contrast, int64_t *row)
{
    const CsrMatrix *csr = graph->matrix->csr;
    double own = 1;
    *row = INT64_MAX;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double anchor = graph->anchors[i];
        double size = graph->measure == RELATIVE ? 1 : measure_row(graph, i).size;
        bool is_weak = isfinite(anchor) && !lacks_diagonal(graph, i) &&
                       (graph->measure == ABSOLUTE || anchor < STRONG);
        double ratio = is_weak ? size / exp2(anchor) : 0;
        if (ratio > own || (ratio == own && csr_input_row(csr, i) < *row)) {
            own = ratio;
            *row = csr_input_row(csr, i);
        }
    }
    *contrast = own;
    TRY(world_max_real(graph->matrix->world, contrast, 1));
    *row = own == *contrast ? *row : INT64_MAX;
    return world_reduce(graph->matrix->world, row, 1, REDUCE_MIN);
}

static Status search(Graph *graph, double *contrast, int64_t *row)
{
    const MatrixAnalysis *matrix = graph->matrix;
    TRY(host_halo_allocate(&matrix->halo, &graph->anchors));
    TRY(anchor_by_row_sums(graph));
    TRY(world_agree(matrix->world, list_links(graph)));
    double strength = 0;
    while (isfinite(strength)) {
        TRY(spread_strongest(graph, &strength));
    }
    return find_weakest(graph, contrast, row);
}

static Status raise_by_widest_paths(MatrixAnalysis *matrix, const double *diagonal, Measure measure)
{
    Graph graph = {matrix, diagonal, measure,
                   .columns = matrix->csr->rows.count + matrix->halo.ghosts.count};
    double contrast = 1;
    int64_t row = -1;
    Status status = search(&graph, &contrast, &row);
    free_graph(&graph);
    matrix->contrast = fmax(matrix->contrast, contrast);
    matrix->floating_row = contrast > FLOATING_CONTRAST ? row : matrix->floating_row;
    return status;
}

/* A penalty on a sum of unknowns, as for a slanted support, makes their 2 x 2 minors nearly
 * singular whatever the rows' sums are. */
static Status raise_by_minors(MatrixAnalysis *matrix, const double *diagonal)
{
    const CsrMatrix *csr = matrix->csr;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            double other = diagonal[host_halo_index(&matrix->halo, csr->columns[e])];
            double minor = 1 - csr->values[e] / diagonal[i] * (csr->values[e] / other);
            if (minor > LEAST_SUM && minor < exp2(2 * STRONG)) {
                matrix->contrast = fmax(matrix->contrast, 1 / minor);
            }
        }
    }
    return world_max_real(matrix->world, &matrix->contrast, 1);
}

static Status raise_by_all(MatrixAnalysis *matrix, double *diagonal)
{
    for (int64_t i = 0; i < matrix->csr->rows.count; i++) {
        diagonal[i] = csr_diagonal(matrix->csr, i);
    }
    TRY(host_halo_fill_ghosts(&matrix->halo, diagonal));
    TRY(raise_by_widest_paths(matrix, diagonal, RELATIVE));
    if (!matrix->is_symmetric) {
        return OK;
    }
    TRY(matrix->properties.contrast > FLOATING_CONTRAST
            ? raise_by_widest_paths(matrix, diagonal, ABSOLUTE)
            : OK);
    return raise_by_minors(matrix, diagonal);
}

Status contrast_find(MatrixAnalysis *matrix)
{
    double *diagonal = NULL;
    Status status = host_halo_allocate(&matrix->halo, &diagonal);
    status = status ? status : raise_by_all(matrix, diagonal);
    free(diagonal);
    return status;
}
