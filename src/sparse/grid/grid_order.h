/* Numbers the points of a grid by recursive coordinate bisection (Berger and Bokhari 1987).
 *
 * A block is halved across its longest side, and the lower half's points come first. That goes on
 * down to bricks, in which x runs fastest and z slowest. So any run of rows is a few compact
 * blocks, whatever its length and the grid's shape. Nothing is stored: each answer takes one
 * descent. */
#pragma once

#include "base/sizes.h"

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

GridBlock grid_whole(const GridOrder *grid);

/* For a block of several points. Within a brick it cuts z first and x last, so that descents can go
 * on to single points. Returns the axis that it cut. */
int grid_bisect(const GridOrder *grid, const GridBlock *block, GridBlock halves[2]);

GridBlock grid_brick_of_row(const GridOrder *grid, int64_t row);
GridBlock grid_brick_of_point(const GridOrder *grid, const int64_t point[3]);

static inline bool grid_is_reordered(const GridOrder *grid)
{
    return grid_whole(grid).rows.count > grid->brick_points;
}

static inline int64_t grid_box_points(const GridBox *box)
{
    return box->axes[0].count * box->axes[1].count * box->axes[2].count;
}

static inline bool grid_box_holds(const GridBox *box, const int64_t point[3])
{
    return range_holds(box->axes[0], point[0]) && range_holds(box->axes[1], point[1]) &&
           range_holds(box->axes[2], point[2]);
}

/* These two convert within a brick. */
static inline int64_t grid_row_of(const GridBlock *brick, const int64_t point[3])
{
    const Range *axes = brick->box.axes;
    int64_t line = (point[2] - axes[2].first) * axes[1].count + point[1] - axes[1].first;
    return brick->rows.first + line * axes[0].count + point[0] - axes[0].first;
}

static inline void grid_point_of(const GridBlock *brick, int64_t row, int64_t point[3])
{
    const Range *axes = brick->box.axes;
    int64_t line = (row - brick->rows.first) / axes[0].count;
    point[0] = axes[0].first + (row - brick->rows.first) % axes[0].count;
    point[1] = axes[1].first + line % axes[1].count;
    point[2] = axes[2].first + line / axes[1].count;
}
