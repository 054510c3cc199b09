/* The numerics inside somebody else's MPI program. Rank 0 makes one communicator and the others a
 * second, and the two run the checks in opposite orders: any use of MPI_COMM_WORLD would hang.
 *
 * The arguments are `--device NAME`. */
#include "comm/world_mpi.h"
#include "library/checks.h"

#include <stdio.h>
#include <string.h>

static void count_lines(void *lines, LogLevel level, const char *text)
{
    (void)level;
    (void)text;
    ++*(int *)lines;
}

static Status run_checks(Runtime *runtime, bool backwards)
{
    Status (*const checks[])(Runtime *) = {check_nbody_step, check_product, check_solve};
    for (int c = 0; c < COUNT_OF(checks); c++) {
        TRY(checks[backwards ? COUNT_OF(checks) - 1 - c : c](runtime));
    }
    return runtime_introduce(runtime);
}

static Status run_on(MPI_Comm ranks, DeviceKind device, bool backwards, World *world,
                     Runtime *runtime)
{
    int lines = 0;
    TRY(world_open(ranks, world));
    world->log.sink = count_lines;
    world->log.context = &lines;

    RuntimeSettings settings = runtime_defaults();
    settings.device = (int)device;
    settings.threads = 1;
    TRY(runtime_open(world, &settings, runtime));
    TRY(run_checks(runtime, backwards));
    if (runtime->device->allocated_bytes > 0) {
        return failure("the checks left device memory allocated");
    }
    return (lines > 0) == (world->rank == 0) ? OK : failure("the log passed by the caller's sink");
}

int main(int argc, char **argv)
{
    DeviceKind device = DEVICE_AUTO;
    for (DeviceKind kind = 0; argc == 3 && DEVICE_NAMES[kind]; kind++) {
        device = strcmp(argv[2], DEVICE_NAMES[kind]) == 0 ? kind : device;
    }
    int rank;
    MPI_Comm ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, -rank, &ranks);

    World world;
    Runtime runtime = {0};
    Status status = run_on(ranks, device, rank > 0, &world, &runtime);
    if (status) {
        fprintf(stderr, "rank %d: %s\n", rank, status->message);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (world.rank == 0) {
        printf("passed on %d\n", world.size);
    }
    runtime_close(&runtime);
    world_close(&world);
    MPI_Comm_free(&ranks);
    return MPI_Finalize();
}
