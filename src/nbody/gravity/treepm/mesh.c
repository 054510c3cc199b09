#include "nbody/gravity/treepm/mesh.h"

#include "kernels/treepm/table.h"

#include <stdlib.h>

static PencilGrid grid_of(const MeshLevels *levels, int ranks)
{
    return pencil_grid(levels_global_side(levels), ranks);
}

static void take_tables(Memory *memory, const MeshLevels *levels, Mesh *mesh)
{
    MEMORY_TAKE(memory, mesh->source, RADIAL_INTERVALS + 1);
    MEMORY_TAKE(memory, mesh->waves, levels_global_side(levels));
    MEMORY_TAKE(memory, mesh->heaviest, 1);
}

/* A run of columns fills most of its bounds. */
static double patch_words_for(const MeshLevels *levels, int ranks, double columns, double tiles)
{
    if (levels->margin > 0) {
        return tiles * pow(coarse_cube_side(levels->grid.width), 3);
    }
    double width = levels->grid.width;
    double halo = 2 * GATHER_REACH + 1;
    bool has_slabs = column_order_has_slabs(levels->grid, ranks);
    double along_x = fmin(width, has_slabs ? columns / width + 1 : 1.3 * sqrt(columns));
    double along_y = has_slabs ? width : along_x;
    return (along_x * levels->points_per_cell + halo) * (along_y * levels->points_per_cell + halo) *
           (levels->mesh + halo);
}

void mesh_count_memory(Memory *memory, Arena *arena, const MeshLevels *levels, double columns,
                       double tiles)
{
    PencilGrid grid = grid_of(levels, memory->ranks);
    double words = patch_words_for(levels, memory->ranks, columns, tiles);
    bool are_alike = levels->margin == 0 && column_order_has_slabs(levels->grid, memory->ranks);
    double own = (double)pencil_words(grid, 0);
    take_tables(memory, levels, &(Mesh){0});
    memory_reserve(memory, words, sizeof(MeshWord), &(Buffer){0});
    remap_count_memory(memory, REMAP_ENDS * (are_alike ? fmax(words - own, 0) : words));
    memory_take(memory, own, sizeof(MeshWord), &(void *){NULL});
    fourier_count_memory(memory, grid, row_modes(grid.side));
    if (levels->margin > 0) {
        tiles_count_memory(memory, levels);
        coarse_count_memory(memory, arena, levels, tiles);
    }
}

int mesh_exchanges(const MeshLevels *levels, int ranks)
{
    return ranks > 1 ? 2 * (1 + pencil_transposes(grid_of(levels, ranks))) : 0;
}

static Brick patch_brick(const MeshLevels *levels, const ColumnOrder *order, int64_t place,
                         Range columns)
{
    if (levels->margin == 0) {
        return patch_points(levels, column_order_bounds(order, place, columns), GATHER_REACH);
    }
    Brick cube = column_order_tile(order, place);
    for (int axis = 0; axis < 3; axis++) {
        cube.first[axis] -= WINDOW_BEFORE + DIFFERENCE_REACH;
        cube.count[axis] = coarse_cube_side(levels->grid.width);
    }
    return cube;
}

/* Call free_shape afterwards, also if this fails. */
static Status make_shape(const MeshLevels *levels, const ColumnOrder *order, const int32_t *cuts,
                         int ranks, RemapShape *shape)
{
    MeshPiece *patches;
    MeshPiece *pencils;
    *shape = (RemapShape){.side = levels_global_side(levels), .item_words = 1, .ranks = ranks};
    TRY(ALLOCATE(patches, grid_tile_count(&order->grid) + (int64_t)ranks));
    shape->patches = patches;
    for (int rank = 0; rank < ranks; rank++) {
        Range columns = columns_of_rank(cuts, rank);
        Range tiles = tiles_of_columns(&order->grid, columns);
        for (int64_t tile = 0; tile < tiles.count; tile++) {
            Brick brick = patch_brick(levels, order, tiles.first + tile, columns);
            patches[shape->patch_count++] = patch_piece(rank, brick, tile * brick_volume(&brick));
        }
    }
    TRY(pencil_list_reals(grid_of(levels, ranks), &pencils));
    shape->pencils = pencils;
    return OK;
}

static void free_shape(RemapShape shape)
{
    free((void *)shape.patches);
    free((void *)shape.pencils);
}

Status mesh_add_traffic(const MeshLevels *levels, const ColumnOrder *order, const int32_t *cuts,
                        int ranks, RankTraffic *traffic)
{
    RemapShape shape;
    Status status = make_shape(levels, order, cuts, ranks, &shape);
    status = status ? status : remap_add_traffic(shape, traffic);
    free_shape(shape);
    return status ? status : fourier_add_traffic(grid_of(levels, ranks), traffic);
}

static Runtime *runtime_of(const Mesh *mesh)
{
    return mesh->cells->domain->sorted->runtime;
}

static Status make_tables(Mesh *mesh)
{
    const MeshLevels *levels = &mesh->split->levels;
    int side = levels_global_side(levels);
    float source[RADIAL_INTERVALS + 1];
    split_global_source(mesh->split, source);
    TRY(runtime_copy(runtime_of(mesh), mesh->source, source, sizeof source));

    Wave *waves;
    TRY(ALLOCATE(waves, side));
    for (int index = 0; index < side; index++) {
        waves[index] = levels->margin > 0 ? coarse_wave(levels, index) : fine_wave(index, side);
    }
    Status status = runtime_copy(runtime_of(mesh), mesh->waves, waves, BYTES_OF(*waves, side));
    free(waves);
    return status;
}

