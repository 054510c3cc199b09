#include "sparse/grid/poisson.h"

/* The points on the grid's faces lack a neighbour for each. */
static int64_t nonzeros_in(const GridOrder *grid, const GridBlock *block)
{
    const Range *axes = block->box.axes;
    int64_t nonzeros = POISSON_STENCIL_POINTS * block->rows.count;
    for (int axis = 0; axis < 3; axis++) {
        int faces = (axes[axis].first == 0) + (range_end(axes[axis]) == grid->sides[axis]);
        nonzeros -= faces * axes[(axis + 1) % 3].count * axes[(axis + 2) % 3].count;
    }
    return nonzeros;
}

int64_t poisson_nonzeros_before(const GridOrder *grid, int64_t row)
{
    GridBlock block = grid_whole(grid);
    if (row == block.rows.count) {
        return nonzeros_in(grid, &block);
    }
    int64_t nonzeros = 0;
    while (row > block.rows.first) {
        GridBlock halves[2];
        grid_bisect(grid, &block, halves);
        bool is_upper = row >= halves[1].rows.first;
        nonzeros += is_upper ? nonzeros_in(grid, &halves[0]) : 0;
        block = halves[is_upper];
    }
    return nonzeros;
}

/* The brick of the current row, and the last one that was met across each of its faces. */
typedef struct {
    const GridOrder *grid;
    GridBlock own;
    GridBlock across[3][2];
} Bricks;

/* The row of the point that lies one step along an axis, down or up; -1 outside the grid. */
static inline int64_t neighbour_of(Bricks *bricks, const int64_t point[3], int axis, bool is_up)
{
    int64_t other[3] = {point[0], point[1], point[2]};
    other[axis] += is_up ? 1 : -1;
    if (range_holds(bricks->own.box.axes[axis], other[axis])) {
        return grid_row_of(&bricks->own, other);
    }
    if (!range_holds((Range){0, bricks->grid->sides[axis]}, other[axis])) {
        return -1;
    }
    GridBlock *brick = &bricks->across[axis][is_up];
    if (!grid_box_holds(&brick->box, other)) {
        *brick = grid_brick_of_point(bricks->grid, other);
    }
    return grid_row_of(brick, other);
}

/* Returns the row's length. */
static int list_columns(Bricks *bricks, int64_t row, const int64_t point[3], int64_t *columns)
{
    const int64_t stencil[POISSON_STENCIL_POINTS] = {
        neighbour_of(bricks, point, 2, false), neighbour_of(bricks, point, 1, false),
        neighbour_of(bricks, point, 0, false), row,
        neighbour_of(bricks, point, 0, true),  neighbour_of(bricks, point, 1, true),
        neighbour_of(bricks, point, 2, true)};
    int length = 0;
    for (int p = 0; p < POISSON_STENCIL_POINTS; p++) {
        if (stencil[p] >= 0) {
            int at = length++;
            for (; at > 0 && columns[at - 1] > stencil[p]; at--) {
                columns[at] = columns[at - 1];
            }
            columns[at] = stencil[p];
        }
    }
    return length;
}

void poisson_make_rows(const GridOrder *grid, Range rows, int64_t e, CsrMatrix *csr)
{
    GridBlock whole = grid_whole(grid);
    Bricks bricks = {.grid = grid};
    for (int64_t row = rows.first; row < range_end(rows); row++) {
        if (!range_holds(bricks.own.rows, row)) {
            bricks.own = grid_brick_of_row(grid, row);
        }
        int64_t point[3];
        grid_point_of(&bricks.own, row, point);
        for (int64_t end = e + list_columns(&bricks, row, point, csr->columns + e); e < end; e++) {
            csr->values[e] = csr->columns[e] == row ? 6 : -1;
        }
        csr->starts[row - csr->rows.first + 1] = e;
        if (csr->input_rows) {
            csr->input_rows[row - csr->rows.first] = grid_row_of(&whole, point);
        }
    }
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
