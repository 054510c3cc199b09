#include "nbody/gravity/treepm/tiles.h"

#include "kernels/treepm/modes_math.h"
#include "kernels/treepm/table.h"
#include "nbody/gravity/treepm/coarse.h"

#include <stdlib.h>

double tiles_overhead(const MeshLevels *levels)
{
    const double point_work = 35;
    return point_work * pow(levels->tile_side, 3);
}

static int chunks_of(const MeshLevels *levels)
{
    return (int)size_divide_up(levels->grid.width, RESTRICTED_AT_ONCE);
}

/* The fine points under the windows of one chunk. */
static int taps_of(const MeshLevels *levels)
{
    int points = restrict_chunk_points(levels->grid.width, chunks_of(levels));
    return (int)size_round_up((int)ceil((points + WINDOW - 1) * levels->points_per_cell) + 1,
                              TAPS_AT_ONCE);
}

static int64_t octant_count(const MeshLevels *levels)
{
    int64_t modes = row_modes(levels->tile_side);
    return modes * modes * modes;
}

static void take_arrays(Memory *memory, const MeshLevels *levels, int ranks, Tiles *tiles)
{
    const int many = 16;
    int side = levels->tile_side;
    int width = levels->grid.width;
    int chunks = levels->grid.tiles * chunks_of(levels);
    MEMORY_TAKE(memory, tiles->influence, octant_count(levels));
    MEMORY_TAKE(memory, tiles->first_taps, chunks);
    MEMORY_TAKE(memory, tiles->weights, (double)chunks * taps_of(levels));
    tiles->lane_count = grid_tile_count(&levels->grid) / ranks >= many ? MOST_LANES : 1;
    for (TileLane *lane = tiles->lanes; lane < tiles->lanes + tiles->lane_count; lane++) {
        lane->fft = (Fft){.side = side};
        MEMORY_TAKE(memory, lane->fft.modes, fft_modes(&lane->fft));
        MEMORY_TAKE(memory, lane->restricted[0], 2.0 * width * side * row_modes(side));
        MEMORY_TAKE(memory, lane->restricted[1], 2.0 * width * width * row_modes(side));
    }
}

void tiles_count_memory(Memory *memory, const MeshLevels *levels)
{
    take_arrays(memory, levels, memory->ranks, &(Tiles){0});
}

static Runtime *runtime_of(const Tiles *tiles)
{
    return tiles->cells->domain->sorted->runtime;
}

/* By cubics: the transform of a wide potential bends too quickly for radial_at. */
static float even_function_at(const float *table, float squared_wave)
{
    double at = sqrt((double)squared_wave) * (RADIAL_INTERVALS / LONGEST_WAVE);
    int k = (int)at;
    double t = at - k;
    return (float)((t + 1) * (t - 2) * ((t - 1) * table[k] - t * table[k + 1]) / 2 +
                   t * (t - 1) * ((t + 1) * table[k + 2] - (t - 2) * table[abs(k - 1)]) / 6);
}

static Status make_influence(Tiles *tiles, Wave *waves, float *octant)
{
    const MeshLevels *levels = &tiles->split->levels;
    int modes = row_modes(levels->tile_side);
    float potential[RADIAL_INTERVALS + 1];
    split_tile_potential(tiles->split, potential);
    for (int index = 0; index < modes; index++) {
        waves[index] = fine_wave(index, levels->tile_side);
    }
    octant[0] = potential[0];
    for (int k = 1; k < octant_count(levels); k++) {
        Influence influence =
            influence_at(waves, (int[]){k / modes / modes, k / modes % modes, k % modes});
        octant[k] = even_function_at(potential, influence.squared) * influence.gain;
    }
    return runtime_copy(runtime_of(tiles), tiles->influence, octant,
                        BYTES_OF(float, octant_count(levels)));
}

/* The points of a tile's transform. */
static Brick padded_points(const MeshLevels *levels, Brick cells)
{
    for (int axis = 0; axis < 3; axis++) {
        cells.first[axis] -= levels->margin;
    }
    Brick points = patch_points(levels, cells, ASSIGN_REACH);
    points.count[0] = points.count[1] = points.count[2] = levels->tile_side;
    return points;
}

