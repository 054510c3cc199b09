/* The parts of the fine mesh that a rank's own columns touch, and the masses that they put there.
 */
#pragma once

#include "kernels/treepm/mesh.h"
#include "nbody/gravity/treepm/held_cells.h"
#include "nbody/gravity/treepm/remap.h"
#include "nbody/gravity/treepm/split.h"

/* The points within `reach` of the nearest to any place in these cells. */
Brick patch_points(const MeshLevels *levels, Brick cells, int reach);

/* Of one that lies dense in its array, from `first` on. */
MeshPiece patch_piece(int rank, Brick brick, int64_t first);

/* For the kernels: a piece round one of the rank's tiles. */
MeshPatch patch_of_tile(const HeldCells *cells, const MeshLevels *levels, int tile,
                        const MeshPiece *piece, void *words);

/* The rest only queue their work. */

/* Collective. Finds the heaviest cell of all ranks, as a HeaviestFind does. */
Status patch_find_heaviest(const HeldCells *cells, int sums, int64_t *heaviest);

/* Sets the masses. With a margin, they are those of the whole tile and of that. */
Status patch_assign(Stream *stream, const HeldCells *cells, int margin, const int64_t *heaviest,
                    MeshPatch patch);

/* Adds the potential's force to the own columns of the patch's tile. */
Status patch_gather(Stream *stream, const HeldCells *cells, const ForceSplit *split,
                    MeshPatch patch);
