/* Tells each rank how much the others have for it.
 *
 * Among many ranks this is the nonblocking consensus of Hoefler, Siebert and Lumsdaine (2010). Only
 * counts above zero are sent, synchronously. A rank enters a barrier once its own have been
 * received, and goes on receiving until that is over. After a failure MPI keeps the copies. */
#include "comm/watchdog.h"
#include "comm/world_mpi.h"

#include <stdlib.h>
#include <string.h>

static const char *const WHAT = "the other ranks in an all-to-all";

/* In place, Open MPI would take a round for each other rank, one after the other. */
static Status swap_all(World *world, const int64_t *own, int64_t *theirs)
{
    int64_t *copy;
    size_t bytes = (size_t)BYTES_OF(*own, world->size);
    MPI_Request request;
    TRY(ALLOCATE(copy, 2 * (int64_t)world->size));
    memcpy(copy + world->size, own, bytes);
    TRY_MPI(MPI_Ialltoall(copy + world->size, 1, MPI_INT64_T, copy, 1, MPI_INT64_T,
                          world->links->all, &request));
    TRY(world_await(world, &request, WHAT));
    memcpy(theirs, copy, bytes);
    free(copy);
    return OK;
}

typedef struct {
    World *world;
    int tag;
    int64_t *copy;
    MPI_Request *requests; /* the sends; then only the barrier */
    int request_count;
} Consensus;

static Status send_counts(Consensus *consensus, const int64_t *own)
{
    World *world = consensus->world;
    TRY(ALLOCATE(consensus->copy, world->size));
    TRY(host_allocate(world->size, sizeof(MPI_Request), &consensus->requests));
    for (int rank = 0; rank < world->size; rank++) {
        consensus->copy[rank] = own[rank];
        if (own[rank] != 0 && rank != world->rank) {
            TRY_MPI(MPI_Issend(&consensus->copy[rank], 1, MPI_INT64_T, rank, consensus->tag,
                               world->links->all,
                               &consensus->requests[consensus->request_count++]));
        }
    }
    return OK;
}

static Status receive_counts(const Consensus *consensus, int64_t *theirs)
{
    for (;;) {
        int has_come;
        MPI_Message message;
        MPI_Status envelope;
        TRY_MPI(MPI_Improbe(MPI_ANY_SOURCE, consensus->tag, consensus->world->links->all, &has_come,
                            &message, &envelope));
        if (!has_come) {
            return OK;
        }
        TRY_MPI(
            MPI_Mrecv(&theirs[envelope.MPI_SOURCE], 1, MPI_INT64_T, &message, MPI_STATUS_IGNORE));
    }
}

static Status receive_until_done(const Consensus *consensus, int64_t *theirs)
{
    for (Wait wait = {WHAT, host_seconds(), watchdog_limit(consensus->world)};;) {
        int done;
        TRY(receive_counts(consensus, theirs));
        TRY_MPI(
            MPI_Testall(consensus->request_count, consensus->requests, &done, MPI_STATUSES_IGNORE));
        if (done) {
            return OK;
        }
        TRY(watchdog_pause(consensus->world, &wait));
    }
}

/* A rank may be one swap ahead of another, so two tags take turns. */
static Status swap_sparse(World *world, const int64_t *own, int64_t *theirs)
{
    Consensus consensus = {.world = world, .tag = TAG_COUNTS + (int)(world->links->swaps++ % 2)};
    memset(theirs, 0, (size_t)BYTES_OF(*theirs, world->size));
    theirs[world->rank] = own[world->rank];
    TRY(send_counts(&consensus, own));
    TRY(receive_until_done(&consensus, theirs));
    TRY_MPI(MPI_Ibarrier(world->links->all, consensus.requests));
    consensus.request_count = 1;
    TRY(receive_until_done(&consensus, theirs));
    free(consensus.requests);
    free(consensus.copy);
    return OK;
}

Status world_swap_counts(World *world, const int64_t *own, int64_t *theirs)
{
    return (world->size <= FEW_RANKS ? swap_all : swap_sparse)(world, own, theirs);
}