Status mesh_create(const HeldCells *cells, const ForceSplit *split, Mesh *mesh)
{
    const MeshLevels *levels = &split->levels;
    Memory *memory = cells->domain->sorted->memory;
    *mesh = (Mesh){.cells = cells, .split = split, .remap = {.memory = memory, .name = "patches"}};
    PencilGrid grid = grid_of(levels, runtime_of(mesh)->world->size);
    TRY(levels->margin > 0 ? tiles_create(cells, split, &mesh->tiles) : OK);
    TRY(levels->margin > 0 ? coarse_create(cells, levels, &mesh->coarse) : OK);
    TRY(fourier_create(memory, grid, NULL, &mesh->fourier));
    TRY(fourier_select(&mesh->fourier, (Range){0, row_modes(grid.side)}));
    take_tables(memory, levels, mesh);
    TRY(memory_check(memory));
    return make_tables(mesh);
}

void mesh_destroy(Mesh *mesh)
{
    remap_destroy(&mesh->remap);
    fourier_destroy(&mesh->fourier);
    tiles_destroy(&mesh->tiles);
}

static int64_t own_patch_words(const Mesh *mesh)
{
    return mesh->cells->map.tiles * brick_volume(&mesh->first_patch.brick);
}

Status mesh_follow_cuts(Mesh *mesh)
{
    const ColumnDomain *domain = mesh->cells->domain;
    const MeshLevels *levels = &mesh->split->levels;
    const World *world = runtime_of(mesh)->world;
    if (mesh->cells->map.tiles > 0) {
        Brick brick = patch_brick(levels, &domain->order, held_tile_place(mesh->cells, 0),
                                  columns_own(domain));
        mesh->first_patch = patch_piece(world->rank, brick, 0);
    }
    memory_reserve(mesh->remap.memory, (double)own_patch_words(mesh), sizeof(MeshWord),
                   &mesh->patches);
    TRY(memory_check(mesh->remap.memory));
    RemapShape shape;
    Status status = make_shape(levels, &domain->order, domain->cuts, world->size, &shape);
    status = status ? status : remap_plan(&mesh->remap, shape);
    free_shape(shape);
    return status;
}

/* With one level. */
static MeshPatch own_patch(const Mesh *mesh)
{
    return patch_of_tile(mesh->cells, &mesh->split->levels, 0, &mesh->first_patch,
                         mesh->patches.data);
}

static Status fill_patches(Mesh *mesh)
{
    Stream *compute = runtime_of(mesh)->compute;
    if (mesh->split->levels.margin > 0) {
        TRY(stream_zero(compute, mesh->patches.data, BYTES_OF(MeshWord, own_patch_words(mesh))));
        return tiles_compute(&mesh->tiles, mesh->patches.data);
    }
    TRY(patch_find_heaviest(mesh->cells, 1, mesh->heaviest));
    if (mesh->cells->map.tiles > 0) {
        TRY_COMPUTE(compute, "assign",
                    patch_assign(compute, mesh->cells, 0, mesh->heaviest, own_patch(mesh)));
    }
    return OK;
}

static Status solve_lines(void *context, const LineBatch *batch)
{
    const Mesh *mesh = context;
    Runtime *runtime = runtime_of(mesh);
    ModesSolve solve = {*batch, mesh->waves, mesh->source};
    return treepm_kernels(runtime->device).modes_solve(runtime->compute, &solve);
}

Status mesh_solve(Mesh *mesh, Beside beside)
{
    const MeshLevels *levels = &mesh->split->levels;
    Runtime *runtime = runtime_of(mesh);
    Fourier *fourier = &mesh->fourier;
    void *arrays[] = {mesh->patches.data, fourier_reals(fourier)};
    int64_t words = pencil_words(fourier->grid, runtime->world->rank);
    TRY(fill_patches(mesh));
    TRY(stream_zero(runtime->compute, arrays[PENCILS], BYTES_OF(MeshWord, words)));
    TRY(remap_run(&mesh->remap, arrays, PENCILS, true, beside));
    if (levels->margin == 0) {
        MeshContrast contrast = {words, pow(levels->mesh, 3), 1, mesh->heaviest, arrays[PENCILS]};
        TRY_COMPUTE(runtime->compute, "transforms",
                    treepm_kernels(runtime->device).mesh_contrast(runtime->compute, &contrast));
    }
    TRY(fourier_forward_along_z(fourier));
    TRY(fourier_forward(fourier, beside));
    TRY(fourier_filter(fourier, FILTER_READS | FILTER_WRITES, solve_lines, mesh));
    TRY(fourier_backward(fourier, beside));
    return remap_run(&mesh->remap, arrays, PATCHES, false, beside);
}

Status mesh_gather(Mesh *mesh)
{
    Stream *compute = runtime_of(mesh)->compute;
    if (mesh->cells->map.tiles == 0) {
        return OK;
    }
    if (mesh->split->levels.margin > 0) {
        return coarse_add_forces(&mesh->coarse, mesh->patches.data);
    }
    TRY_COMPUTE(compute, "gather",
                patch_gather(compute, mesh->cells, mesh->split, own_patch(mesh)));
    return OK;
}
