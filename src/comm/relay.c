#include "comm/relay.h"

Status relay_open(Comm *comm, Relay *relay)
{
    *relay = (Relay){.among = MPI_COMM_NULL, .request = MPI_REQUEST_NULL};
    TRY_MPI(MPI_Comm_dup(comm->world->links->all, &relay->among));
    return event_create(comm->device, &relay->copied);
}

void relay_close(Comm *comm, Relay *relay)
{
    status_free(stream_synchronize(comm->stream));
    event_destroy(relay->copied);

    /* A collective cannot be withdrawn: one that a failure left open keeps its memory. */
    if (relay->request == MPI_REQUEST_NULL) {
        device_release_pinned(comm->device, relay->pinned);
        if (relay->among != MPI_COMM_NULL) {
            MPI_Comm_free(&relay->among);
        }
    }
}

Status relay_reserve(Comm *comm, Relay *relay, int64_t bytes)
{
    if (bytes > relay->pinned_bytes) {
        device_release_pinned(comm->device, relay->pinned);
        relay->pinned = NULL;
        relay->pinned_bytes = 0;
        TRY(device_allocate_pinned(comm->device, bytes, &relay->pinned));
        relay->pinned_bytes = bytes;
    }
    return OK;
}

Status relay_start_collective(Comm *comm, Relay *relay, const Operation *operation)
{
    TRY(relay_reserve(comm, relay, operation->bytes));
    TRY(stream_copy(comm->stream, relay->pinned, operation->data, operation->bytes));
    relay->leg = RELAY_COPYING_OUT;
    return event_record(relay->copied, comm->stream);
}

static Status post_collective(Comm *comm, Relay *relay, const Operation *operation)
{
    int bytes = (int)operation->bytes;
    if (operation->verb == OPERATION_REDUCE) {
        TRY_MPI(MPI_Iallreduce(MPI_IN_PLACE, relay->pinned, bytes / (int)sizeof(int64_t),
                               MPI_INT64_T, mpi_operation(operation->reduction), relay->among,
                               &relay->request));
    } else if (operation->verb == OPERATION_GATHER) {
        TRY_MPI(MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, relay->pinned, bytes / comm->world->size,
                               MPI_BYTE, relay->among, &relay->request));
    } else {
        TRY_MPI(MPI_Ibcast(relay->pinned, bytes, MPI_BYTE, operation->root, relay->among,
                           &relay->request));
    }
    return OK;
}

Status relay_advance_collective(Comm *comm, Relay *relay, const Operation *operation, bool *done)
{
    *done = false;
    if (relay->leg == RELAY_COPYING_OUT) {
        bool copied;
        TRY(event_poll(relay->copied, 0, &copied));
        if (!copied) {
            return OK;
        }
        TRY(post_collective(comm, relay, operation));
        relay->leg = RELAY_TRAVELLING;
    }
    if (relay->leg == RELAY_TRAVELLING) {
        int arrived;
        TRY_MPI(MPI_Test(&relay->request, &arrived, MPI_STATUS_IGNORE));
        if (!arrived) {
            return OK;
        }
        TRY(stream_copy(comm->stream, operation->data, relay->pinned, operation->bytes));
        TRY(event_record(relay->copied, comm->stream));
        relay->leg = RELAY_COPYING_IN;
    }
    return event_poll(relay->copied, 0, done);
}

Status relay_post(Relay *relay, const Transfer *transfer, int tag, void *data, int64_t bytes,
                  MPI_Request *request)
{
    if (transfer->direction == SEND) {
        TRY_MPI(MPI_Isend(data, (int)bytes, MPI_BYTE, transfer->peer, tag, relay->among, request));
    } else {
        TRY_MPI(MPI_Irecv(data, (int)bytes, MPI_BYTE, transfer->peer, tag, relay->among, request));
    }
    return OK;
}

void relay_withdraw(MPI_Request *request)
{
    if (*request != MPI_REQUEST_NULL) {
        MPI_Cancel(request);
        MPI_Request_free(request);
    }
}
