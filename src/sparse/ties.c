#include "sparse/ties.h"

#include <float.h>
#include <stdlib.h>

/* Strengths are powers of two, so that many rows share each. Relative to a row's size,
 * all from this one up count as firm. */
enum { FIRM = -10, RIGID = DBL_MAX_EXP };

/* Of a row's size. A smaller sum is rounding. */
static const double LEAST_SUM = 1e-14;

/* An entry, in its column's list. */
typedef struct {
    int32_t row;
    int32_t strength;
} Coupling;

/* Links relative to their own rows show a weak face or direction, however the rows are scaled.
 * Absolute ones show a stiffness that falls in many small steps, if the matrix is symmetric. */
typedef enum { RELATIVE, ABSOLUTE } Measure;

typedef struct {
    const Equilibration *matrix;
    const double *diagonal; /* with its ghosts */
    Measure measure;
    int64_t columns; /* own ones, and then ghosts */
    double *ties;    /* minus infinity for none */
    bool *is_final;
    int64_t *starts;
    Coupling *links;
    int64_t *queue;
} Graph;

static void free_graph(Graph *graph)
{
    free(graph->ties);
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

/* Of a row's entries, without the multipliers', which have units of their own. */
typedef struct {
    double size;
    double sum;
} RowMeasures;

static RowMeasures measure_row(const Graph *graph, int64_t i)
{
    const SparseSlab *slab = graph->matrix->slab;
    bool has_constraints = graph->matrix->traits.zero_diagonal >= 0;
    RowMeasures row = {0};
    for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
        double value = slab->values[e];
        if (!has_constraints ||
            !lacks_diagonal(graph, host_halo_index(&graph->matrix->halo, slab->columns[e]))) {
            row.size = fabs(value) > row.size ? fabs(value) : row.size;
            row.sum += value;
        }
    }
    return row;
}

/* Of an entry of row i, or its sum if j is i. A constraint holds exactly, whatever its scale. But
 * one on many unknowns, as on their mean, leaves them free to shift against each other. */
static double strength_of(const Graph *graph, int64_t i, int64_t j, double value, double row_size)
{
    const int64_t *starts = graph->matrix->slab->starts;
    if (value == 0 || (lacks_diagonal(graph, i) && starts[i + 1] - starts[i] > 2)) {
        return -INFINITY;
    }
    bool is_rigid = lacks_diagonal(graph, i) || lacks_diagonal(graph, j);
    double strength =
        is_rigid ? RIGID : logb(graph->measure == RELATIVE ? value / row_size : value);
    return graph->measure == RELATIVE ? fmin(FIRM, strength) : strength;
}

/* Without a firm row the matrix is singular or nearly so, and its first row with a diagonal takes
 * that role. In absolute terms, the softest row's size does. */
static Status tie_directly(const Graph *graph)
{
    const Equilibration *matrix = graph->matrix;
    const SparseSlab *slab = matrix->slab;
    double least = graph->measure == ABSOLUTE
                       ? logb(matrix->traits.largest / matrix->traits.row_spread)
                       : -INFINITY;
    int64_t first = INT64_MAX;
    int64_t has_firm = graph->measure == ABSOLUTE;
    for (int64_t i = 0; i < slab->rows.count; i++) {
        RowMeasures row = measure_row(graph, i);
        double sum = fabs(row.sum) > LEAST_SUM * row.size ? row.sum : 0;
        graph->ties[i] = fmax(least, strength_of(graph, i, i, sum, row.size));
        has_firm |= graph->ties[i] == FIRM;
        first = lacks_diagonal(graph, i) ? first : size_min(first, slab->rows.first + i);
    }
    TRY(world_reduce(matrix->world, &has_firm, 1, REDUCE_MAX));
    TRY(world_reduce(matrix->world, &first, 1, REDUCE_MIN));
    if (!has_firm && range_holds(slab->rows, first)) {
        graph->ties[first - slab->rows.first] = FIRM;
    }
    return OK;
}

