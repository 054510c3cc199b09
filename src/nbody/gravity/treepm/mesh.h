/* The long-range force. All ranks transform one global mesh together: the fine one if there is one
 * level, and else the coarse one. Each rank fills patches of it round its own columns, which are
 * added into the transform's pencils; the potential comes back to the same patches.
 *
 * Fine masses are added as integers. A coarse point's density is in one patch and zero in all
 * others, so the same addition moves it unchanged. */
#pragma once

#include "nbody/gravity/treepm/coarse.h"
#include "nbody/gravity/treepm/fourier.h"
#include "nbody/gravity/treepm/tiles.h"

typedef struct {
    const HeldCells *cells;
    const ForceSplit *split;
    Tiles tiles; /* these two are for two levels */
    CoarseLevel coarse;
    int64_t *heaviest; /* for one */

    MeshPiece first_patch; /* the rank's others follow it in their array, and have its size */
    Buffer patches;
    Remap remap;
    Fourier fourier;
    Wave *waves;
    float *source;
} Mesh;

/* On the device of a rank that has this many columns, in this many tiles. */
void mesh_count_memory(Memory *memory, Arena *arena, const MeshLevels *levels, double columns,
                       double tiles);

/* How many follow each other in an evaluation. */
int mesh_exchanges(const MeshLevels *levels, int ranks);

/* Adds each rank's traffic in those. */
Status mesh_add_traffic(const MeshLevels *levels, const ColumnOrder *order, const int32_t *cuts,
                        int ranks, RankTraffic *traffic);

/* Call mesh_destroy afterwards, also if this fails, once the streams are idle. */
Status mesh_create(const HeldCells *cells, const ForceSplit *split, Mesh *mesh);
void mesh_destroy(Mesh *mesh);

Status mesh_follow_cuts(Mesh *mesh);

/* These two only queue their work. The first is collective, and adds any fine level's forces. The
 * second adds the global mesh's. */
Status mesh_solve(Mesh *mesh, Beside beside);
Status mesh_gather(Mesh *mesh);
