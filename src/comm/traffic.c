#include "comm/traffic.h"

#include "comm/bruck.h"

void traffic_add(Traffic *traffic, Traffic more)
{
    traffic->messages += more.messages;
    traffic->message_bytes += more.message_bytes;
    traffic->collectives += more.collectives;
    traffic->collective_bytes += more.collective_bytes;
}

Traffic traffic_of_bulk_sum(int ranks, int64_t bytes)
{
    return (Traffic){.collectives = 1, .message_bytes = 2 * (bytes - bytes / ranks)};
}

Traffic traffic_of_all_gather_v(int rank, int ranks, int64_t item_bytes, const int64_t *offsets)
{
    Traffic traffic = {.collectives = 1};
    if (ranks <= FEW_RANKS) {
        traffic.collective_bytes = (offsets[rank + 1] - offsets[rank]) * item_bytes;
        return traffic;
    }
    for (int distance = 1; distance < ranks; distance *= 2) {
        BruckMove moves[BRUCK_MOVES];
        int count = bruck_round((GatherV){item_bytes, offsets, ranks}, rank, distance, moves);
        for (const BruckMove *move = moves; move < moves + count; move++) {
            traffic.messages += move->sends;
            traffic.message_bytes += move->sends ? move->bytes.count : 0;
        }
    }
    return traffic;
}

Traffic traffic_of_counts(int ranks, int peers)
{
    int64_t messages = ranks <= FEW_RANKS ? 0 : peers;
    return (Traffic){messages, BYTES_OF(int64_t, messages), .collectives = ranks > 1};
}
