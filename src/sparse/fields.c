#include "sparse/fields.h"

#include <stdlib.h>

/* Of a row's size. */
static const double FIRM = 1e-3;

/* Each has an element for each own column, and then for each ghost. */
typedef struct {
    const Equilibration *matrix;
    int64_t columns;
    double *sizes;
    int32_t *roots; /* of the connected components within the slab */
    double *marks;
} Search;

bool fields_row_is_lone(const SparseSlab *slab, int64_t i)
{
    double least = FIRM * traits_row_size(slab, i);
    int64_t firm = 0;
    for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
        firm += fabs(slab->values[e]) > least;
    }
    return firm <= 1;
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
    const SparseSlab *slab = search->matrix->slab;
    int32_t *roots = search->roots;
    for (int32_t j = 0; j < search->columns; j++) {
        roots[j] = j;
    }
    for (int32_t i = 0; i < slab->rows.count; i++) {
        for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
            int32_t j = (int32_t)host_halo_index(&search->matrix->halo, slab->columns[e]);
            if (fabs(slab->values[e]) > FIRM * fmax(search->sizes[i], search->sizes[j])) {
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

/* INT64_MAX if all rows are marked or lone. */
static Status find_unmarked(const Search *search, int64_t *first)
{
    const SparseSlab *slab = search->matrix->slab;
    int64_t i = 0;
    while (i < slab->rows.count && (search->marks[i] > 0 || fields_row_is_lone(slab, i))) {
        i++;
    }
    *first = i < slab->rows.count ? slab->rows.first + i : INT64_MAX;
    return world_reduce(search->matrix->world, first, 1, REDUCE_MIN);
}

/* An entry need have no mirror image, so marks cross the cuts both ways. */
static Status mark_field(const Search *search, int64_t row)
{
    const Equilibration *matrix = search->matrix;
    if (range_holds(matrix->slab->rows, row)) {
        search->marks[row - matrix->slab->rows.first] = 1;
    }
    for (int64_t has_grown = true; has_grown;) {
        TRY(host_halo_reduce_max(&matrix->halo, search->marks));
        TRY(host_halo_fill_ghosts(&matrix->halo, search->marks));
        has_grown = spread_within_slab(search);
        TRY(world_reduce(matrix->world, &has_grown, 1, REDUCE_MAX));
    }
    return OK;
}

static Status search_fields(Search *search, bool *are_one)
{
    const Equilibration *matrix = search->matrix;
    TRY(host_halo_allocate(&matrix->halo, &search->sizes));
    TRY(host_halo_allocate(&matrix->halo, &search->marks));
    TRY(world_agree(matrix->world, ALLOCATE(search->roots, search->columns)));
    for (int64_t i = 0; i < matrix->slab->rows.count; i++) {
        search->sizes[i] = traits_row_size(matrix->slab, i);
    }
    TRY(host_halo_fill_ghosts(&matrix->halo, search->sizes));
    join_within_slab(search);

    int64_t row;
    TRY(find_unmarked(search, &row));
    TRY(mark_field(search, row));
    TRY(find_unmarked(search, &row));
    *are_one = row == INT64_MAX;
    return OK;
}

Status fields_are_one(const Equilibration *matrix, bool *are_one)
{
    Search search = {matrix, .columns = matrix->slab->rows.count + matrix->halo.ghosts.count};
    Status status = search_fields(&search, are_one);
    free(search.sizes);
    free(search.roots);
    free(search.marks);
    return status;
}
