#include "comm/world.h"

#include "base/host.h"
#include "comm/watch.h"
#include "comm/world_mpi.h"

#include <limits.h>
#include <math.h>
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

void world_describe_mpi(char *text, size_t bytes)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "unknown";
    int length;
    MPI_Get_library_version(version, &length);
    for (char *tab = version; (tab = strchr(tab, '\t'));) {
        *tab = ' ';
    }
    snprintf(text, bytes, "%.*s", (int)strcspn(version, ",\n"), version);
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
    *world = (World){
        .size = 1, .started = host_seconds(), .launcher = launcher_find(), .log = {.speaks = true}};
    /* Open MPI's locked file pointers, which HDF5 never uses, overflow a buffer on long paths. */
    if (setenv("OMPI_MCA_sharedfp", "^lockedfile", 0) != 0) {
        return failure("cannot change the environment");
    }
    const char *writer = getenv("SLABWISE_WRITER");
    int asked = writer && strcmp(writer, "inline") == 0 ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE;
    int given;
    TRY_MPI(MPI_Init_thread(argc, argv, asked, &given));
    world->takes_threads = asked == MPI_THREAD_MULTIPLE && given == asked;
    TRY_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    TRY_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &world->rank));
    TRY_MPI(MPI_Comm_size(MPI_COMM_WORLD, &world->size));
    world->log.speaks = world->rank == 0;

    WorldLinks links = {.watch.limit = INFINITY};
    TRY_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &links.all));
    TRY_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &links.farewell));
    TRY_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &links.watch.roll));
    TRY_MPI(MPI_Comm_split_type(links.all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &links.node));
    TRY_MPI(MPI_Comm_rank(links.node, &world->node_rank));
    TRY_MPI(MPI_Comm_size(links.node, &world->node_size));
    world->nodes = world->node_rank == 0;
    TRY_MPI(MPI_Scan(&world->nodes, &world->node, 1, MPI_INT, MPI_SUM, links.all));
    world->node--;
    TRY_MPI(MPI_Bcast(&world->node, 1, MPI_INT, 0, links.node));
    TRY_MPI(MPI_Allreduce(MPI_IN_PLACE, &world->nodes, 1, MPI_INT, MPI_SUM, links.all));

    TRY(ALLOCATE(world->links, 1));
    *world->links = links;
    world->links->first = world->links;
    HostName host = host_name();
    return world_gather(world, &host, sizeof host, &world->links->watch.hosts);
}

Status world_open_second(const World *world, World *second)
{
    WorldLinks links = {.node = MPI_COMM_NULL,
                        .farewell = MPI_COMM_NULL,
                        .first = world->links,
                        .watch = {.roll = MPI_COMM_NULL, .limit = INFINITY}};
    *second = *world;
    second->log.speaks = false;
    second->links = NULL;
    TRY_MPI(MPI_Comm_dup(world->links->all, &links.all));
    TRY(ALLOCATE(second->links, 1));
    *second->links = links;
    return OK;
}

void world_close_second(World *second)
{
    if (second->links) {
        MPI_Comm_free(&second->links->all);
        free(second->links);
    }
}

void world_forgo_finalize(World *world)
{
    world->links->first->forgoes_finalize = true;
}

/* Some ranks will never arrive. The lowest that failed prints, and the abort ends the rest. */
static void abort_job(World *world, Status status)
{
    MPI_Comm farewell = world->links->farewell;
    for (int higher = world->rank + 1; higher < world->size; higher++) {
        MPI_Request notice;
        MPI_Isend(NULL, 0, MPI_BYTE, higher, 0, farewell, &notice);
        MPI_Request_free(&notice);
    }
    watch_announce_abort(world);
    int lower_failed = 0;
    for (double start = host_seconds(); host_seconds() < start + (lower_failed ? 10 : 1);) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, farewell, &lower_failed, MPI_STATUS_IGNORE);
        host_sleep(1e-3);
    }
    status = status_at(status, "rank %d", world->rank);
    log_error(&world->log, status);
    host_sleep(0.3); /* or the abort may reach the launcher before the message does */
    MPI_Abort(MPI_COMM_WORLD, (int)status->code);
    _Exit((int)status->code);
}

/* The verdict is the lowest rank that has an error, and its exit code. */
static void meet_or_abort(World *world, Status status, int verdict[2])
{
    if (status && world->links->watch.gave_up) {
        abort_job(world, status);
    }
    MPI_Request request;
    Wait wait = {"the other ranks at the end", host_seconds(), watch_limit(world)};
    Status broken = mpi_status(MPI_Iallreduce(MPI_IN_PLACE, verdict, 1, MPI_2INT, MPI_MINLOC,
                                              world->links->farewell, &request),
                               "MPI_Iallreduce");
    while (!broken) {
        int arrived;
        broken = mpi_status(MPI_Test(&request, &arrived, MPI_STATUS_IGNORE), "MPI_Test");
        if (!broken && arrived) {
            return;
        }
        if (status && !status->agreed && host_seconds() > wait.since + FAREWELL_SECONDS) {
            break;
        }
        broken = broken ? broken : watch_pause(world, &wait);
    }
    abort_job(world, status_first(status, broken));
}

int world_finish(World *world, Status status)
{
    if (!world->links) { /* MPI did not start */
        log_error(&world->log, status);
        status_free(status);
        return EXIT_FAILED;
    }

    int verdict[2] = {status ? world->rank : INT_MAX, status ? (int)status->code : EXIT_DONE};
    meet_or_abort(world, status, verdict);
    if (status && verdict[0] == world->rank) {
        log_error(&world->log, status);
    }
    status_free(status);

    /* A launcher kills the job when one rank exits with an error: let the message out first. */
    Alarm alarm;
    Wait wait = {"the other ranks to leave MPI", host_seconds(), watch_limit(world)};
    status_free(watch_set_alarm(world, &wait, &alarm));
    MPI_Barrier(world->links->farewell);
    if (world->links->forgoes_finalize) {
        _Exit(verdict[1]);
    }
    MPI_Finalize();
    alarm_clear(&alarm);
    free(world->links->watch.hosts);
    free(world->links);
    return verdict[1];
}
