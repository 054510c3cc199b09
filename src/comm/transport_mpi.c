/* The mpi transport: device pointers go straight to MPI, which on a GPU must be CUDA-aware. */
#include "comm/host_staging.h"

#include <stdlib.h>

/* MPI counts in `int`, so longer transfers go in pieces. */
static const int64_t PIECE_BYTES = (int64_t)1 << 30;

typedef struct {
    HostStaging staging;
    MPI_Request *requests;
    int64_t count;
    int64_t capacity;
} State;

static Status open_mpi(Comm *comm)
{
    TRY(host_allocate(1, sizeof(State), &comm->state));
    return staging_open(comm, &((State *)comm->state)->staging);
}

static void close_mpi(Comm *comm)
{
    State *state = comm->state;
    if (state) {
        for (int64_t r = 0; r < state->count; r++) {
            staging_withdraw(&state->requests[r]);
        }
        staging_close(comm, &state->staging);
        free(state->requests);
        free(state);
    }
}

static Status post_all(State *state, const Operation *plan, Direction direction)
{
    for (int t = 0; t < plan->count; t++) {
        const Transfer *transfer = &plan->transfers[t];
        for (int64_t at = 0; transfer->direction == direction && at < transfer->bytes;
             at += PIECE_BYTES) {
            TRY(host_reserve(state->count + 1, sizeof(MPI_Request), &state->capacity,
                             &state->requests));
            TRY(staging_post(&state->staging, transfer, plan->tags[t], (char *)transfer->data + at,
                             size_min(PIECE_BYTES, transfer->bytes - at),
                             &state->requests[state->count]));
            state->count++;
        }
    }
    return OK;
}

static Status start(Comm *comm, const Operation *operation)
{
    State *state = comm->state;
    if (operation->kind != OPERATION_PLAN) {
        return staging_start_collective(comm, &state->staging, operation);
    }
    state->count = 0;
    TRY(post_all(state, operation, RECEIVE));
    return post_all(state, operation, SEND);
}

static Status advance(Comm *comm, const Operation *operation, bool *done)
{
    State *state = comm->state;
    if (operation->kind != OPERATION_PLAN) {
        return staging_advance_collective(comm, &state->staging, operation, done);
    }
    int all;
    TRY_MPI(MPI_Testall((int)state->count, state->requests, &all, MPI_STATUSES_IGNORE));
    *done = all;
    return OK;
}

const Transport MPI_TRANSPORT = {
    .open = open_mpi, .close = close_mpi, .start = start, .advance = advance};
