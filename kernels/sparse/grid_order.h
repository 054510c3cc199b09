/* Numbers the points of a grid by recursive coordinate bisection (Berger and Bokhari 1987).
 *
 * A block is halved across its longest side, and the lower half's points come first. That goes on
 * down to bricks, in which x runs fastest and z slowest. So any run of rows is a few compact
 * blocks, whatever its length and the grid's shape. Nothing is stored: each answer takes one
 * descent. */
#pragma once

#include "base/sizes.h"
#include "kernels/common/portable.h"

/* A brick of this size is one tile of rows, or a few, and its lines fill the cache's sectors. */
enum { GRID_BRICK_POINTS = 1024 };

typedef struct {
    int64_t sides[3];
    int64_t brick_points; /* the most in one; a grid that is one brick is in the input's order */
} GridOrder;

typedef struct {
    Range axes[3];
} GridBox;

/* A box whose points are a run of rows. */
typedef struct {
    GridBox box;
    Range rows;
} GridBlock;

FORMULA int64_t axis_end(Range axis)
{
    return axis.first + axis.count;
}

FORMULA bool axis_holds(Range axis, int64_t at)
{
    return at >= axis.first && at < axis_end(axis);
}

FORMULA int64_t grid_box_points(const GridBox *box)
{
    return box->axes[0].count * box->axes[1].count * box->axes[2].count;
}

FORMULA GridBlock grid_whole(const GridOrder *grid)
{
    GridBox box = {{{0, grid->sides[0]}, {0, grid->sides[1]}, {0, grid->sides[2]}}};
    GridBlock whole = {box, {0, grid_box_points(&box)}};
    return whole;
}

/* Ties go to the later axis, which leaves a brick longest in x. */
FORMULA int grid_axis_to_cut(const GridOrder *grid, const GridBlock *block)
{
    const Range *axes = block->box.axes;
    if (block->rows.count <= grid->brick_points) {
        return axes[2].count > 1 ? 2 : axes[1].count > 1 ? 1 : 0;
    }
    int longer = axes[2].count >= axes[1].count ? 2 : 1;
    return axes[longer].count >= axes[0].count ? longer : 0;
}

/* For a block of several points. Within a brick it cuts z first and x last, so that descents can go
 * on to single points. Returns the axis that it cut. */
FORMULA int grid_bisect(const GridOrder *grid, const GridBlock *block, GridBlock halves[2])
{
    int axis = grid_axis_to_cut(grid, block);
    int64_t lower = block->box.axes[axis].count / 2;
    halves[0] = halves[1] = *block;
    halves[0].box.axes[axis].count = lower;
    halves[1].box.axes[axis].first += lower;
    halves[1].box.axes[axis].count -= lower;
    halves[0].rows.count = grid_box_points(&halves[0].box);
    halves[1].rows.first += halves[0].rows.count;
    halves[1].rows.count -= halves[0].rows.count;
    return axis;
}

FORMULA GridBlock grid_brick_of_row(const GridOrder *grid, int64_t row)
{
    GridBlock block = grid_whole(grid);
    while (block.rows.count > grid->brick_points) {
        GridBlock halves[2];
        grid_bisect(grid, &block, halves);
        block = halves[row >= halves[1].rows.first];
    }
    return block;
}

FORMULA GridBlock grid_brick_of_point(const GridOrder *grid, const int64_t point[3])
{
    GridBlock block = grid_whole(grid);
    while (block.rows.count > grid->brick_points) {
        GridBlock halves[2];
        int axis = grid_bisect(grid, &block, halves);
        block = halves[point[axis] >= halves[1].box.axes[axis].first];
    }
    return block;
}

FORMULA bool grid_is_reordered(const GridOrder *grid)
{
    return grid_whole(grid).rows.count > grid->brick_points;
}

FORMULA bool grid_box_holds(const GridBox *box, const int64_t point[3])
{
    return axis_holds(box->axes[0], point[0]) && axis_holds(box->axes[1], point[1]) &&
           axis_holds(box->axes[2], point[2]);
}

/* These two convert within a brick. */
FORMULA int64_t grid_row_of(const GridBlock *brick, const int64_t point[3])
{
    const Range *axes = brick->box.axes;
    int64_t line = (point[2] - axes[2].first) * axes[1].count + point[1] - axes[1].first;
    return brick->rows.first + line * axes[0].count + point[0] - axes[0].first;
}

FORMULA void grid_point_of(const GridBlock *brick, int64_t row, int64_t point[3])
{
    const Range *axes = brick->box.axes;
    int64_t line = (row - brick->rows.first) / axes[0].count;
    point[0] = axes[0].first + (row - brick->rows.first) % axes[0].count;
    point[1] = axes[1].first + line % axes[1].count;
    point[2] = axes[2].first + line / axes[1].count;
}
