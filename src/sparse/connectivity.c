#include "sparse/connectivity.h"

#include <stdlib.h>

/* An entry is strong if it exceeds this fraction of a row's size. */
static const double STRONG = 1e-3;

/* Each array has an element for each own column, and then for each ghost. */
typedef struct {
    const MatrixAnalysis *matrix;
    int64_t columns;
    double *sizes;
    int32_t *roots; /* of the connected components within the slab */
    double *marks;
} Search;

bool connectivity_is_dirichlet_row(const CsrMatrix *csr, int64_t i)
{
    double least = STRONG * csr_row_size(csr, i);
    int64_t strong = 0;
    for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
        strong += fabs(csr->values[e]) > least;
    }
    return strong <= 1;
}

/* Union-find with path halving. A parent never comes after its child. */
static int32_t find_root(int32_t *parents, int32_t j)
{
    while (parents[j] != j) {
        parents[j] = parents[parents[j]];
        j = parents[j];
    }
    return j;
}

static void unite(int32_t *parents, int32_t i, int32_t j)
{
    i = find_root(parents, i);
    j = find_root(parents, j);
    parents[i > j ? i : j] = i > j ? j : i;
}

static void join_within_slab(const Search *search)
{
    const CsrMatrix *csr = search->matrix->csr;
    int32_t *roots = search->roots;
    for (int32_t j = 0; j < search->columns; j++) {
        roots[j] = j;
    }
    for (int32_t i = 0; i < csr->rows.count; i++) {
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            int32_t j = (int32_t)host_halo_index(&search->matrix->halo, csr->columns[e]);
            if (fabs(csr->values[e]) > STRONG * fmax(search->sizes[i], search->sizes[j])) {
                unite(roots, i, j);
            }
        }
    }
    for (int32_t j = 0; j < search->columns; j++) {
        roots[j] = roots[roots[j]];
    }
}

/* Returns whether any mark is new. */
static bool spread_within_slab(const Search *search)
{
    double *marks = search->marks;
    bool has_grown = false;
    for (int64_t j = 0; j < search->columns; j++) {
        has_grown |= marks[j] != marks[search->roots[j]];
        marks[search->roots[j]] = fmax(marks[search->roots[j]], marks[j]);
    }
    for (int64_t j = 0; j < search->columns; j++) {
        marks[j] = marks[search->roots[j]];
    }
    return has_grown;
}

/* The first row that is neither marked nor a Dirichlet row; INT64_MAX if there is none. */
static Status find_unmarked(const Search *search, int64_t *first)
{
    const CsrMatrix *csr = search->matrix->csr;
    int64_t i = 0;
    while (i < csr->rows.count && (search->marks[i] > 0 || connectivity_is_dirichlet_row(csr, i))) {
        i++;
    }
    *first = i < csr->rows.count ? csr->rows.first + i : INT64_MAX;
    return world_reduce(search->matrix->world, first, 1, REDUCE_MIN);
}

/* Marks the connected component of a row. The pattern need not be symmetric, so marks travel both
 * to the owners and to the ghosts. */
static Status mark_field(const Search *search, int64_t row)
{
    const MatrixAnalysis *matrix = search->matrix;
    if (range_holds(matrix->csr->rows, row)) {
        search->marks[row - matrix->csr->rows.first] = 1;
    }
    for (int64_t has_grown = true; has_grown;) {
        TRY(host_halo_reduce_max(&matrix->halo, search->marks));
        TRY(host_halo_fill_ghosts(&matrix->halo, search->marks));
        has_grown = spread_within_slab(search);
        TRY(world_reduce(matrix->world, &has_grown, 1, REDUCE_MAX));
    }
    return OK;
}

static Status search_fields(Search *search, bool *is_one_field)
{
    const MatrixAnalysis *matrix = search->matrix;
    TRY(host_halo_allocate(&matrix->halo, &search->sizes));
    TRY(host_halo_allocate(&matrix->halo, &search->marks));
    TRY(world_agree(matrix->world, ALLOCATE(search->roots, search->columns)));
    for (int64_t i = 0; i < matrix->csr->rows.count; i++) {
        search->sizes[i] = csr_row_size(matrix->csr, i);
    }
    TRY(host_halo_fill_ghosts(&matrix->halo, search->sizes));
    join_within_slab(search);

    int64_t row;
    TRY(find_unmarked(search, &row));
    TRY(mark_field(search, row));
    TRY(find_unmarked(search, &row));
    *is_one_field = row == INT64_MAX;
    return OK;
}

Status connectivity_is_one_field(const MatrixAnalysis *matrix, bool *is_one_field)
{
    Search search = {matrix, .columns = matrix->csr->rows.count + matrix->halo.ghosts.count};
    Status status = search_fields(&search, is_one_field);
    free(search.sizes);
    free(search.roots);
    free(search.marks);
    return status;
}
