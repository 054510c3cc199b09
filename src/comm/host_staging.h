/* What the two MPI transports share: a communicator of their own, pinned memory that grows on
 * demand, and collectives that pass through it. MPI libraries take device pointers only in
 * blocking collectives, and stage those through the host themselves. */
#pragma once

#include "comm/transport.h"
#include "comm/world_mpi.h"

typedef enum { STAGING_COPYING_OUT, STAGING_TRAVELLING, STAGING_COPYING_IN } StagingPhase;

typedef struct {
    MPI_Comm among;
    char *pinned;
    int64_t pinned_bytes;
    int counts[FEW_RANKS]; /* these two are of an all-gather-v */
    int starts[FEW_RANKS];
    Event *copied;
    MPI_Request request;
    StagingPhase leg;
} HostStaging;

/* Call staging_close afterwards, also if this fails. */
Status staging_open(Comm *comm, HostStaging *staging);
void staging_close(Comm *comm, HostStaging *staging);

/* Makes `pinned` hold at least `bytes`, losing its contents. */
Status staging_reserve(Comm *comm, HostStaging *staging, int64_t bytes);

Status staging_start_collective(Comm *comm, HostStaging *staging, const Operation *operation);
Status staging_advance_collective(Comm *comm, HostStaging *staging, const Operation *operation,
                                  bool *done);

/* Posts the send or the receive of a piece of a transfer, which lies at `data`. */
Status staging_post(HostStaging *staging, const Transfer *transfer, int tag, void *data,
                    int64_t bytes, MPI_Request *request);

/* Withdraws a send or a receive that a failure left open. */
void staging_withdraw(MPI_Request *request);
