#include "dense/tiling.h"

#include "kernels/dense/ozaki.h"

/* The number of tiles along a side is a multiple of `count`, such that none exceeds `size`. */
typedef struct {
    int64_t count;
    int64_t size;
} Rule;

/* A GPU wants large tiles, and a CPU enough for its threads. The depth is alike on both, so that a
 * checkpoint can move between them. */
static const Rule GPU_ROWS = {8, 2048};
static const Rule GPU_COLUMNS = {4, 4096};
static const Rule CPU_ROWS = {24, 512};
static const Rule CPU_COLUMNS = {8, 1024};
static const Rule DEPTH = {8, 2048};

enum { MOST_TILES = 4096, LEAST_BANDS = 4, BAND_COLUMNS = 4096 };

/* Slabs hide their transfers while a rank has more rows than 4 (flop/s) / (bytes/s of its link):
 * for an H100 on NVLink, and on a network of 400 Gb/s, and for a socket on one of 100 Gb/s. */
enum { HIDING_ROWS_IN_NODE = 650, HIDING_ROWS_ACROSS_NODES = 5100, HIDING_ROWS_ON_CPU = 200 };

static int64_t tile_side(int64_t extent, Rule rule)
{
    extent = size_max(extent, 1);
    int64_t count = size_round_up(size_divide_up(extent, rule.size), rule.count);
    int64_t side = size_divide_up(extent, size_min(count, MOST_TILES));
    return size_round_up(side, side >= 1024 ? 128 : side >= 128 ? 32 : 4);
}

Slabs tiling_rows(const Tiling *tiling, MatrixRole which)
{
    return which == MATRIX_B
               ? (Slabs){tiling->size.depth, tiling->tile.depth, tiling->grid_rows, NULL}
               : (Slabs){tiling->size.rows, tiling->tile.rows, tiling->grid_rows, NULL};
}

Slabs tiling_columns(const Tiling *tiling, MatrixRole which)
{
    return which == MATRIX_A
               ? (Slabs){tiling->size.depth, tiling->tile.depth, tiling->grid_columns, NULL}
               : (Slabs){tiling->size.columns, tiling->tile.columns, tiling->grid_columns, NULL};
}

Window tiling_window(const Tiling *tiling, MatrixRole which, int rank)
{
    return (Window){slabs_elements(tiling_rows(tiling, which), rank / tiling->grid_columns),
                    slabs_elements(tiling_columns(tiling, which), rank % tiling->grid_columns)};
}

static Tiling with_grid(Tiling tiling, int ranks, int columns)
{
    tiling.grid_rows = ranks / columns;
    tiling.grid_columns = columns;
    return tiling;
}

/* The fullest rank's time, for each unit of depth: its products, or its transfers if longer. */
static int64_t grid_cost(Tiling tiling, int64_t hiding_rows)
{
    Window own = tiling_window(&tiling, MATRIX_C, 0);
    int64_t received = (tiling.grid_rows > 1 ? own.columns.count : 0) +
                       (tiling.grid_columns > 1 ? own.rows.count : 0);
    return size_max(own.rows.count * own.columns.count, hiding_rows * received);
}

/* A wider grid must save a tenth of the time, since it sends more and takes more memory. */
static Tiling choose_grid(Tiling tiling, GridRequest request)
{
    int ranks = request.ranks;
    int64_t hiding_rows = request.device != DEVICE_GPU ? HIDING_ROWS_ON_CPU
                          : request.spans_nodes        ? HIDING_ROWS_ACROSS_NODES
                                                       : HIDING_ROWS_IN_NODE;
    Tiling best = with_grid(tiling, ranks, 1);
    int64_t widest = size_min(ranks, size_divide_up(tiling.size.columns, tiling.tile.columns));
    for (int columns = 2; columns <= widest; columns++) {
        Tiling wider = with_grid(tiling, ranks, columns);
        if (ranks % columns == 0 &&
            1.1 * (double)grid_cost(wider, hiding_rows) < (double)grid_cost(best, hiding_rows)) {
            best = wider;
        }
    }
    return best;
}

Tiling tiling_make(Extents size, GridRequest request)
{
    bool gpu = request.device == DEVICE_GPU;
    Tiling tiling = {.size = size,
                     .tile = {tile_side(size.rows, gpu ? GPU_ROWS : CPU_ROWS),
                              tile_side(size.depth, DEPTH),
                              tile_side(size.columns, gpu ? GPU_COLUMNS : CPU_COLUMNS)}};
    if (request.grid_columns > 0 && request.ranks % request.grid_columns == 0) {
        return with_grid(tiling, request.ranks, (int)request.grid_columns);
    }
    return choose_grid(tiling, request);
}

/* Each panel of an emulated product ends in a pass over C, so its panels are as deep as they can
 * be. Bands keep the buffers small. */
SummaSchedule summa_schedule(const Tiling *tiling, bool emulated)
{
    Extents size = tiling->size;
    SummaSchedule schedule = {.depth = tiling->tile.depth, .bands = 1};
    if (emulated && size.depth > 0) {
        int64_t panels = size_divide_up(size.depth, DEPTH_LIMIT);
        schedule.depth = size_round_up(size_divide_up(size.depth, panels), RESIDUE_DEPTH_UNIT);
        schedule.block_bits = size.columns >= 2048 ? 7 : 2;
        schedule.bands = size_min(size_max(LEAST_BANDS, size_divide_up(size.columns, BAND_COLUMNS)),
                                  size_max(1, size.columns >> schedule.block_bits));
    }
    bool is_empty = size.rows == 0 || size.columns == 0;
    schedule.steps = is_empty ? 0 : size_divide_up(size.depth, schedule.depth) * schedule.bands;
    return schedule;
}
