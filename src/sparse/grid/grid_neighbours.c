#include "sparse/grid/grid_neighbours.h"

static int64_t common_points(const GridBox *a, const GridBox *b)
{
    int64_t points = 1;
    for (int axis = 0; points > 0 && axis < 3; axis++) {
        points *= range_overlap(a->axes[axis], b->axes[axis]).count;
    }
    return points;
}

static void add_faces(GridNeighbours *neighbours, GridBox box)
{
    for (int axis = 0; axis < 3; axis++) {
        int64_t outside[] = {box.axes[axis].first - 1, range_end(box.axes[axis])};
        for (int side = 0; side < 2; side++) {
            if (range_holds((Range){0, neighbours->grid->sides[axis]}, outside[side])) {
                GridBox *layer = &neighbours->layers[neighbours->count++];
                *layer = box;
                layer->axes[axis] = (Range){outside[side], 1};
            }
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a descent
static void add_run(GridNeighbours *neighbours, GridBlock block, Range run)
{
    int64_t common = range_overlap(block.rows, run).count;
    if (common == block.rows.count) {
        add_faces(neighbours, block.box);
    } else if (common > 0) {
        GridBlock halves[2];
        grid_bisect(neighbours->grid, &block, halves);
        add_run(neighbours, halves[0], run);
        add_run(neighbours, halves[1], run);
    }
}

void grid_neighbours_of_run(const GridOrder *grid, Range run, GridNeighbours *neighbours)
{
    neighbours->grid = grid;
    neighbours->count = 0;
    add_run(neighbours, grid_whole(grid), run);
}

void grid_neighbours_of_rest(const GridOrder *grid, Range run, GridNeighbours *neighbours)
{
    GridBlock whole = grid_whole(grid);
    grid_neighbours_of_run(grid, (Range){0, run.first}, neighbours);
    add_run(neighbours, whole, (Range){range_end(run), whole.rows.count - range_end(run)});
}

/* Of the first `count` layers, moves those that reach into the box to the front. Returns their
 * number. */
static int select_layers(GridBox *layers, int count, const GridBox *box)
{
    int selected = 0;
    for (int l = 0; l < count; l++) {
        if (common_points(&layers[l], box) > 0) {
            GridBox layer = layers[l];
            layers[l] = layers[selected];
            layers[selected++] = layer;
        }
    }
    return selected;
}

static bool are_disjoint(const GridBox *layers, int count)
{
    for (int a = 1; a < count; a++) {
        for (int b = 0; b < a; b++) {
            if (common_points(&layers[a], &layers[b]) > 0) {
                return false;
            }
        }
    }
    return true;
}

/* Where layers overlap, the block is halved until they do not, or one covers it. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as a descent
static int64_t count_in(GridNeighbours *neighbours, int layers, GridBlock block, Range rows)
{
    int64_t common = range_overlap(block.rows, rows).count;
    layers = common > 0 ? select_layers(neighbours->layers, layers, &block.box) : 0;
    int64_t points = 0;
    for (int l = 0; l < layers; l++) {
        int64_t covered = common_points(&neighbours->layers[l], &block.box);
        if (covered == block.rows.count) {
            return common;
        }
        points += covered;
    }
    if (layers == 0 || (common == block.rows.count && are_disjoint(neighbours->layers, layers))) {
        return points;
    }
    GridBlock halves[2];
    grid_bisect(neighbours->grid, &block, halves);
    return count_in(neighbours, layers, halves[0], rows) +
           count_in(neighbours, layers, halves[1], rows);
}

int64_t grid_neighbours_count(GridNeighbours *neighbours, Range rows)
{
    return count_in(neighbours, neighbours->count, grid_whole(neighbours->grid), rows);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a descent
static int64_t first_in(GridNeighbours *neighbours, int layers, GridBlock block, Range rows)
{
    if (range_overlap(block.rows, rows).count == 0) {
        return -1;
    }
    layers = select_layers(neighbours->layers, layers, &block.box);
    if (layers == 0 || block.rows.count == 1) {
        return layers == 0 ? -1 : block.rows.first;
    }
    GridBlock halves[2];
    grid_bisect(neighbours->grid, &block, halves);
    int64_t first = first_in(neighbours, layers, halves[0], rows);
    return first >= 0 ? first : first_in(neighbours, layers, halves[1], rows);
}

int64_t grid_neighbours_first(GridNeighbours *neighbours, Range rows)
{
    return first_in(neighbours, neighbours->count, grid_whole(neighbours->grid), rows);
}
