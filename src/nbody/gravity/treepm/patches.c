#include "nbody/gravity/treepm/patches.h"

#include "kernels/treepm/table.h"

Brick patch_points(const MeshLevels *levels, Brick cells, int reach)
{
    Brick points;
    for (int axis = 0; axis < 3; axis++) {
        int end = cells.first[axis] + cells.count[axis];
        int first = mesh_nearest(mesh_coordinate(levels->points_per_cell, cells.first[axis]));
        int last = mesh_nearest(mesh_coordinate(levels->points_per_cell, end));
        points.first[axis] = first - reach;
        points.count[axis] = last + 1 - first + 2 * reach;
    }
    return points;
}

MeshPiece patch_piece(int rank, Brick brick, int64_t first)
{
    int64_t row = brick.count[2];
    return (MeshPiece){rank, brick, {first, {brick.count[1] * row, row}}};
}

MeshPatch patch_of_tile(const HeldCells *cells, const MeshLevels *levels, int tile,
                        const MeshPiece *piece, void *words)
{
    Brick whole = column_order_tile(&cells->domain->order, held_tile_place(cells, tile));
    return (MeshPatch){.tile = tile,
                       .corner = {whole.first[0], whole.first[1], whole.first[2]},
                       .points_per_cell = levels->points_per_cell,
                       .brick = piece->brick,
                       .pitch = {(int)piece->place.pitch[0], (int)piece->place.pitch[1]},
                       .words = (MeshWord *)words + piece->place.first};
}

Status patch_find_heaviest(const HeldCells *cells, int sums, int64_t *heaviest)
{
    Runtime *runtime = cells->domain->sorted->runtime;
    Stream *compute = runtime->compute;
    TRY(stream_zero(compute, heaviest, sizeof *heaviest));
    TRY_COMPUTE(compute, "assign",
                treepm_kernels(runtime->device)
                    .heaviest_find(compute, &(HeaviestFind){cells->map, 0, sums, heaviest}));
    return comm_reduce(runtime->comm, compute, heaviest, 1, REDUCE_MAX);
}

Status patch_assign(Stream *stream, const HeldCells *cells, int margin, const int64_t *heaviest,
                    MeshPatch patch)
{
    MeshAssign job = {cells->map, margin, held_tile_columns(cells, patch.tile), heaviest, patch};
    TRY(stream_zero(stream, patch.words, BYTES_OF(MeshWord, patch_words(&patch))));
    return treepm_kernels(stream->device).mesh_assign(stream, &job);
}

/* The potential has a mean of zero, and leaves out a particle's own, though not its images'. */
Status patch_gather(Stream *stream, const HeldCells *cells, const ForceSplit *split,
                    MeshPatch patch)
{
    const SortedParticles *sorted = cells->domain->sorted;
    MeshGather job = {.cells = cells->map,
                      .columns = held_tile_columns(cells, patch.tile),
                      .patch = patch,
                      .background = (float)split->background,
                      .self = (float)split->self,
                      .forces = sorted->forces.data};
    return treepm_kernels(stream->device).mesh_gather(stream, &job);
}
