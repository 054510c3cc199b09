/* The staged transport, for any MPI: each transfer passes in chunks through two pinned slots, so
 * that one chunk is copied while the other travels.
 *
 * A chunk has two legs. Sending, it is copied out and then posted; receiving, it is posted and
 * then copied in. */
#include "comm/host_staging.h"

#include <stdlib.h>

enum { SLOTS = 2, CHUNK_BYTES = 1 << 20 };

typedef struct {
    char *pinned;
    Event *copied;
    MPI_Request request;
} Slot;

/* The chunks of one transfer that have begun the first leg, begun the second, and arrived. */
typedef struct {
    Slot slots[SLOTS];
    int64_t started;
    int64_t handed_on;
    int64_t finished;
} Lane;

typedef struct {
    HostStaging staging;
    Lane *lanes;
    int count; /* of lanes that have their events */
    int64_t capacity;
} State;

static Status open_staged(Comm *comm)
{
    TRY(host_allocate(1, sizeof(State), &comm->state));
    return staging_open(comm, &((State *)comm->state)->staging);
}

static void close_staged(Comm *comm)
{
    State *state = comm->state;
    if (!state) {
        return;
    }
    for (int l = 0; l < state->count; l++) {
        for (Slot *slot = state->lanes[l].slots; slot < state->lanes[l].slots + SLOTS; slot++) {
            staging_withdraw(&slot->request);
            event_destroy(slot->copied);
        }
    }
    staging_close(comm, &state->staging);
    free(state->lanes);
    free(state);
}

static Status add_lane(Comm *comm, State *state)
{
    TRY(RESERVE(state->lanes, state->capacity, state->count + 1));
    Slot *slots = state->lanes[state->count++].slots;
    for (int s = 0; s < SLOTS; s++) {
        slots[s].request = MPI_REQUEST_NULL;
    }
    for (int s = 0; s < SLOTS; s++) {
        TRY(event_create(comm->device, &slots[s].copied));
    }
    return OK;
}

static Status start(Comm *comm, const Operation *operation)
{
    State *state = comm->state;
    if (operation->kind != OPERATION_PLAN) {
        return staging_start_collective(comm, &state->staging, operation);
    }
    while (state->count < operation->count) {
        TRY(add_lane(comm, state));
    }
    int64_t bytes = 0;
    for (int t = 0; t < operation->count; t++) {
        bytes += SLOTS * size_min(CHUNK_BYTES, operation->transfers[t].bytes);
    }
    TRY(staging_reserve(comm, &state->staging, bytes));

    char *pinned = state->staging.pinned;
    for (int t = 0; t < operation->count; t++) {
        Lane *lane = &state->lanes[t];
        lane->started = lane->handed_on = lane->finished = 0;
        for (int s = 0; s < SLOTS; s++) {
            lane->slots[s].pinned = pinned;
            pinned += size_min(CHUNK_BYTES, operation->transfers[t].bytes);
        }
    }
    return OK;
}

static Status begin_leg(Comm *comm, const Operation *plan, int t, int64_t chunk, bool copying)
{
    State *state = comm->state;
    const Transfer *transfer = &plan->transfers[t];
    Slot *slot = &state->lanes[t].slots[chunk % SLOTS];
    char *data = (char *)transfer->data + chunk * CHUNK_BYTES;
    int64_t bytes = size_min(CHUNK_BYTES, transfer->bytes - chunk * CHUNK_BYTES);
    if (!copying) {
        return staging_post(&state->staging, transfer, plan->tags[t], slot->pinned, bytes,
                            &slot->request);
    }
    TRY(transfer->direction == SEND ? stream_copy(comm->stream, slot->pinned, data, bytes)
                                    : stream_copy(comm->stream, data, slot->pinned, bytes));
    return event_record(slot->copied, comm->stream);
}

static Status test_leg(Slot *slot, bool copying, bool *over)
{
    if (copying) {
        return event_poll(slot->copied, 0, over);
    }
    int arrived;
    TRY_MPI(MPI_Test(&slot->request, &arrived, MPI_STATUS_IGNORE));
    *over = arrived;
    return OK;
}

static Status advance_lane(Comm *comm, const Operation *plan, int t, bool *done)
{
    Lane *lane = &((State *)comm->state)->lanes[t];
    bool sending = plan->transfers[t].direction == SEND;
    int64_t chunks = size_divide_up(plan->transfers[t].bytes, CHUNK_BYTES);

    for (bool over = true; over && lane->finished < lane->handed_on; lane->finished += over) {
        TRY(test_leg(&lane->slots[lane->finished % SLOTS], !sending, &over));
    }
    while (lane->started < size_min(chunks, lane->finished + SLOTS)) {
        TRY(begin_leg(comm, plan, t, lane->started++, sending));
    }
    for (bool over = true; over && lane->handed_on < lane->started;) {
        TRY(test_leg(&lane->slots[lane->handed_on % SLOTS], sending, &over));
        if (over) {
            TRY(begin_leg(comm, plan, t, lane->handed_on++, !sending));
        }
    }
    *done = lane->finished == chunks;
    return OK;
}

static Status advance(Comm *comm, const Operation *operation, bool *done)
{
    if (operation->kind != OPERATION_PLAN) {
        return staging_advance_collective(comm, &((State *)comm->state)->staging, operation, done);
    }
    *done = true;
    for (int t = 0; t < operation->count; t++) {
        bool lane_done;
        TRY(advance_lane(comm, operation, t, &lane_done));
        *done &= lane_done;
    }
    return OK;
}

const Transport STAGED_TRANSPORT = {
    .open = open_staged, .close = close_staged, .start = start, .advance = advance};
