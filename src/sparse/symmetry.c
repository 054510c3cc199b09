#include "sparse/symmetry.h"

#include "runtime/items_by_rank.h"

#include <stdlib.h>

static const double DOUBLE_ROUNDING = 1e-13;
static const double SINGLE_ROUNDING = 5e-7;

typedef struct {
    const CsrMatrix *csr;
    const HostHalo *halo;
    double *tolerances; /* for each row, and each ghost */
    ItemsByRank sent;   /* entries a_ij whose mirror image a_ji another rank has */
} Check;

static double tolerance_between(const Check *check, int64_t i, int64_t column)
{
    return fmin(check->tolerances[i], check->tolerances[host_halo_index(check->halo, column)]);
}

static bool needs_mirror(const Check *check, int64_t i, int64_t e)
{
    return fabs(check->csr->values[e]) > tolerance_between(check, i, check->csr->columns[e]);
}

/* For an entry above the tolerance, whose column is one of this rank's rows. */
static bool has_mirror(const Check *check, MatrixEntry entry)
{
    int64_t i = entry.column - check->csr->rows.first;
    double mirror = csr_entry(check->csr, i, entry.row);
    return mirror != 0 && fabs(mirror - entry.value) <= tolerance_between(check, i, entry.row);
}

static MatrixEntry entry_at(const CsrMatrix *csr, int64_t i, int64_t e)
{
    return (MatrixEntry){csr->rows.first + i, csr->columns[e], csr->values[e]};
}

static bool own_block_is_symmetric(const Check *check)
{
    const CsrMatrix *csr = check->csr;
    bool holds = true;
#pragma omp parallel for num_threads(csr_threads(csr)) reduction(& : holds)
    for (int64_t i = 0; i < csr->rows.count; i++) {
        for (int64_t e = csr->starts[i]; holds && e < csr->starts[i + 1]; e++) {
            holds = !range_holds(csr->rows, csr->columns[e]) || !needs_mirror(check, i, e) ||
                    has_mirror(check, entry_at(csr, i, e));
        }
    }
    return holds;
}

/* One pass of a counting sort by the owner of the column. Without `items` it counts; with them,
 * `counts` are the places to store at. */
static void sort_by_owner(const Check *check, const int32_t *owners, int64_t *counts,
                          MatrixEntry *items)
{
    const CsrMatrix *csr = check->csr;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            if (!range_holds(csr->rows, csr->columns[e]) && needs_mirror(check, i, e)) {
                int64_t at =
                    counts[owners[ghost_columns_number(&check->halo->ghosts, csr->columns[e])]]++;
                if (items) {
                    items[at] = entry_at(csr, i, e);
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
    const PeerList *peers = &halo->to_owners.sends;
    for (const Peer *peer = peers->peers; peer < peers->peers + peers->count; peer++) {
        for (int64_t ghost = peer->items.first; ghost < range_end(peer->items); ghost++) {
            (*owners)[ghost] = peer->rank;
        }
    }
    sort_by_owner(check, *owners, *next, NULL);
    int64_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        total += (*next)[rank];
    }
    TRY(items_by_rank_create(ranks, total, sizeof(MatrixEntry), sent));
    for (int rank = 0; rank < ranks; rank++) {
        sent->counts[rank] = (*next)[rank];
        (*next)[rank] = rank > 0 ? (*next)[rank - 1] + sent->counts[rank - 1] : 0;
    }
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
    TRY(items_by_rank_swap(world, sizeof(MatrixEntry), &check->sent));
    for (int64_t k = 0; *holds && k < check->sent.total; k++) {
        *holds = has_mirror(check, ((const MatrixEntry *)check->sent.items)[k]);
    }
    return world_reduce(world, holds, 1, REDUCE_MIN);
}

/* The diagonal blocks come first: they show most asymmetry without sending any entry. */
static Status compare(Check *check, double rounding, int64_t *holds)
{
    TRY(host_halo_allocate(check->halo, &check->tolerances));
    for (int64_t i = 0; i < check->csr->rows.count; i++) {
        check->tolerances[i] = rounding * csr_row_size(check->csr, i);
    }
    TRY(host_halo_fill_ghosts(check->halo, check->tolerances));
    *holds = own_block_is_symmetric(check);
    TRY(world_reduce(check->halo->world, holds, 1, REDUCE_MIN));
    return *holds ? check_across_ranks(check, holds) : OK;
}

Status symmetry_check(const CsrMatrix *csr, const MatrixProperties *properties,
                      const HostHalo *halo, bool *is_symmetric)
{
    Check check = {csr, .halo = halo};
    int64_t holds = false;
    Status status =
        compare(&check, properties->is_single ? SINGLE_ROUNDING : DOUBLE_ROUNDING, &holds);
    free(check.tolerances);
    items_by_rank_free(&check.sent);
    *is_symmetric = holds;
    return status;
}
