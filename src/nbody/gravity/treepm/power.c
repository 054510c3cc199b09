#include "nbody/gravity/treepm/power.h"

#include "kernels/treepm/table.h"
#include "nbody/gravity/treepm/fourier.h"

#include <stdlib.h>

typedef struct {
    const HeldCells *cells;
    const MeshLevels *levels;
    int64_t bodies;
    Runtime *runtime;
    Memory memory;
    Fourier fourier;
    Remap remap;
    Buffer patch;
    int64_t *heaviest;
    float *aliases;
    Shell *shells;

    float *host_aliases;
    Shell *host_shells;
    MeshPiece *patches; /* of one round */
    MeshPiece *pencils;
} Spectrum;

static void take_arrays(Memory *memory, int side, int ranks, Spectrum *spectrum)
{
    MEMORY_TAKE(memory, spectrum->heaviest, 1);
    MEMORY_TAKE(memory, spectrum->aliases, side);
    memory_take_zeroed(memory, row_modes(side), sizeof(Shell), &spectrum->shells);
    MEMORY_TAKE_IN(memory, IN_HOST, spectrum->host_aliases, side);
    MEMORY_TAKE_IN(memory, IN_HOST, spectrum->host_shells, row_modes(side));
    MEMORY_TAKE_IN(memory, IN_HOST, spectrum->patches, ranks);
}

/* A mesh that outgrows the memory of the forces is folded, and taken in two passes. */
static PencilGrid grid_for(int side, int ranks, double bodies)
{
    PencilGrid grid = pencil_grid(side, ranks);
    double bytes = (double)side * side * row_modes(side) * sizeof(Mode);
    bool fits = bytes <= bodies * BOX_SCRATCH_BYTES + SORT_OWN_BYTES;
    grid.fold.halves = fits || side % 2 ? 1 : 2;
    return grid;
}

/* A part of the modes along z, but enough for every rank. */
static int modes_at_once(PencilGrid grid)
{
    const int parts = 24;
    int64_t modes = pencil_modes(grid);
    return (int)(grid.ranks == 1
                     ? modes
                     : size_min(modes, size_round_up(size_divide_up(modes, parts), grid.along_y)));
}

/* A rank may get the patches of a few others in one round. */
void power_count_memory(Memory *counter, const MeshLevels *levels, StoreShape shape)
{
    const double bounds = 1.25; /* of a run of columns, over its volume */
    const double senders = 3;
    PencilGrid grid = grid_for(levels->mesh, counter->ranks, (double)shape.slabs.elements);
    Memory stage = memory_counter(counter->ranks);
    double words = (double)pencil_words(grid, 0);
    double tile = pow(levels->grid.width * levels->points_per_cell + 2 * ASSIGN_REACH + 1, 3);
    double patch = fmin(tile, bounds * shape.cells * pow(levels->points_per_cell, 3));
    take_arrays(&stage, grid.side, grid.ranks, &(Spectrum){0});
    memory_reserve(&stage, patch, sizeof(MeshWord), &(Buffer){0});
    remap_count_memory(&stage, patch + fmin(senders * patch, words));
    fourier_count_memory(&stage, grid, modes_at_once(grid));
    if (words * sizeof(MeshWord) > shape.particles * BOX_SCRATCH_BYTES + SORT_OWN_BYTES) {
        memory_take(&stage, words, sizeof(MeshWord), &(void *){NULL});
    }
    memory_count_stage(counter, &stage);
}

static Status prepare(Spectrum *spectrum)
{
    const World *world = spectrum->runtime->world;
    int side = spectrum->levels->mesh;
    PencilGrid grid = grid_for(side, world->size, (double)spectrum->bodies);
    Buffer forces = spectrum->cells->domain->sorted->forces;
    int64_t bytes = BYTES_OF(MeshWord, pencil_words(grid, world->rank));
    TRY(fourier_create(&spectrum->memory, grid, bytes <= forces.bytes ? forces.data : NULL,
                       &spectrum->fourier));
    take_arrays(&spectrum->memory, side, world->size, spectrum);
    TRY(memory_check(&spectrum->memory));
    TRY(pencil_list_reals(grid, &spectrum->pencils));
    for (int index = 0; index < side; index++) {
        spectrum->host_aliases[index] = (float)fine_aliases(index, side);
    }
    return runtime_copy(spectrum->runtime, spectrum->aliases, spectrum->host_aliases,
                        BYTES_OF(float, side));
}

/* Each rank's patch for its tile of this number, which may be empty. Returns whether any has one.
 */
static bool list_patches(Spectrum *spectrum, int tile)
{
    const ColumnDomain *domain = spectrum->cells->domain;
    bool has_any = false;
    for (int rank = 0; rank < spectrum->runtime->world->size; rank++) {
        Range columns = columns_of_rank(domain->cuts, rank);
        Range tiles = tiles_of_columns(&domain->order.grid, columns);
        Brick points = {0};
        if (tile < tiles.count) {
            Brick cells = column_order_bounds(&domain->order, tiles.first + tile, columns);
            points = patch_points(spectrum->levels, cells, ASSIGN_REACH);
            has_any = true;
        }
        spectrum->patches[rank] = patch_piece(rank, points, 0);
    }
    return has_any;
}

