/* The rows of the seven-point Laplacian on a grid, with zeros outside, in any GridOrder. */
#pragma once

#include "kernels/sparse/grid_order.h"
#include "kernels/sparse/layout.h"

enum { POISSON_STENCIL_POINTS = 7, POISSON_DIAGONAL = 6 };

/* The points on the grid's faces lack a neighbour for each. */
FORMULA int64_t poisson_nonzeros_in(const GridOrder *grid, const GridBlock *block)
{
    const Range *axes = block->box.axes;
    int64_t nonzeros = POISSON_STENCIL_POINTS * block->rows.count;
    for (int axis = 0; axis < 3; axis++) {
        int faces = (axes[axis].first == 0) + (axis_end(axes[axis]) == grid->sides[axis]);
        nonzeros -= faces * axes[(axis + 1) % 3].count * axes[(axis + 2) % 3].count;
    }
    return nonzeros;
}

/* The entries of the rows before this one. */
FORMULA int64_t poisson_nonzeros_before(const GridOrder *grid, int64_t row)
{
    GridBlock block = grid_whole(grid);
    if (row == block.rows.count) {
        return poisson_nonzeros_in(grid, &block);
    }
    int64_t nonzeros = 0;
    while (row > block.rows.first) {
        GridBlock halves[2];
        grid_bisect(grid, &block, halves);
        bool is_upper = row >= halves[1].rows.first;
        nonzeros += is_upper ? poisson_nonzeros_in(grid, &halves[0]) : 0;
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

FORMULA Bricks bricks_of(const GridOrder *grid, int64_t row)
{
    Bricks bricks;
    memset(&bricks, 0, sizeof bricks);
    bricks.grid = grid;
    bricks.own = grid_brick_of_row(grid, row);
    return bricks;
}

FORMULA void bricks_find_point(Bricks *bricks, int64_t row, int64_t point[3])
{
    if (!axis_holds(bricks->own.rows, row)) {
        bricks->own = grid_brick_of_row(bricks->grid, row);
    }
    grid_point_of(&bricks->own, row, point);
}

/* The row of the point that lies one step along an axis, down or up; -1 outside the grid. */
FORMULA int64_t grid_neighbour(Bricks *bricks, const int64_t point[3], int axis, bool is_up)
{
    int64_t other[3] = {point[0], point[1], point[2]};
    other[axis] += is_up ? 1 : -1;
    if (axis_holds(bricks->own.box.axes[axis], other[axis])) {
        return grid_row_of(&bricks->own, other);
    }
    if (other[axis] < 0 || other[axis] >= bricks->grid->sides[axis]) {
        return -1;
    }
    GridBlock *brick = &bricks->across[axis][is_up];
    if (!grid_box_holds(&brick->box, other)) {
        *brick = grid_brick_of_point(bricks->grid, other);
    }
    return grid_row_of(brick, other);
}

/* Returns the row's length. */
FORMULA int poisson_columns(Bricks *bricks, int64_t row, int64_t *columns)
{
    int64_t point[3];
    bricks_find_point(bricks, row, point);
    const int64_t stencil[POISSON_STENCIL_POINTS] = {
        grid_neighbour(bricks, point, 2, false), grid_neighbour(bricks, point, 1, false),
        grid_neighbour(bricks, point, 0, false), row,
        grid_neighbour(bricks, point, 0, true),  grid_neighbour(bricks, point, 1, true),
        grid_neighbour(bricks, point, 2, true)};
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

/* One thread for each run of rows. Its descents through the grid bound the speed. */
typedef struct {
    GridOrder grid;
    int64_t first_row;  /* of the piece, in the whole matrix */
    int64_t slab_entry; /* the slab's first, likewise */
    int64_t run;
    CsrPiece piece;
} PoissonRows;

FORMULA void poisson_rows_at(const PoissonRows *job, int64_t index)
{
    const CsrPiece *piece = &job->piece;
    int64_t first = index * job->run;
    Bricks bricks = bricks_of(&job->grid, job->first_row + first);
    int64_t e = poisson_nonzeros_before(&job->grid, job->first_row + first) - job->slab_entry;
    if (index == 0) {
        piece->starts[0] = e;
    }
    for (int64_t i = first; i < first + job->run && i < piece->rows.count; i++) {
        int64_t columns[POISSON_STENCIL_POINTS];
        int length = poisson_columns(&bricks, job->first_row + i, columns);
        for (int k = 0; k < length; k++, e++) {
            piece->columns[e - piece->entries.first] = columns[k];
            piece->values[e - piece->entries.first] =
                columns[k] == job->first_row + i ? POISSON_DIAGONAL : -1;
        }
        piece->starts[i + 1] = e;
    }
}
