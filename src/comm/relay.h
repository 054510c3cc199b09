/* What the two MPI transports share: a communicator of their own, pinned memory that grows on
 * demand, and collectives that pass through it. MPI libraries take device pointers only in
 * blocking collectives, and stage those through the host themselves. */
#pragma once

#include "comm/transport.h"
#include "comm/world_mpi.h"

typedef enum { RELAY_COPYING_OUT, RELAY_TRAVELLING, RELAY_COPYING_IN } RelayLeg;

typedef struct {
    MPI_Comm among;
    char *pinned;
    int64_t pinned_bytes;
    Event *copied;
    MPI_Request request;
    RelayLeg leg;
} Relay;

/* Call relay_close afterwards, also if this fails. */
Status relay_open(Comm *comm, Relay *relay);
void relay_close(Comm *comm, Relay *relay);

/* Makes `pinned` hold at least `bytes`, losing its contents. */
Status relay_reserve(Comm *comm, Relay *relay, int64_t bytes);

Status relay_start_collective(Comm *comm, Relay *relay, const Operation *operation);
Status relay_advance_collective(Comm *comm, Relay *relay, const Operation *operation, bool *done);

/* Posts the send or the receive of a piece of a transfer, which lies at `data`. */
Status relay_post(Relay *relay, const Transfer *transfer, int tag, void *data, int64_t bytes,
                  MPI_Request *request);

/* Withdraws a send or a receive that a failure left open. */
void relay_withdraw(MPI_Request *request);
