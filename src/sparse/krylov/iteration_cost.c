#include "sparse/krylov/iteration_cost.h"

#include <stdlib.h>

/* Work is measured in bytes of memory traffic. Each product is charged CG's passes over the
 * vectors. */
enum { NONZERO_WORK = 12, PRODUCT_ROW_WORK = 16, ROW_WORK = 80 };

typedef struct {
    int64_t ghosts[2]; /* by Direction */
    int64_t peers[2];
} HaloSize;

static double work_of(Slabs slabs, int rank)
{
    return NONZERO_WORK * (double)slabs_work(slabs, rank).count +
           ROW_WORK * (double)slabs_elements(slabs, rank).count;
}

static double interior_work(const CsrMatrix *csr)
{
    double work = 0;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        Range row = csr_row(csr, i);
        bool is_interior = row_kind_of(csr, row) == INTERIOR;
        work += is_interior ? PRODUCT_ROW_WORK + NONZERO_WORK * (double)row.count : 0;
    }
    return work;
}

static Status add_halo(const CsrMatrix *slab, int rank, HaloSize *halos)
{
    GhostColumns ghosts;
    int64_t *counts = NULL;
    Status status = ghost_columns_find(slab, &ghosts);
    status = status ? status : ALLOCATE(counts, slab->column_layout.ranks);
    if (!status) {
        ghost_columns_by_owner(&ghosts, slab->column_layout, counts, NULL);
    }
    for (int owner = 0; !status && owner < slab->column_layout.ranks; owner++) {
        halos[rank].ghosts[RECEIVE] += counts[owner];
        halos[rank].peers[RECEIVE] += counts[owner] > 0;
        halos[owner].ghosts[SEND] += counts[owner];
        halos[owner].peers[SEND] += counts[owner] > 0;
    }
    ghost_columns_free(&ghosts);
    free(counts);
    return status;
}

static int busiest_rank(Slabs slabs)
{
    int busiest = 0;
    for (int rank = 1; rank < slabs.ranks; rank++) {
        busiest = work_of(slabs, rank) > work_of(slabs, busiest) ? rank : busiest;
    }
    return busiest;
}

static Status count_all_slabs(const CsrMatrix *whole, int ranks, HaloSize *halos, StepCost *cost)
{
    int busiest = busiest_rank(csr_on_ranks(whole, ranks).row_layout);
    for (int rank = 0; rank < ranks; rank++) {
        CsrMatrix slab = csr_on_ranks(whole, ranks);
        csr_select_slab(&slab, rank);
        slab.starts += slab.rows.first;
        slab.entries = (Range){slab.starts[0], slab.starts[slab.rows.count] - slab.starts[0]};
        cost->covering_work = rank == busiest ? interior_work(&slab) : cost->covering_work;
        slab.columns += slab.entries.first;
        TRY(add_halo(&slab, rank, halos));
    }
    return OK;
}

/* A generated matrix is regular, and may be far too large to make. So the slab that has its middle
 * row stands for all. */
static Status count_middle_slab(CsrMatrix slab, const RowGenerator *generator, HaloSize *halos,
                                StepCost *cost)
{
    int rank = 0;
    while (!range_holds(slabs_elements(slab.row_layout, rank), slab.row_layout.elements / 2)) {
        rank++;
    }
    Status status = csr_generate_slab(generator, rank, &slab);
    if (!status) {
        cost->covering_work = interior_work(&slab);
        status = add_halo(&slab, rank, halos);
    }
    csr_drop_rows(&slab);
    return status;
}

Status iteration_cost(const CsrMatrix *csr, const RowGenerator *generator,
                      const KrylovMethod *method, int ranks, StepCost *cost)
{
    Slabs slabs = csr->row_layout;
    slabs.ranks = 1;
    double all = work_of(slabs, 0);
    slabs.ranks = ranks;
    *cost = (StepCost){.work = method->products * work_of(slabs, busiest_rank(slabs)),
                       .mean_work = method->products * all / ranks};
    if (ranks == 1) {
        return OK;
    }

    HaloSize *halos;
    TRY(ALLOCATE(halos, ranks));
    Status status = generator ? count_middle_slab(csr_on_ranks(csr, ranks), generator, halos, cost)
                              : count_all_slabs(csr, ranks, halos, cost);
    for (const HaloSize *one = halos; one < halos + ranks; one++) {
        double ghosts = (double)size_max(one->ghosts[SEND], one->ghosts[RECEIVE]);
        double peers = (double)size_max(one->peers[SEND], one->peers[RECEIVE]);
        cost->bytes = fmax(cost->bytes, method->products * ghosts * sizeof(double));
        cost->messages = fmax(cost->messages, method->products * peers);
    }
    cost->covering_work *= method->products;
    cost->exchanges = cost->messages > 0 ? method->products : 0;
    cost->collectives = method->reductions;
    free(halos);
    return status;
}
