#include "comm/host_staging.h"

#include <stdlib.h>

Status staging_open(Comm *comm, HostStaging *staging)
{
    *staging = (HostStaging){.among = MPI_COMM_NULL, .request = MPI_REQUEST_NULL};
    TRY_MPI(MPI_Comm_dup(comm->world->links->all, &staging->among));
    return event_create(comm->device, &staging->copied);
}

void staging_close(Comm *comm, HostStaging *staging)
{
    status_free(stream_synchronize(comm->stream));
    event_destroy(staging->copied);

    /* A collective cannot be withdrawn: one that a failure left open keeps its memory. */
    if (staging->request == MPI_REQUEST_NULL) {
        device_release_pinned(comm->device, staging->pinned);
        if (staging->among != MPI_COMM_NULL) {
            MPI_Comm_free(&staging->among);
        }
    }
}

/* Pinning takes milliseconds, and messages of particles creep up from step to step. */
Status staging_reserve(Comm *comm, HostStaging *staging, int64_t bytes)
{
    if (bytes > staging->pinned_bytes) {
        bytes += bytes / 2;
        device_release_pinned(comm->device, staging->pinned);
        staging->pinned = NULL;
        staging->pinned_bytes = 0;
        TRY(device_allocate_pinned(comm->device, bytes, &staging->pinned));
        staging->pinned_bytes = bytes;
    }
    return OK;
}

/* A reduction's terms lie behind its result. In place, Open MPI would send even a long one whole,
 * up a tree and down again. */
Status staging_start_collective(Comm *comm, HostStaging *staging, const Operation *operation)
{
    int64_t start = operation->kind == OPERATION_REDUCE ? operation->bytes : 0;
    TRY(staging_reserve(comm, staging, start + operation->bytes));
    TRY(stream_copy(comm->stream, staging->pinned + start, operation->data, operation->bytes));
    staging->leg = STAGING_COPYING_OUT;
    return event_record(staging->copied, comm->stream);
}

static Status post_collective(Comm *comm, HostStaging *staging, const Operation *operation)
{
    int bytes = (int)operation->bytes;
    if (operation->kind == OPERATION_REDUCE) {
        TRY_MPI(MPI_Iallreduce(
            staging->pinned + bytes, staging->pinned, bytes / (int)sizeof(int64_t), MPI_INT64_T,
            mpi_operation(operation->reduction), staging->among, &staging->request));
    } else if (operation->kind == OPERATION_ALL_GATHER) {
        TRY_MPI(MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, staging->pinned,
                               bytes / comm->world->size, MPI_BYTE, staging->among,
                               &staging->request));
    } else if (operation->kind == OPERATION_ALL_GATHER_V) {
        for (int rank = 0; rank < comm->world->size; rank++) {
            Range part = operation_contribution(operation, rank, comm->world->size);
            staging->counts[rank] = (int)part.count;
            staging->starts[rank] = (int)part.first;
        }
        TRY_MPI(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, staging->pinned, staging->counts,
                                staging->starts, MPI_BYTE, staging->among, &staging->request));
    } else {
        TRY_MPI(MPI_Ibcast(staging->pinned, bytes, MPI_BYTE, operation->root, staging->among,
                           &staging->request));
    }
    return OK;
}

Status staging_advance_collective(Comm *comm, HostStaging *staging, const Operation *operation,
                                  bool *done)
{
    *done = false;
    if (staging->leg == STAGING_COPYING_OUT) {
        bool copied;
        TRY(event_poll(staging->copied, 0, &copied));
        if (!copied) {
            return OK;
        }
        TRY(post_collective(comm, staging, operation));
        staging->leg = STAGING_TRAVELLING;
    }
    if (staging->leg == STAGING_TRAVELLING) {
        int arrived;
        TRY_MPI(MPI_Test(&staging->request, &arrived, MPI_STATUS_IGNORE));
        if (!arrived) {
            return OK;
        }
        TRY(stream_copy(comm->stream, operation->data, staging->pinned, operation->bytes));
        TRY(event_record(staging->copied, comm->stream));
        staging->leg = STAGING_COPYING_IN;
    }
    return event_poll(staging->copied, 0, done);
}

Status staging_post(HostStaging *staging, const Transfer *transfer, int tag, void *data,
                    int64_t bytes, MPI_Request *request)
{
    if (transfer->direction == SEND) {
        TRY_MPI(
            MPI_Isend(data, (int)bytes, MPI_BYTE, transfer->peer, tag, staging->among, request));
    } else {
        TRY_MPI(
            MPI_Irecv(data, (int)bytes, MPI_BYTE, transfer->peer, tag, staging->among, request));
    }
    return OK;
}

void staging_withdraw(MPI_Request *request)
{
    if (*request != MPI_REQUEST_NULL) {
        MPI_Cancel(request);
        MPI_Request_free(request);
    }
}
