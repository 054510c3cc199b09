#include "runtime/items_by_rank.h"

#include "comm/all_to_all.h"

static void take_arrays(Memory *memory, int ranks, double total, size_t item_bytes,
                        ItemsByRank *items)
{
    MEMORY_TAKE_IN(memory, IN_HOST, items->counts, ranks);
    memory_take_in(memory, IN_HUGE_PAGES, total, item_bytes, &items->items);
}

void items_by_rank_count_memory(Memory *counter, double sent, double received, size_t item_bytes)
{
    take_arrays(counter, counter->ranks, sent, item_bytes, &(ItemsByRank){0});
    take_arrays(counter, counter->ranks, received, item_bytes, &(ItemsByRank){0});
}

Status items_by_rank_create(int ranks, int64_t total, size_t item_bytes, ItemsByRank *items)
{
    *items = (ItemsByRank){.total = total};
    take_arrays(&items->memory, ranks, (double)total, item_bytes, items);
    return memory_check(&items->memory);
}

void items_by_rank_free(ItemsByRank *items)
{
    memory_release(&items->memory);
    *items = (ItemsByRank){0};
}

Status items_by_rank_starts(const ItemsByRank *items, int ranks, int64_t **starts)
{
    TRY(ALLOCATE(*starts, ranks));
    for (int rank = 1; rank < ranks; rank++) {
        (*starts)[rank] = (*starts)[rank - 1] + items->counts[rank - 1];
    }
    return OK;
}

static Status swap(World *world, size_t item_bytes, AllToAll *plan, ItemsByRank *sent,
                   ItemsByRank *received)
{
    const PeerList *senders = &plan->receives;
    TRY(all_to_all_plan(world, sent->counts, plan));
    TRY(world_agree(world,
                    items_by_rank_create(world->size, senders->items, item_bytes, received)));
    for (const Peer *peer = senders->peers; peer < senders->peers + senders->count; peer++) {
        received->counts[peer->rank] = peer->items.count;
    }
    AllToAllArray array = {plan, (int64_t)item_bytes, sent->items, received->items};
    Status status = all_to_all_on_hosts(world, array);
    if (status) {
        memory_abandon(&sent->memory);
        memory_abandon(&received->memory);
    }
    return status;
}

Status items_by_rank_swap(World *world, size_t item_bytes, ItemsByRank *items)
{
    AllToAll plan = {0};
    ItemsByRank received = {0};
    Status status = swap(world, item_bytes, &plan, items, &received);
    all_to_all_free(&plan);
    items_by_rank_free(items);
    *items = received;
    return status;
}
