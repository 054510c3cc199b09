#include "comm/world.h"

#include "base/host.h"
#include "comm/world_mpi.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* How long a rank that failed on its own waits for the others to reach the end too. */
static const double FAREWELL_SECONDS = 3;

Status mpi_status(int error, const char *call)
{
    if (error == MPI_SUCCESS) {
        return OK;
    }
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(error, text, &length);
    return failure("MPI: %s, in %.*s", text, (int)strcspn(call, "("), call);
}

MPI_Op mpi_operation(Reduction reduction)
{
    return reduction == REDUCE_SUM ? MPI_SUM : reduction == REDUCE_MIN ? MPI_MIN : MPI_MAX;
}

bool world_takes_gpu_memory(void)
{
#if defined(MPIX_CUDA_AWARE_SUPPORT)
    return MPIX_Query_cuda_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_CUDA) /* MPICH, whose MPIX_Query_cuda_support may abort */
    int supported = 0;
    return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported;
#else
    const char *cray = getenv("MPICH_GPU_SUPPORT_ENABLED");
    return cray && strcmp(cray, "1") == 0;
#endif
}

Status world_start(int *argc, char ***argv, World *world)
{
    *world = (World){.size = 1, .log = {.speaks = true}};
    /* Open MPI's locked file pointers, which HDF5 never uses, overflow a buffer on long paths. */
    if (setenv("OMPI_MCA_sharedfp", "^lockedfile", 0) != 0) {
        return failure("cannot change the environment");
    }
    int threading;
    TRY_MPI(MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &threading));
    TRY_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    TRY_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &world->rank));
    TRY_MPI(MPI_Comm_size(MPI_COMM_WORLD, &world->size));
    world->log.speaks = world->rank == 0;

    WorldLinks links;
    TRY_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &links.all));
    TRY_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &links.farewell));
    TRY_MPI(MPI_Comm_split_type(links.all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &links.node));
    TRY_MPI(MPI_Comm_rank(links.node, &world->node_rank));
    TRY_MPI(MPI_Comm_size(links.node, &world->node_size));
    world->nodes = world->node_rank == 0;
    TRY_MPI(MPI_Allreduce(MPI_IN_PLACE, &world->nodes, 1, MPI_INT, MPI_SUM, links.all));

    TRY(ALLOCATE(world->links, 1));
    *world->links = links;
    return OK;
}

/* Some ranks will never arrive. Of those that failed, the lowest prints; the abort ends the rest.
 */
static void abort_job(World *world, Status status)
{
    MPI_Comm farewell = world->links->farewell;
    for (int higher = world->rank + 1; higher < world->size; higher++) {
        MPI_Request notice;
        MPI_Isend(NULL, 0, MPI_BYTE, higher, 0, farewell, &notice);
        MPI_Request_free(&notice);
    }
    int lower_failed = 0;
    for (double start = host_seconds(); host_seconds() < start + (lower_failed ? 10 : 1);) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, farewell, &lower_failed, MPI_STATUS_IGNORE);
        host_sleep(1e-3);
    }
    status = status_at(status, "rank %d", world->rank);
    log_error(&world->log, status->message);
    MPI_Abort(MPI_COMM_WORLD, (int)status->code);
    _Exit((int)status->code);
}

int world_finish(World *world, Status status)
{
    if (!world->links) { /* MPI did not start */
        log_error(&world->log, status->message);
        status_free(status);
        return EXIT_FAILED;
    }

    int verdict[2] = {status ? world->rank : INT_MAX, status ? (int)status->code : EXIT_DONE};
    MPI_Request request;
    int arrived = 0;
    bool broken = MPI_Iallreduce(MPI_IN_PLACE, verdict, 1, MPI_2INT, MPI_MINLOC,
                                 world->links->farewell, &request) != MPI_SUCCESS;
    for (double start = host_seconds(); !arrived; host_sleep(1e-4)) {
        if (broken || MPI_Test(&request, &arrived, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
            abort_job(world, status ? status : failure("MPI failed while the job ended"));
        }
        if (!arrived && status && !status->agreed && host_seconds() > start + FAREWELL_SECONDS) {
            abort_job(world, status);
        }
    }
    if (status && verdict[0] == world->rank) {
        log_error(&world->log, status->message);
    }
    status_free(status);

    /* A launcher kills the job when one rank exits with an error: let the message out first. */
    MPI_Barrier(world->links->farewell);
    MPI_Finalize();
    free(world->links);
    return verdict[1];
}

Status world_share_failure(World *world, Status status)
{
    if (status && status->agreed) {
        return status;
    }
    int64_t lowest = status ? world->rank : world->size;
    Status broken = world_reduce(world, &lowest, 1, REDUCE_MIN);
    if (broken || lowest == world->size) {
        return status_first(status, broken);
    }
    if (!status) {
        status = failure("another rank failed");
    }
    status->agreed = true;
    return status_first(status, world_broadcast(world, status, sizeof *status, (int)lowest));
}

Status world_barrier(World *world)
{
    TRY_MPI(MPI_Barrier(world->links->all));
    return OK;
}

Status world_reduce(World *world, int64_t *values, int count, Reduction reduction)
{
    MPI_Datatype type = reduction == REDUCE_SUM ? MPI_UINT64_T : MPI_INT64_T;
    TRY_MPI(MPI_Allreduce(MPI_IN_PLACE, values, count, type, mpi_operation(reduction),
                          world->links->all));
    return OK;
}

Status world_max_real(World *world, double *values, int count)
{
    TRY_MPI(MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, world->links->all));
    return OK;
}

Status world_broadcast(World *world, void *data, int64_t bytes, int root)
{
    TRY_MPI(MPI_Bcast(data, (int)bytes, MPI_BYTE, root, world->links->all));
    return OK;
}

static Status gather(MPI_Comm among, int ranks, const void *own, int bytes, void **all)
{
    TRY(host_allocate(ranks, (size_t)bytes, all));
    TRY_MPI(MPI_Allgather(own, bytes, MPI_BYTE, *all, bytes, MPI_BYTE, among));
    return OK;
}

Status world_gather(World *world, const void *own, int bytes, void *all)
{
    return gather(world->links->all, world->size, own, bytes, all);
}

Status world_gather_node(World *world, const void *own, int bytes, void *all)
{
    return gather(world->links->node, world->node_size, own, bytes, all);
}
