/* As `auto` treats NCCL on several nodes, but for the transport that the command line names. Prints
 * the one that is left. */
#include "comm/transport.h"
#include "ranks.h"

static Status test(Runtime *runtime)
{
    TRY(comm_replace_if_outrun(&runtime->comm));
    if (comm_traffic(runtime->comm).messages > 0) {
        return failure("the race counts as the run's traffic");
    }
    TRY(comm_probe(runtime->comm));
    if (runtime->world->rank == 0) {
        puts(TRANSPORT_NAMES[comm_transport(runtime->comm)]);
    }
    return OK;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
