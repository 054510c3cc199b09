#include "sparse/halo.h"

#include "kernels/sparse/table.h"

#include <stdlib.h>

Status ghosts_find(const SparseSlab *slab, Ghosts *ghosts)
{
    int64_t low = slab->slabs.elements;
    int64_t end = 0;
#pragma omp parallel for num_threads(sparse_slab_threads(slab)) reduction(min                      \
                                                                          : low) reduction(max     \
                                                                                           : end)
    for (int64_t e = 0; e < slab->entries.count; e++) {
        low = size_min(low, slab->columns[e]);
        end = size_max(end, slab->columns[e] + 1);
    }
    *ghosts = (Ghosts){.span = {low, size_max(0, end - low)}};
    int64_t words = size_divide_up(ghosts->span.count, 64);
    TRY(ALLOCATE(ghosts->bits, words));
    TRY(ALLOCATE(ghosts->before, words));
#pragma omp parallel for num_threads(sparse_slab_threads(slab))
    for (int64_t e = 0; e < slab->entries.count; e++) {
        if (!range_holds(slab->rows, slab->columns[e])) {
            uint64_t at = (uint64_t)(slab->columns[e] - low);
#pragma omp atomic
            ghosts->bits[at / 64] |= (uint64_t)1 << at % 64;
        }
    }
    for (int64_t word = 0; word < words; word++) {
        ghosts->before[word] = (int32_t)ghosts->count;
        ghosts->count += __builtin_popcountll(ghosts->bits[word]);
    }
    return OK;
}

void ghosts_free(Ghosts *ghosts)
{
    free(ghosts->bits);
    free(ghosts->before);
}

Status ghosts_list(const Ghosts *ghosts, Slabs slabs, ItemsByRank *requests)
{
    TRY(ALLOCATE(requests->counts, slabs.ranks));
    TRY(host_allocate(ghosts->count, sizeof(int32_t), &requests->items));
    int owner = 0;
    Range rows = slabs_elements(slabs, owner);
    for (int64_t word = 0; word * 64 < ghosts->span.count; word++) {
        for (uint64_t bits = ghosts->bits[word]; bits; bits &= bits - 1) {
            int64_t column = ghosts->span.first + word * 64 + __builtin_ctzll(bits);
            while (column >= range_end(rows)) {
                rows = slabs_elements(slabs, ++owner);
            }
            ((int32_t *)requests->items)[requests->total++] = (int32_t)(column - rows.first);
            requests->counts[owner]++;
        }
    }
    return OK;
}

static void list_transfers(Direction direction, const ItemsByRank *parcels, int ranks, double *data,
                           Transfer *transfers)
{
    for (int rank = 0; rank < ranks; data += parcels->counts[rank++]) {
        transfers[rank] = (Transfer){direction, rank, data, BYTES_OF(*data, parcels->counts[rank])};
    }
}

static Status plan_sends(Halo *halo, const ItemsByRank *requests, Transfer *transfers)
{
    Runtime *runtime = halo->runtime;
    SparseGather *gather = &halo->gather;
    int ranks = runtime->world->size;
    gather->count = requests->total;
    TRY(runtime_upload(runtime, requests->items, BYTES_OF(int32_t, gather->count),
                       &gather->indices));
    TRY(device_allocate(runtime->device, BYTES_OF(double, gather->count), &gather->packed));
    list_transfers(SEND, requests, ranks, gather->packed, transfers + ranks);
    return exchange_create(runtime->comm, "halo", transfers, 2 * ranks, &halo->exchange);
}

Status halo_create(Runtime *runtime, const SparseSlab *slab, const Ghosts *ghosts, double *arrivals,
                   Halo *halo)
{
    World *world = runtime->world;
    *halo = (Halo){.runtime = runtime, .gather.rows = slab->rows.count};
    ItemsByRank requests = {0};
    Transfer *transfers = NULL;
    Status status = ALLOCATE(transfers, 2 * world->size);
    status = world_agree(world, status ? status : ghosts_list(ghosts, slab->slabs, &requests));
    if (!status) {
        list_transfers(RECEIVE, &requests, world->size, arrivals, transfers);
        status = all_to_all_items(world, sizeof(int32_t), &requests);
    }
    status = status ? status : world_agree(world, plan_sends(halo, &requests, transfers));
    items_by_rank_free(&requests);
    free(transfers);
    return status;
}

void halo_destroy(Halo *halo)
{
    if (halo->runtime) {
        exchange_destroy(halo->exchange);
        DEVICE_RELEASE(halo->runtime->device, halo->gather.indices, halo->gather.packed);
    }
}

Status halo_begin(Halo *halo, const double *vector)
{
    Stream *compute = halo->runtime->compute;
    halo->gather.vector = vector;
    if (halo->gather.count > 0) {
        TRY_COMPUTE(compute, "pack",
                    sparse_kernels(halo->runtime->device).sparse_gather(compute, &halo->gather));
    }
    return exchange_begin(halo->exchange, compute);
}

Status halo_end(Halo *halo)
{
    return exchange_end(halo->exchange, halo->runtime->compute);
}
