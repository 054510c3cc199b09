#include "nbody/gravity/treepm/plane_halo.h"

enum { PIECES = 2 }; /* of a run of planes that may wrap round */

static void touched_planes(HaloShape shape, int rank, Range pieces[PIECES])
{
    int64_t side = shape.mesh.elements;
    const int64_t *cuts = shape.cuts + rank;
    int64_t first = cuts[0] * side / shape.cells - shape.reach;
    int64_t last = size_divide_up(cuts[1] * side, shape.cells) + shape.reach;
    int64_t count = cuts[1] > cuts[0] ? size_min(last + 1 - first, side) : 0;
    first = (first + side) % side;
    pieces[0] = (Range){first, size_min(count, side - first)};
    pieces[1] = (Range){0, count - pieces[0].count};
}

static void add_runs(HaloShape shape, int rank, bool is_lent, int64_t *slot, PlaneHalo *halo)
{
    for (int peer = 0; peer < shape.mesh.ranks; peer++) {
        Range pieces[PIECES];
        touched_planes(shape, is_lent ? peer : rank, pieces);
        for (int piece = 0; peer != rank && piece < PIECES; piece++) {
            Range planes =
                range_overlap(pieces[piece], slabs_elements(shape.mesh, is_lent ? rank : peer));
            if (planes.count > 0) {
                halo->runs[halo->count++] = (HaloPlanes){peer, is_lent, planes, *slot};
                *slot += planes.count;
            }
        }
    }
}

Status plane_halo_make(HaloShape shape, int rank, PlaneHalo *halo)
{
    *halo = (PlaneHalo){0};
    TRY(ALLOCATE(halo->runs, 2 * PIECES * (int64_t)shape.mesh.ranks));
    int64_t slot = slabs_elements(shape.mesh, rank).count;
    add_runs(shape, rank, false, &slot, halo);
    halo->held = slot;
    add_runs(shape, rank, true, &slot, halo);
    halo->lent = slot - halo->held;
    return OK;
}
