#include "sparse/krylov/iteration_cost.h"

#include "sparse/device_rows.h"
#include "sparse/grid/grid_neighbours.h"

#include <stdlib.h>

/* Bytes of memory traffic. Each product is charged the passes of Jacobi CG over the vectors. A
 * second pass over a tile reads its rows' ends, and two vectors, and writes one. Packing reads an
 * index and an element, and writes that. */
enum { NONZERO_WORK = 12, PRODUCT_ROW_WORK = 18, ROW_WORK = 98 };
enum { SECOND_PASS_ROW_WORK = 26, PACKING_WORK = 20 };

typedef struct {
    int64_t ghosts[2]; /* by Direction */
    int64_t peers[2];
} HaloSize;

typedef struct {
    const CsrMatrix *whole;
    const RowGenerator *generator;
    Slabs slabs;
    HaloSize *halos;
} Count;

static double work_of(Slabs slabs, int rank)
{
    return NONZERO_WORK * (double)slabs_work(slabs, rank).count +
           ROW_WORK * (double)slabs_elements(slabs, rank).count;
}

static void add_message(const Count *count, int owner, int rank, int64_t ghosts)
{
    count->halos[rank].ghosts[RECEIVE] += ghosts;
    count->halos[rank].peers[RECEIVE]++;
    count->halos[owner].ghosts[SEND] += ghosts;
    count->halos[owner].peers[SEND]++;
}

/* It borrows the rows, whose starts count from the whole matrix's first entry. */
static CsrMatrix slab_of(const Count *count, int rank)
{
    CsrMatrix slab = csr_on_ranks(count->whole, count->slabs.ranks);
    csr_select_slab(&slab, rank);
    slab.starts += slab.rows.first;
    return slab;
}

static Status count_stored_halo(const Count *count, int rank)
{
    CsrMatrix slab = slab_of(count, rank);
    GhostColumns ghosts;
    Status status = ghost_columns_find(&slab, &ghosts);
    for (Range some = {0}; !status && range_end(some) < ghosts.count;) {
        int owner = ghost_columns_of_owner(&ghosts, count->slabs, range_end(some), &some);
        add_message(count, owner, rank, some.count);
    }
    ghost_columns_free(&ghosts);
    return status;
}

static void count_grid_halo(const Count *count, int rank)
{
    Range own = slabs_elements(count->slabs, rank);
    GridNeighbours neighbours;
    grid_neighbours_of_run(&count->generator->grid, own, &neighbours);
    for (int64_t row = 0;;) {
        row = grid_neighbours_first(&neighbours, (Range){row, count->slabs.elements - row});
        if (row < 0) {
            return;
        }
        int owner = csr_owner_of(count->slabs, row);
        Range theirs = slabs_elements(count->slabs, owner);
        if (owner != rank) {
            add_message(count, owner, rank, grid_neighbours_count(&neighbours, theirs));
        }
        row = range_end(theirs);
    }
}

/* A row of another generator may have entries in any column. */
static void count_full_halos(const Count *count)
{
    int busy = 0;
    for (int rank = 0; rank < count->slabs.ranks; rank++) {
        busy += slabs_elements(count->slabs, rank).count > 0;
    }
    for (int rank = 0; rank < count->slabs.ranks; rank++) {
        int64_t rows = slabs_elements(count->slabs, rank).count;
        if (rows > 0) {
            count->halos[rank].ghosts[SEND] = rows * (busy - 1);
            count->halos[rank].ghosts[RECEIVE] = count->slabs.elements - rows;
            count->halos[rank].peers[SEND] = count->halos[rank].peers[RECEIVE] = busy - 1;
        }
    }
}

static Status count_halos(const Count *count)
{
    if (count->generator && !generator_is_poisson(count->generator)) {
        count_full_halos(count);
        return OK;
    }
    for (int rank = 0; rank < count->slabs.ranks; rank++) {
        if (count->generator) {
            count_grid_halo(count, rank);
        } else {
            TRY(count_stored_halo(count, rank));
        }
    }
    return OK;
}

