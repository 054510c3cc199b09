/* The collectives that take another way among more than FEW_RANKS, with seeded random sizes. Every
 * rank can work out what any other has. */
#include "comm/exchange.h"
#include "ranks.h"

#include <xxhash.h>

enum { MOST_RANKS = 32, MOST_ITEMS = 40, TURNS = 12 };

/* In some turns nearly all are zero, and in others none. */
static int64_t count_of(int turn, int from, int to)
{
    uint64_t hash = XXH64((int[]){from, to}, sizeof(int[2]), (uint64_t)turn);
    return (int)(hash % (TURNS - 1)) < turn ? (int64_t)(hash >> 32) % MOST_ITEMS + 1 : 0;
}

/* Nothing lies between two swaps, so a rank may run ahead into the next. */
static Status counts_reach_their_ranks(World *world, int turn)
{
    int64_t own[MOST_RANKS];
    int64_t theirs[MOST_RANKS];
    for (int rank = 0; rank < world->size; rank++) {
        own[rank] = count_of(turn, world->rank, rank);
        theirs[rank] = -1;
    }
    TRY(world_swap_counts(world, own, theirs));
    for (int rank = 0; rank < world->size; rank++) {
        if (theirs[rank] != count_of(turn, rank, world->rank)) {
            return failure("turn %d: the count from rank %d is wrong", turn, rank);
        }
    }
    return OK;
}

static Status gather_on_device(Runtime *runtime, int64_t *device, int64_t *items,
                               const int64_t *offsets)
{
    World *world = runtime->world;
    int64_t bytes = BYTES_OF(int64_t, offsets[world->size]);
    comm_swap_traffic(runtime->comm, (Traffic){0});
    TRY(stream_copy(runtime->compute, device, items, bytes));
    TRY(comm_all_gather_v(runtime->comm, runtime->compute, device, sizeof *items, offsets));
    TRY(stream_copy(runtime->compute, items, device, bytes));
    TRY(runtime_synchronize(runtime));

    Traffic sent = comm_traffic(runtime->comm);
    Traffic counted = traffic_of_all_gather_v(world->rank, world->size, sizeof *items, offsets);
    int64_t in_all = sent.message_bytes;
    TRY(world_reduce(world, &in_all, 1, REDUCE_SUM));
    bool is_right =
        sent.messages == counted.messages && sent.message_bytes == counted.message_bytes &&
        (double)sent.messages <= 2 * ceil(log2(world->size)) && in_all == bytes * (world->size - 1);
    return is_right ? OK : failure("an all-gather-v sent more or less than it should");
}

static Status parts_reach_every_rank(Runtime *runtime, int turn, int64_t *device)
{
    World *world = runtime->world;
    int64_t offsets[MOST_RANKS + 1] = {0};
    int64_t items[MOST_RANKS * MOST_ITEMS];
    for (int rank = 0; rank < world->size; rank++) {
        offsets[rank + 1] = offsets[rank] + count_of(turn, rank, -1);
        for (int64_t i = offsets[rank]; i < offsets[rank + 1]; i++) {
            items[i] = rank == world->rank ? 100 * i + turn : -1;
        }
    }
    TRY(device ? gather_on_device(runtime, device, items, offsets)
               : world_all_gather_v(world, items, sizeof *items, offsets));
    for (int64_t i = 0; i < offsets[world->size]; i++) {
        if (items[i] != 100 * i + turn) {
            return failure("turn %d: item %d of an all-gather-v is wrong", turn, (int)i);
        }
    }
    return OK;
}

static Status run_all(Runtime *runtime, int64_t *device)
{
    for (int turn = 0; turn < TURNS; turn++) {
        TRY(counts_reach_their_ranks(runtime->world, turn));
    }
    for (int turn = 0; turn < TURNS; turn++) {
        TRY(parts_reach_every_rank(runtime, turn, NULL));
        TRY(parts_reach_every_rank(runtime, turn, device));
    }
    return OK;
}

static Status test(Runtime *runtime)
{
    if (runtime->world->size <= FEW_RANKS || runtime->world->size > MOST_RANKS) {
        return bad_input("this test takes from %d to %d ranks", FEW_RANKS + 1, MOST_RANKS);
    }
    int64_t *device;
    TRY(device_allocate(runtime->device, BYTES_OF(int64_t, MOST_RANKS * MOST_ITEMS), &device));
    Status status = runtime_drain(runtime, run_all(runtime, device));
    device_release(runtime->device, device);
    return status;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
