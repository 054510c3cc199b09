#include "sparse/grid/poisson.h"

void poisson_make_rows(Range rows, CsrMatrix *csr)
{
    int64_t first = poisson_nonzeros_before(&csr->grid, rows.first) - csr->entries.first;
    int64_t *starts = csr->starts + (rows.first - csr->rows.first);
    Bricks bricks = bricks_of(&csr->grid, rows.first);
    for (int64_t row = rows.first, e = first; row < range_end(rows); row++) {
        for (int64_t end = e + poisson_columns(&bricks, row, csr->columns + e); e < end; e++) {
            csr->values[e] = csr->columns[e] == row ? POISSON_DIAGONAL : -1;
        }
        *++starts = e;
    }
}

void poisson_list_input_rows(Range rows, CsrMatrix *csr)
{
    GridBlock whole = grid_whole(&csr->grid);
    Bricks bricks = bricks_of(&csr->grid, rows.first);
    for (int64_t row = rows.first; row < range_end(rows); row++) {
        int64_t point[3];
        bricks_find_point(&bricks, row, point);
        csr->input_rows[row - csr->rows.first] = grid_row_of(&whole, point);
    }
}

double poisson_row_sum(const GridOrder *grid, int64_t input_row)
{
    GridBlock whole = grid_whole(grid);
    int64_t point[3];
    grid_point_of(&whole, input_row, point);
    int missing = 0;
    for (int axis = 0; axis < 3; axis++) {
        missing += (point[axis] == 0) + (point[axis] == grid->sides[axis] - 1);
    }
    return missing;
}

/* Along each axis, a slab has up to two faces. A face is one layer, or the whole of a thinner slab.
 */
static int64_t ghosts_in_input_order(const GridOrder *grid, int64_t rows, int ranks)
{
    int64_t ghosts = 0;
    for (int64_t axis = 0, layer = 1; axis < 3; layer *= grid->sides[axis++]) {
        int64_t faces = size_min(2, size_min(ranks, grid->sides[axis]) - 1);
        ghosts += faces * size_min(rows, layer);
    }
    return ghosts;
}

/* A slab is taken for a block of its size, with up to two faces across each axis that was cut.
 * Unless the ranks are a power of two, it is several blocks, and has about half as many more. */
static int64_t ghosts_of_blocks(const GridOrder *grid, int ranks)
{
    GridBlock block = grid_whole(grid);
    bool is_one_block = (ranks & (ranks - 1)) == 0;
    int cuts[3] = {0};
    for (int64_t parts = 1; parts < ranks && block.rows.count > 1; parts *= 2) {
        GridBlock halves[2];
        cuts[grid_bisect(grid, &block, halves)]++;
        block = halves[1];
    }
    int64_t ghosts = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t faces = is_one_block ? size_min(2, cuts[axis]) : cuts[axis] > 0 ? 3 : 0;
        ghosts += faces * (block.rows.count / block.box.axes[axis].count);
    }
    return ghosts;
}

int64_t poisson_estimate_ghosts(const GridOrder *grid, int64_t rows, int ranks)
{
    return grid_is_reordered(grid) ? ghosts_of_blocks(grid, ranks)
                                   : ghosts_in_input_order(grid, rows, ranks);
}

double poisson_condition(const GridOrder *grid)
{
    double least = 0;
    for (int axis = 0; axis < 3; axis++) {
        double sine = sin(M_PI / (2 * (double)grid->sides[axis] + 2));
        least += 4 * sine * sine;
    }
    return (12 - least) / least;
}
