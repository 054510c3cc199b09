/* Times messages between two ranks' devices, through the runtime's transport. */
#pragma once

#include "cli/bench/timing.h"

typedef struct {
    int from;
    int to;
    bool spans_nodes;
} RankPair;

/* Collective. All pairs of up to eight ranks. Of more, each rank with the next on its node, and
 * with its like on the next node. Free them afterwards. */
Status ping_choose_pairs(World *world, RankPair **pairs, int *count);

/* Collective; the other ranks stand by. Half the time of a round trip, whose data is checked. */
Status ping_time(Runtime *runtime, RankPair pair, int64_t bytes, Measurement *one_way);
void ping_count_memory(Memory *counter, int64_t bytes);