/* Counts each column's links, or with room for them fills them in from the lists' ends. */
static void visit_links(const Graph *graph)
{
    const SparseSlab *slab = graph->matrix->slab;
    for (int64_t i = 0; i < slab->rows.count; i++) {
        double size = measure_row(graph, i).size;
        for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
            int64_t j = host_halo_index(&graph->matrix->halo, slab->columns[e]);
            double strength = strength_of(graph, i, j, slab->values[e], size);
            if (j == i || strength <= graph->ties[i]) {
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
    visit_links(graph);
    for (int64_t j = 0; j < graph->columns; j++) {
        graph->starts[j + 1] += graph->starts[j];
    }
    TRY(ALLOCATE(graph->links, graph->starts[graph->columns]));
    visit_links(graph);
    return OK;
}

/* Within the slab, from the columns from `first` on that have a tie of this strength. Returns
 * whether there were any. */
static bool spread(const Graph *graph, int64_t first, double strength)
{
    int64_t end = 0;
    for (int64_t j = first; j < graph->columns; j++) {
        if (!graph->is_final[j] && graph->ties[j] == strength) {
            graph->queue[end++] = j;
        }
    }
    for (int64_t next = 0; next < end; next++) {
        int64_t j = graph->queue[next];
        graph->is_final[j] = true;
        for (int64_t k = graph->starts[j]; k < graph->starts[j + 1]; k++) {
            Coupling link = graph->links[k];
            double tie = fmin(link.strength, strength);
            if (tie > graph->ties[link.row]) {
                graph->ties[link.row] = tie;
                if (tie == strength) {
                    graph->queue[end++] = link.row;
                }
            }
        }
    }
    return end > 0;
}

/* Dijkstra's step, for all rows of one strength together. That is minus infinity once none are
 * left. */
static Status spread_firmest(const Graph *graph, double *strength)
{
    const Equilibration *matrix = graph->matrix;
    int64_t rows = matrix->slab->rows.count;
    *strength = -INFINITY;
    for (int64_t i = 0; i < rows; i++) {
        *strength = !graph->is_final[i] && graph->ties[i] > *strength ? graph->ties[i] : *strength;
    }
    TRY(world_max_real(matrix->world, strength, 1));
    for (int64_t has_grown = isfinite(*strength), first = 0; has_grown; first = rows) {
        TRY(host_halo_fill_ghosts(&matrix->halo, graph->ties));
        has_grown = spread(graph, first, *strength);
        TRY(world_reduce(matrix->world, &has_grown, 1, REDUCE_MAX));
    }
    return OK;
}

/* Rows with no tie at all make the matrix plainly singular, which a solve may well bear. */
static Status find_weakest(const Graph *graph, double *contrast, int64_t *row)
{
    const SparseSlab *slab = graph->matrix->slab;
    double own = 1;
    *row = INT64_MAX;
    for (int64_t i = 0; i < slab->rows.count; i++) {
        double tie = graph->ties[i];
        double size = graph->measure == RELATIVE ? 1 : measure_row(graph, i).size;
        bool is_weak = isfinite(tie) && !lacks_diagonal(graph, i) &&
                       (graph->measure == ABSOLUTE || tie < FIRM);
        if (is_weak && size / exp2(tie) > own) {
            own = size / exp2(tie);
            *row = slab->rows.first + i;
        }
    }
    *contrast = own;
    TRY(world_max_real(graph->matrix->world, contrast, 1));
    *row = own == *contrast ? *row : INT64_MAX;
    return world_reduce(graph->matrix->world, row, 1, REDUCE_MIN);
}

static Status search(Graph *graph, double *contrast, int64_t *row)
{
    const Equilibration *matrix = graph->matrix;
    TRY(host_halo_allocate(&matrix->halo, &graph->ties));
    TRY(tie_directly(graph));
    TRY(world_agree(matrix->world, list_links(graph)));
    double strength = 0;
    while (isfinite(strength)) {
        TRY(spread_firmest(graph, &strength));
    }
    return find_weakest(graph, contrast, row);
}

static Status survey(Equilibration *matrix, const double *diagonal, Measure measure)
{
    Graph graph = {matrix, diagonal, measure,
                   .columns = matrix->slab->rows.count + matrix->halo.ghosts.count};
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
static Status survey_minors(Equilibration *matrix, const double *diagonal)
{
    const SparseSlab *slab = matrix->slab;
    for (int64_t i = 0; i < slab->rows.count; i++) {
        for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
            double other = diagonal[host_halo_index(&matrix->halo, slab->columns[e])];
            double minor = 1 - slab->values[e] / diagonal[i] * (slab->values[e] / other);
            if (minor > LEAST_SUM && minor < exp2(2 * FIRM)) {
                matrix->contrast = fmax(matrix->contrast, 1 / minor);
            }
        }
    }
    return world_max_real(matrix->world, &matrix->contrast, 1);
}

static Status survey_all(Equilibration *matrix, double *diagonal)
{
    for (int64_t i = 0; i < matrix->slab->rows.count; i++) {
        diagonal[i] = traits_diagonal(matrix->slab, i);
    }
    TRY(host_halo_fill_ghosts(&matrix->halo, diagonal));
    TRY(survey(matrix, diagonal, RELATIVE));
    if (!matrix->is_symmetric) {
        return OK;
    }
    TRY(matrix->traits.contrast > FLOATING_CONTRAST ? survey(matrix, diagonal, ABSOLUTE) : OK);
    return survey_minors(matrix, diagonal);
}

Status ties_survey(Equilibration *matrix)
{
    double *diagonal = NULL;
    Status status = host_halo_allocate(&matrix->halo, &diagonal);
    status = status ? status : survey_all(matrix, diagonal);
    free(diagonal);
    return status;
}
