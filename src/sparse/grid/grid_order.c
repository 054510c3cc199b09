#include "sparse/grid/grid_order.h"

GridBlock grid_whole(const GridOrder *grid)
{
    GridBox box = {{{0, grid->sides[0]}, {0, grid->sides[1]}, {0, grid->sides[2]}}};
    return (GridBlock){box, {0, grid_box_points(&box)}};
}

/* Ties go to the later axis, which leaves a brick longest in x. */
static int axis_to_cut(const GridOrder *grid, const GridBlock *block)
{
    const Range *axes = block->box.axes;
    if (block->rows.count <= grid->brick_points) {
        return axes[2].count > 1 ? 2 : axes[1].count > 1 ? 1 : 0;
    }
    int longer = axes[2].count >= axes[1].count ? 2 : 1;
    return axes[longer].count >= axes[0].count ? longer : 0;
}

int grid_bisect(const GridOrder *grid, const GridBlock *block, GridBlock halves[2])
{
    int axis = axis_to_cut(grid, block);
    Range side = block->box.axes[axis];
    Range rows = block->rows;
    halves[0].box = halves[1].box = block->box;
    halves[0].box.axes[axis].count = side.count / 2;
    halves[1].box.axes[axis] = (Range){side.first + side.count / 2, side.count - side.count / 2};
    halves[0].rows = (Range){rows.first, grid_box_points(&halves[0].box)};
    halves[1].rows = (Range){range_end(halves[0].rows), rows.count - halves[0].rows.count};
    return axis;
}

GridBlock grid_brick_of_row(const GridOrder *grid, int64_t row)
{
    GridBlock block = grid_whole(grid);
    while (block.rows.count > grid->brick_points) {
        GridBlock halves[2];
        grid_bisect(grid, &block, halves);
        block = halves[row >= halves[1].rows.first];
    }
    return block;
}

GridBlock grid_brick_of_point(const GridOrder *grid, const int64_t point[3])
{
    GridBlock block = grid_whole(grid);
    while (block.rows.count > grid->brick_points) {
        GridBlock halves[2];
        int axis = grid_bisect(grid, &block, halves);
        block = halves[point[axis] >= halves[1].box.axes[axis].first];
    }
    return block;
}