static Status make_restriction(Tiles *tiles, int32_t *first_taps, RestrictWeights *weights)
{
    const MeshLevels *levels = &tiles->split->levels;
    int chunks = chunks_of(levels);
    int taps = taps_of(levels);
    int count = levels->grid.tiles * chunks;
    for (int k = 0; k < count; k++) {
        int corner = k / chunks * levels->grid.width;
        int first_coarse = corner + k % chunks * restrict_chunk_points(levels->grid.width, chunks);
        int origin = padded_points(levels, (Brick){.first = {corner}}).first[0];
        double reached = mesh_coordinate(levels->points_per_cell, first_coarse - WINDOW / 2.0);
        first_taps[k] = (int32_t)size_min((int)ceil(reached) - origin, levels->tile_side - taps);
        for (int tap = 0; tap < taps; tap++) {
            weights[k * taps + tap] = coarse_shares(levels, origin + first_taps[k] + tap,
                                                    first_coarse, 1 / levels->points_per_cell);
        }
    }
    TRY(runtime_copy(runtime_of(tiles), tiles->first_taps, first_taps, BYTES_OF(int32_t, count)));
    return runtime_copy(runtime_of(tiles), tiles->weights, weights,
                        BYTES_OF(RestrictWeights, count) * taps);
}

static Status make_tables(Tiles *tiles)
{
    const MeshLevels *levels = &tiles->split->levels;
    int chunks = levels->grid.tiles * chunks_of(levels);
    Wave *waves;
    float *octant;
    int32_t *first_taps;
    RestrictWeights *weights;
    Memory host = {0};
    MEMORY_TAKE_IN(&host, IN_HOST, waves, row_modes(levels->tile_side));
    MEMORY_TAKE_IN(&host, IN_HOST, octant, octant_count(levels));
    MEMORY_TAKE_IN(&host, IN_HOST, first_taps, chunks);
    MEMORY_TAKE_IN(&host, IN_HOST, weights, (double)chunks * taps_of(levels));
    Status status = memory_check(&host);
    status = status ? status : make_influence(tiles, waves, octant);
    status = status ? status : make_restriction(tiles, first_taps, weights);
    memory_release(&host);
    return status;
}

Status tiles_create(const HeldCells *cells, const ForceSplit *split, Tiles *tiles)
{
    *tiles = (Tiles){.cells = cells, .split = split};
    Runtime *runtime = runtime_of(tiles);
    Memory *memory = cells->domain->sorted->memory;
    take_arrays(memory, &split->levels, runtime->world->size, tiles);
    TRY(memory_check(memory));
    tiles->lanes[0].stream = runtime->compute;
    for (TileLane *lane = tiles->lanes; lane < tiles->lanes + tiles->lane_count; lane++) {
        TRY(lane->stream ? OK
                         : stream_create(runtime->device, "tiles", PRIORITY_NORMAL, &lane->stream));
        TRY(event_create_untimed(runtime->device, &lane->event));
        TRY(treepm_kernels(runtime->device).fft_open(&lane->fft));
    }
    return make_tables(tiles);
}

void tiles_destroy(Tiles *tiles)
{
    for (int k = 0; k < tiles->lane_count; k++) {
        stream_destroy(k > 0 ? tiles->lanes[k].stream : NULL);
        event_destroy(tiles->lanes[k].event);
        treepm_kernels(runtime_of(tiles)->device).fft_close(&tiles->lanes[k].fft);
    }
}

static Status restrict_along(const Tiles *tiles, const TileLane *lane, int corner, MeshRestrict job)
{
    const MeshLevels *levels = &tiles->split->levels;
    job.points = levels->grid.width;
    job.chunks = chunks_of(levels);
    job.taps = taps_of(levels);
    int64_t first_chunk = (int64_t)(corner / job.points) * job.chunks;
    job.first_taps = tiles->first_taps + first_chunk;
    job.weights = tiles->weights + first_chunk * job.taps;
    return treepm_kernels(lane->stream->device).mesh_restrict(lane->stream, &job);
}