static Status add_patches(Spectrum *spectrum, int tile)
{
    const HeldCells *cells = spectrum->cells;
    const World *world = spectrum->runtime->world;
    const MeshPiece *own = &spectrum->patches[world->rank];
    TRY(remap_plan(&spectrum->remap,
                   (RemapShape){spectrum->levels->mesh, 1, world->size, spectrum->patches,
                                world->size, spectrum->pencils, spectrum->fourier.grid.fold}));
    memory_reserve(&spectrum->memory, (double)brick_volume(&own->brick), sizeof(MeshWord),
                   &spectrum->patch);
    TRY(memory_check(&spectrum->memory));
    if (tile < cells->map.tiles) {
        MeshPatch patch = patch_of_tile(cells, spectrum->levels, tile, own, spectrum->patch.data);
        TRY_COMPUTE(spectrum->runtime->compute, "assign",
                    patch_assign(spectrum->runtime->compute, cells, 0, spectrum->heaviest, patch));
    }
    void *arrays[] = {spectrum->patch.data, fourier_reals(&spectrum->fourier)};
    return remap_run(&spectrum->remap, arrays, PENCILS, true, (Beside){0});
}

static Status bin_lines(void *context, const LineBatch *batch)
{
    const Spectrum *spectrum = context;
    ModesBin bin = {*batch, spectrum->aliases, spectrum->shells};
    return treepm_kernels(spectrum->runtime->device).modes_bin(spectrum->runtime->compute, &bin);
}

static Status bin_modes(Spectrum *spectrum)
{
    Runtime *runtime = spectrum->runtime;
    Fourier *fourier = &spectrum->fourier;
    Fold fold = fourier->grid.fold;
    MeshContrast contrast = {.count = pencil_words(fourier->grid, runtime->world->rank),
                             .points = pow(fourier->grid.side, 3) / fold.halves,
                             .offset = fold.parity == 0 ? 1 : 0,
                             .heaviest = spectrum->heaviest,
                             .words = fourier_reals(fourier)};
    TRY(stream_zero(runtime->compute, contrast.words, BYTES_OF(MeshWord, contrast.count)));
    for (int tile = 0; list_patches(spectrum, tile); tile++) {
        TRY(add_patches(spectrum, tile));
    }
    TRY_COMPUTE(runtime->compute, "transforms",
                treepm_kernels(runtime->device).mesh_contrast(runtime->compute, &contrast));
    TRY(fourier_forward_along_z(fourier));
    int all = pencil_modes(fourier->grid);
    int each = modes_at_once(fourier->grid);
    for (int first = 0; first < all; first += each) {
        TRY(fourier_select(fourier, (Range){first, size_min(each, all - first)}));
        TRY(fourier_forward(fourier, (Beside){0}));
        TRY(fourier_filter(fourier, FILTER_READS, bin_lines, spectrum));
    }
    return OK;
}

static Status measure(Spectrum *spectrum, PowerTable *power)
{
    Runtime *runtime = spectrum->runtime;
    int side = spectrum->levels->mesh;
    int64_t bytes = BYTES_OF(Shell, row_modes(side));
    power->count = side / 2;
    TRY(world_agree(runtime->world,
                    status_first(ALLOCATE(power->rows, power->count), prepare(spectrum))));
    Fold *fold = &spectrum->fourier.grid.fold;
    /* This reads the cells' trees, which the mesh then overwrites. */
    TRY(patch_find_heaviest(spectrum->cells, fold->halves, spectrum->heaviest));
    for (; fold->parity < fold->halves; fold->parity++) {
        TRY(bin_modes(spectrum));
    }
    TRY(runtime_synchronize(runtime)); /* the copy would block, where the watchdog cannot end it */
    TRY(runtime_copy(runtime, spectrum->host_shells, spectrum->shells, bytes));
    TRY(world_reduce(runtime->world, (int64_t *)spectrum->host_shells, (int)(bytes / 8),
                     REDUCE_SUM));

    double box = spectrum->levels->grid.box;
    for (int n = 1; n <= power->count; n++) {
        const Shell *shell = &spectrum->host_shells[n];
        double modes = (double)shell->modes;
        power->rows[n - 1] = (PowerRow){
            2 * M_PI / box * (n + (double)shell->excess / SHELL_RESOLUTION / modes),
            exact_sum_value(&shell->power) / modes * pow(box / side / side, 3), shell->modes};
    }
    return OK;
}

Status power_measure(const HeldCells *cells, const MeshLevels *levels, int64_t bodies,
                     PowerTable *power)
{
    Runtime *runtime = cells->domain->sorted->runtime;
    Spectrum spectrum = {.cells = cells,
                         .levels = levels,
                         .bodies = bodies,
                         .runtime = runtime,
                         .memory.runtime = runtime,
                         .remap = {.memory = &spectrum.memory, .name = "patches"}};
    *power = (PowerTable){0};
    Status status = runtime_drain(runtime, measure(&spectrum, power));
    remap_destroy(&spectrum.remap);
    fourier_destroy(&spectrum.fourier);
    memory_release(&spectrum.memory);
    free(spectrum.pencils);
    return status;
}
