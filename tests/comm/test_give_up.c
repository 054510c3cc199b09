/* With --device cpu and --transport peer, on three ranks. Rank 0 sends a value, waits in vain for
 * rank 2, and sends another. Only then does rank 1 look for the two. Both print what they find. */
#include "comm/transport.h"
#include "ranks.h"

static const double SHORT_LIMIT = 0.2;

static void print_outcome(const Runtime *runtime, const char *wait, Status status)
{
    printf("rank %d, %s: %s\n", runtime->world->rank, wait, status ? status->message : "done");
    fflush(stdout);
    status_free(status);
}

/* Queues a broadcast from each root, and then waits in both of the host's ways. */
static Status broadcast(Runtime *runtime, int64_t *values, const int *roots, int count)
{
    for (int i = 0; i < count; i++) {
        TRY(comm_broadcast(runtime->comm, runtime->compute, &values[i], sizeof *values, roots[i]));
    }
    print_outcome(runtime, "blocking", stream_synchronize(runtime->compute));
    print_outcome(runtime, "polling", runtime_synchronize(runtime));
    return OK;
}

static Status test(Runtime *runtime)
{
    int rank = runtime->world->rank;
    runtime->comm->limit = SHORT_LIMIT;
    int64_t sent[] = {11, 0, 22};
    TRY(rank == 0 ? broadcast(runtime, sent, (int[]){0, 2, 0}, 3) : OK);
    TRY(world_barrier(runtime->world));
    if (rank == 1) {
        int64_t received[] = {0, 0};
        TRY(broadcast(runtime, received, (int[]){0, 0}, 2));
        printf("rank 1, received: %d and %d\n", (int)received[0], (int)received[1]);
    }
    return OK;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