static Status restrict_tile(const Tiles *tiles, const TileLane *lane, const MeshPatch *patch,
                            float *cubes)
{
    int width = tiles->split->levels.grid.width;
    int plane = patch->pitch[0];
    int row = patch->pitch[1];
    int side = coarse_cube_side(width);
    float *cube = cubes + (int64_t)patch->tile * side * side * side;
    const MeshRestrict jobs[] = {
        {.outer = {1, 1},
         .inner = plane,
         .fine = &patch->words->value,
         .fine_pitch = {0, 0, plane},
         .coarse = lane->restricted[0],
         .coarse_pitch = {0, 0, plane}},
        {.outer = {width, 1},
         .inner = row,
         .fine = lane->restricted[0],
         .fine_pitch = {plane, 0, row},
         .coarse = lane->restricted[1],
         .coarse_pitch = {width * row, 0, row}},
        {.outer = {width, width},
         .inner = 1,
         .fine = lane->restricted[1],
         .fine_pitch = {width * row, row, 1},
         .coarse = cube + (ptrdiff_t)(WINDOW_BEFORE + DIFFERENCE_REACH) * (side * side + side + 1),
         .coarse_pitch = {side * side, side, 1}},
    };
    for (int axis = 0; axis < 3; axis++) {
        TRY(restrict_along(tiles, lane, patch->corner[axis], jobs[axis]));
    }
    return OK;
}

static Status compute_tile(const Tiles *tiles, const TileLane *lane, int tile, float *cubes)
{
    const HeldCells *cells = tiles->cells;
    const MeshLevels *levels = &tiles->split->levels;
    Stream *stream = lane->stream;
    TreepmKernels kernels = treepm_kernels(stream->device);
    int64_t row = 2 * (int64_t)row_modes(levels->tile_side);
    Brick whole = column_order_tile(&cells->domain->order, held_tile_place(cells, tile));
    MeshPiece piece = {0, padded_points(levels, whole), {0, {levels->tile_side * row, row}}};
    MeshPatch patch = patch_of_tile(cells, levels, tile, &piece, lane->fft.modes);
    const int64_t *heaviest = (const int64_t *)tiles->heaviest.data + tile;

    TRY(patch_assign(stream, cells, levels->margin, heaviest, patch));
    TRY(kernels.mesh_contrast(stream, &(MeshContrast){patch_words(&patch), pow(levels->mesh, 3), 1,
                                                      heaviest, patch.words}));
    TRY(tile > 0 || cells->map.first_place == 0 ? restrict_tile(tiles, lane, &patch, cubes) : OK);
    TRY(kernels.fft_run(stream, &(FftRun){lane->fft, true, 0}));
    TRY(kernels.cube_multiply(stream, &(CubeMultiply){lane->fft, tiles->influence}));
    TRY(kernels.fft_run(stream, &(FftRun){lane->fft, false, 0}));
    return patch_gather(stream, cells, tiles->split, patch);
}

/* One lane's later work waits for the other's so far. */
static Status follow(const TileLane *later, const TileLane *earlier)
{
    TRY(event_record(earlier->event, earlier->stream));
    return stream_wait(later->stream, earlier->event);
}

Status tiles_compute(Tiles *tiles, float *cubes)
{
    const CellMap *map = &tiles->cells->map;
    Stream *compute = runtime_of(tiles)->compute;
    Memory *memory = tiles->cells->domain->sorted->memory;
    memory_reserve(memory, map->tiles, sizeof(int64_t), &tiles->heaviest);
    TRY(memory_check(memory));
    HeaviestFind find = {*map, tiles->split->levels.margin, 1, tiles->heaviest.data};
    TRY(span_begin(compute, SPAN_COMPUTE, "tiles"));
    TRY(stream_zero(compute, find.heaviest, BYTES_OF(int64_t, map->tiles)));
    TRY(treepm_kernels(compute->device).heaviest_find(compute, &find));

    /* A CPU's kernels each take all its threads. */
    int lanes = compute->device->kind == DEVICE_CPU ? 1 : tiles->lane_count;
    for (int lane = 1; lane < lanes; lane++) {
        TRY(follow(&tiles->lanes[lane], &tiles->lanes[0]));
    }
    for (int tile = 0; tile < map->tiles; tile++) {
        TRY(compute_tile(tiles, &tiles->lanes[tile % lanes], tile, cubes));
    }
    for (int lane = 1; lane < lanes; lane++) {
        TRY(follow(&tiles->lanes[0], &tiles->lanes[lane]));
    }
    return span_end(compute);
}