static SlabBoundary grid_boundary(const GridOrder *grid, Tiles tiles, Range own)
{
    SlabBoundary boundary = {.tiles = tiles};
    GridNeighbours neighbours;
    grid_neighbours_of_rest(grid, own, &neighbours);
    for (int64_t row = own.first;;) {
        row = grid_neighbours_first(&neighbours, (Range){row, range_end(own) - row});
        if (row < 0) {
            return boundary;
        }
        int64_t tile = (row - own.first) / tiles.tile_rows;
        Range rows = {own.first + tile * tiles.tile_rows, tiles_height(tiles, tile)};
        slab_boundary_add_tile(&boundary, tile, grid_neighbours_count(&neighbours, rows));
        row = range_end(rows);
    }
}

static SlabBoundary boundary_of(const Count *count, int rank)
{
    Range own = slabs_elements(count->slabs, rank);
    Tiles tiles = {own.count, csr_tile_rows(count->slabs)};
    if (!count->generator) {
        CsrMatrix slab = slab_of(count, rank);
        return slab_boundary_find(&slab);
    }
    return generator_is_poisson(count->generator)
               ? grid_boundary(&count->generator->grid, tiles, own)
               : (SlabBoundary){tiles, own.count, own.count, 0};
}

/* What overlaps the transfers of a rank, and what its halo adds to the kernels. */
static void add_overlap(const Count *count, int rank, int products, StepCost *cost)
{
    SlabBoundary boundary = boundary_of(count, rank);
    bool splits = slab_boundary_splits_tiles(boundary);
    double rows = (double)boundary.tiles.rows;
    double product =
        NONZERO_WORK * (double)slabs_work(count->slabs, rank).count + PRODUCT_ROW_WORK * rows;
    cost->covering_share = 1 - (double)(splits ? boundary.rows : boundary.tile_rows) / rows;
    cost->covering_work = products * cost->covering_share * product;
    cost->halo_work = products * (PACKING_WORK * (double)count->halos[rank].ghosts[SEND] +
                                  SECOND_PASS_ROW_WORK * (double)(splits * boundary.mixed_rows));
}

static void add_traffic(const Count *count, int products, StepCost *cost)
{
    int busiest = 0;
    for (int rank = 0; rank < count->slabs.ranks; rank++) {
        const HaloSize *halo = &count->halos[rank];
        double ghosts = (double)size_max(halo->ghosts[SEND], halo->ghosts[RECEIVE]);
        double peers = (double)size_max(halo->peers[SEND], halo->peers[RECEIVE]);
        busiest = products * ghosts * sizeof(double) > cost->bytes ? rank : busiest;
        cost->bytes = fmax(cost->bytes, products * ghosts * sizeof(double));
        cost->messages = fmax(cost->messages, products * peers);
    }
    if (cost->messages > 0) {
        cost->exchanges = products;
        add_overlap(count, busiest, products, cost);
    }
}

StepCost iteration_work(const CsrMatrix *csr, const KrylovMethod *method, int ranks)
{
    Slabs slabs = csr_on_ranks(csr, ranks).row_layout;
    StepCost cost = {.mean_work =
                         method->products * work_of(csr_on_ranks(csr, 1).row_layout, 0) / ranks};
    for (int rank = 0; rank < ranks; rank++) {
        cost.work = fmax(cost.work, method->products * work_of(slabs, rank));
    }
    return cost;
}

Status iteration_cost(const CsrMatrix *csr, const RowGenerator *generator,
                      const KrylovMethod *method, int ranks, StepCost *cost)
{
    *cost = iteration_work(csr, method, ranks);
    if (ranks == 1) {
        return OK;
    }
    Count count = {csr, generator, .slabs = csr_on_ranks(csr, ranks).row_layout};
    TRY(ALLOCATE(count.halos, ranks));
    Status status = count_halos(&count);
    if (!status) {
        add_traffic(&count, method->products, cost);
    }
    cost->collectives = method->reductions;
    cost->collective_bytes = (double)method->dots * sizeof(ExactSum);
    free(count.halos);
    return status;
}
