#include "sparse/symmetry.h"

#include <stdlib.h>

static const double DOUBLE_ROUNDING = 1e-13;
static const double SINGLE_ROUNDING = 5e-7;

typedef struct {
    const SparseSlab *slab;
    const HostHalo *halo;
    double *slack;    /* of each row, ghosts included */
    ItemsByRank sent; /* entries whose mirror image another rank has */
} Check;

static double slack_between(const Check *check, int64_t i, int64_t column)
{
    return fmin(check->slack[i], check->slack[host_halo_index(check->halo, column)]);
}

static bool needs_mirror(const Check *check, int64_t i, int64_t e)
{
    return fabs(check->slab->values[e]) > slack_between(check, i, check->slab->columns[e]);
}

/* Of an entry that needs one, and whose column is one of this rank's rows. */
static bool has_mirror(const Check *check, MatrixEntry entry)
{
    int64_t i = entry.column - check->slab->rows.first;
    double mirror = traits_entry(check->slab, i, entry.row);
    return mirror != 0 && fabs(mirror - entry.value) <= slack_between(check, i, entry.row);
}

static MatrixEntry entry_at(const SparseSlab *slab, int64_t i, int64_t e)
{
    return (MatrixEntry){(int32_t)(slab->rows.first + i), (int32_t)slab->columns[e],
                         slab->values[e]};
}

static bool own_block_is_symmetric(const Check *check)
{
    const SparseSlab *slab = check->slab;
    bool holds = true;
#pragma omp parallel for num_threads(sparse_slab_threads(slab)) reduction(& : holds)
    for (int64_t i = 0; i < slab->rows.count; i++) {
        for (int64_t e = slab->starts[i]; holds && e < slab->starts[i + 1]; e++) {
            holds = !range_holds(slab->rows, slab->columns[e]) || !needs_mirror(check, i, e) ||
                    has_mirror(check, entry_at(slab, i, e));
        }
    }
    return holds;
}

/* Counts the entries for each owner of their columns. With items, it also stores each at its
 * owner's count. */
static void sort_by_owner(const Check *check, const int32_t *owners, int64_t *counts,
                          MatrixEntry *items)
{
    const SparseSlab *slab = check->slab;
    for (int64_t i = 0; i < slab->rows.count; i++) {
        for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
            if (!range_holds(slab->rows, slab->columns[e]) && needs_mirror(check, i, e)) {
                int64_t at =
                    counts[owners[ghosts_number(&check->halo->ghosts, slab->columns[e])]]++;
                if (items) {
                    items[at] = entry_at(slab, i, e);
                }
            }
        }
    }
}

static Status pack_entries(Check *check, int32_t **owners, int64_t **next)
{
    const HostHalo *halo = check->halo;
    ItemsByRank *sent = &check->sent;
    int ranks = halo->world->size;
    TRY(ALLOCATE(*owners, halo->ghosts.count));
    TRY(ALLOCATE(*next, ranks));
    TRY(ALLOCATE(sent->counts, ranks));
    for (int64_t rank = 0, ghost = 0; rank < ranks; rank++) {
        for (int64_t k = 0; k < halo->ghost_counts[rank]; k++) {
            (*owners)[ghost++] = (int32_t)rank;
        }
    }
    sort_by_owner(check, *owners, sent->counts, NULL);
    for (int rank = 0; rank < ranks; sent->total += sent->counts[rank++]) {
        (*next)[rank] = sent->total;
    }
    TRY(host_allocate(sent->total, sizeof(MatrixEntry), &sent->items));
    sort_by_owner(check, *owners, *next, sent->items);
    return OK;
}

static Status check_across_ranks(Check *check, int64_t *holds)
{
    World *world = check->halo->world;
    int32_t *owners = NULL;
    int64_t *next = NULL;
    Status status = world_agree(world, pack_entries(check, &owners, &next));
    free(owners);
    free(next);
    TRY(status);
    TRY(all_to_all_items(world, sizeof(MatrixEntry), &check->sent));
    for (int64_t k = 0; *holds && k < check->sent.total; k++) {
        *holds = has_mirror(check, ((const MatrixEntry *)check->sent.items)[k]);
    }
    return world_reduce(world, holds, 1, REDUCE_MIN);
}

/* Most matrices that are not symmetric show it before any entry travels. */
static Status compare(Check *check, double rounding, int64_t *holds)
{
    TRY(host_halo_allocate(check->halo, &check->slack));
    for (int64_t i = 0; i < check->slab->rows.count; i++) {
        check->slack[i] = rounding * traits_row_size(check->slab, i);
    }
    TRY(host_halo_fill_ghosts(check->halo, check->slack));
    *holds = own_block_is_symmetric(check);
    TRY(world_reduce(check->halo->world, holds, 1, REDUCE_MIN));
    return *holds ? check_across_ranks(check, holds) : OK;
}

Status symmetry_check(const SparseSlab *slab, const Traits *traits, const HostHalo *halo,
                      bool *is_symmetric)
{
    Check check = {slab, .halo = halo};
    int64_t holds = false;
    Status status = compare(&check, traits->is_single ? SINGLE_ROUNDING : DOUBLE_ROUNDING, &holds);
    free(check.slack);
    items_by_rank_free(&check.sent);
    *is_symmetric = holds;
    return status;
}
