#include "nbody/gravity/treepm/ghost_list.h"

#include <stdlib.h>

static int compare_places(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static int32_t place_around(const ColumnOrder *order, int64_t place, int which)
{
    int tiles = order->grid.tiles;
    Brick tile = column_order_tile(order, place);
    int sides[3] = {which / 9 - 1, which / 3 % 3 - 1, which % 3 - 1};
    int number = 0;
    for (int axis = 0; axis < 3; axis++) {
        int along = tile.first[axis] / order->grid.width + sides[axis];
        number = number * tiles + (along + tiles) % tiles;
    }
    return order->tile_place[number];
}

static Status list_tiles(const ColumnOrder *order, GhostList *list)
{
    int64_t count = list->tiles.count * TILES_AROUND;
    TRY(ALLOCATE(list->around, count));
    TRY(ALLOCATE(list->held, count));
    TRY(ALLOCATE(list->corners, 3 * list->tiles.count));
    for (int64_t k = 0; k < 3 * list->tiles.count; k++) {
        list->corners[k] = column_order_tile(order, list->tiles.first + k / 3).first[k % 3];
    }
    for (int64_t k = 0; k < count; k++) {
        list->held[k] = list->around[k] =
            place_around(order, list->tiles.first + k / TILES_AROUND, (int)(k % TILES_AROUND));
    }
    qsort(list->held, (size_t)count, sizeof *list->held, compare_places);
    for (int64_t k = 0; k < count; k++) {
        if (k == 0 || list->held[k] != list->held[k - 1]) {
            list->held[list->held_count++] = list->held[k];
        }
    }
    for (int64_t k = 0; k < count; k++) {
        const int32_t *found = bsearch(&list->around[k], list->held, (size_t)list->held_count,
                                       sizeof *list->held, compare_places);
        list->around[k] = (int32_t)(found - list->held);
    }
    return OK;
}

/* The cells of a column that are needed lie between these. Both are 0 if none is. */
typedef struct {
    int16_t first;
    int16_t end;
} Needed;

/* Marks the cells within `reach` of the one column at x and y of a tile, along z. */
static void mark_column(const int32_t *around, int width, int x, int y, int reach, Needed *needed)
{
    int side_x = (x >= width) - (x < 0);
    int side_y = (y >= width) - (y < 0);
    const int32_t *held = &around[9 * (side_x + 1) + 3 * (side_y + 1)];
    int within = (x - side_x * width) * width + y - side_y * width;
    const int first[3] = {width - reach, 0, 0};
    const int end[3] = {width, width, reach};
    for (int part = 0; part < 3; part++) {
        Needed *one = &needed[(int64_t)held[part] * width * width + within];
        one->first = (int16_t)(one->end > 0 ? size_min(one->first, first[part]) : first[part]);
        one->end = (int16_t)size_max(one->end, end[part]);
    }
}

static void mark_square(const int32_t *around, int width, int x, int y, int side, int reach,
                        Needed *needed)
{
    for (int along_x = x - reach; along_x < x + side + reach; along_x++) {
        for (int along_y = y - reach; along_y < y + side + reach; along_y++) {
            mark_column(around, width, along_x, along_y, reach, needed);
        }
    }
}

static void mark(const ColumnOrder *order, Range own, int margin, const GhostList *list,
                 Needed *needed)
{
    int width = order->grid.width;
    int columns = grid_tile_columns(&order->grid);
    for (int64_t tile = 0; margin > 0 && tile < list->tiles.count; tile++) {
        mark_square(list->around + tile * TILES_AROUND, width, 0, 0, width, margin, needed);
    }
    for (int64_t column = own.first; margin == 0 && column < range_end(own); column++) {
        int at = order->column_at[column % columns];
        const int32_t *around =
            list->around + (column / columns - list->tiles.first) * TILES_AROUND;
        mark_square(around, width, at / width, at % width, 1, 1, needed);
    }
}

static Status list_runs(const ColumnOrder *order, Range own, const Needed *needed, GhostList *list)
{
    int width = order->grid.width;
    int columns = grid_tile_columns(&order->grid);
    int64_t capacity = 0;
    for (int64_t held = 0; held < list->held_count; held++) {
        for (int place = 0; place < columns; place++) {
            int32_t column = list->held[held] * columns + place;
            int64_t at = held * columns + order->column_at[place];
            CellRun run = {column, needed[at].first, (int16_t)(needed[at].end - needed[at].first)};
            if (range_holds(own, column)) {
                list->origins[at] = (int32_t)(2 * (column - own.first) * width);
                continue;
            }
            list->origins[at] = (int32_t)(2 * (list->cells - run.first) + 1);
            if (run.count > 0) {
                TRY(RESERVE(list->runs, capacity, list->run_count + 1));
                list->runs[list->run_count++] = run;
                list->cells += run.count;
            }
        }
    }
    return size_max(list->cells, own.count * width) < 1 << 30
               ? OK
               : failure("a rank would have 2^30 cells or more; it takes more ranks");
}

Status ghost_list_make(const ColumnOrder *order, Range own, int margin, GhostList *list)
{
    *list = (GhostList){.tiles = tiles_of_columns(&order->grid, own)};
    TRY(list_tiles(order, list));
    int64_t columns = (int64_t)list->held_count * grid_tile_columns(&order->grid);
    Needed *needed;
    TRY(ALLOCATE(list->origins, columns));
    TRY(ALLOCATE(needed, columns));
    mark(order, own, margin, list, needed);
    Status status = list_runs(order, own, needed, list);
    free(needed);
    return status;
}

void ghost_list_free(GhostList *list)
{
    free(list->held);
    free(list->corners);
    free(list->around);
    free(list->origins);
    free(list->runs);
}

void ghost_list_count(const GhostList *list, const int32_t *cuts, int64_t *cells, int64_t *runs)
{
    int rank = 0;
    for (const CellRun *run = list->runs; run < list->runs + list->run_count; run++) {
        while (cuts[rank + 1] <= run->column) {
            rank++;
        }
        cells[rank] += run->count;
        runs[rank]++;
    }
}
