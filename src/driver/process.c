#include "driver/process.h"

#include "comm/watchdog.h"
#include "comm/world_mpi.h"
#include "driver/alarm.h"
#include "driver/mpi_threads.h"
#include "driver/signals.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>

/* How long a rank that failed on its own waits for the others to reach the end too. */
static const double SHUTDOWN_SECONDS = 3;

/* For process_finish alone, so that it matches no collective that a failure left open. */
static MPI_Comm shutdown_ranks;

static bool is_terminating(void)
{
    return signal_arrived(SIGTERM);
}

static Status set_variable(const char *name, const char *value)
{
    return setenv(name, value, 0) == 0 ? OK : failure("cannot change the environment");
}

static const ProcessHooks HOOKS = {alarm_set, alarm_clear, is_terminating, set_variable};

Status process_start(int *argc, char ***argv, World *world)
{
    double started = host_seconds();
    Launcher launcher = launcher_find();
    *world = (World){.size = 1, .log = {.speaks = true}};
    /* HDF5 never uses Open MPI's shared file pointers. The locked ones overflow a buffer on long
     * paths, and the individual ones create two files for each rank. */
    TRY(set_variable("OMPI_MCA_sharedfp", "^lockedfile,individual"));
    int asked = mpi_threads_wanted() ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
    int given;
    TRY_MPI(MPI_Init_thread(argc, argv, asked, &given));
    TRY_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    TRY_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &shutdown_ranks));

    Status status = world_open(MPI_COMM_WORLD, world);
    world->started = started;
    world->takes_threads = asked == MPI_THREAD_MULTIPLE && given == asked;
    world->launcher = launcher;
    world->process = &HOOKS;
    return status;
}

/* Some ranks will never arrive. The lowest that failed prints, and the abort ends the rest. */
static void abort_job(World *world, Status status)
{
    for (int higher = world->rank + 1; higher < world->size; higher++) {
        MPI_Request notice;
        MPI_Isend(NULL, 0, MPI_BYTE, higher, 0, shutdown_ranks, &notice);
        MPI_Request_free(&notice);
    }
    watchdog_announce_abort(world);
    int lower_failed = 0;
    for (double start = host_seconds(); host_seconds() < start + (lower_failed ? 10 : 1);) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, shutdown_ranks, &lower_failed, MPI_STATUS_IGNORE);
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
    if (status && world->links->watchdog.gave_up) {
        abort_job(world, status);
    }
    MPI_Request request;
    Wait wait = {"the other ranks at the end", host_seconds(), watchdog_limit(world)};
    Status broken = mpi_status(
        MPI_Iallreduce(MPI_IN_PLACE, verdict, 1, MPI_2INT, MPI_MINLOC, shutdown_ranks, &request),
        "MPI_Iallreduce");
    while (!broken) {
        int arrived;
        broken = mpi_status(MPI_Test(&request, &arrived, MPI_STATUS_IGNORE), "MPI_Test");
        if (!broken && arrived) {
            return;
        }
        if (status && !status->agreed && host_seconds() > wait.since + SHUTDOWN_SECONDS) {
            break;
        }
        broken = broken ? broken : watchdog_pause(world, &wait);
    }
    abort_job(world, status_first(status, broken));
}

int process_finish(World *world, Status status)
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
    Alarm *alarm;
    Wait wait = {"the other ranks to leave MPI", host_seconds(), watchdog_limit(world)};
    status_free(watchdog_set_alarm(world, &wait, &alarm));
    MPI_Barrier(shutdown_ranks);
    if (world->links->forgoes_finalize) {
        _Exit(verdict[1]);
    }
    MPI_Comm_free(&shutdown_ranks);
    world_close(world);
    MPI_Finalize();
    watchdog_clear_alarm(world, alarm);
    return verdict[1];
}
