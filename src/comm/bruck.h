/* An all-gather-v in log P rounds (Bruck et al. 1997). In the round of distance d = 1, 2, 4, ...,
 * each rank passes the parts that it has, from its own on, to the rank d below it.
 *
 * Libraries have none that scales and can be polled. Open MPI's MPI_Iallgatherv sends to every
 * rank, and NCCL would need a broadcast from each. */
#pragma once

#include "comm/world.h"

/* As for world_all_gather_v. */
typedef struct {
    int64_t item_bytes;
    const int64_t *offsets;
    int ranks;
} GatherV;

typedef struct {
    bool sends; /* or else receives */
    int peer;
    Range bytes; /* of the gathered data */
} BruckMove;

/* A run of parts that wraps round takes two, each way. */
enum { BRUCK_MOVES = 4 };

/* Returns how many moves a rank has in one round. None is empty. */
int bruck_round(GatherV gather, int rank, int distance, BruckMove moves[BRUCK_MOVES]);
