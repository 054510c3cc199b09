/* For code that calls MPI itself: this folder, writers of parallel files, and whoever opens a
 * World. */
#pragma once

#include "base/host.h"
#include "comm/world.h"

#include <mpi.h>

typedef struct {
    bool present;
    bool alone; /* it waits for no other rank */
    double seconds;
    char what[96];
} Answer;

/* The state of watchdog.c and roll_call.c. Times are on host_seconds(). */
typedef struct {
    MPI_Comm roll; /* null in a second World */
    HostName *hosts;
    double limit;
    bool follows_steps;
    double last_check;
    double thawed; /* the process went on after it had been suspended */
    double next_roll;
    double hold_until; /* another rank is ending the job */
    bool warned;
    bool gave_up;
    Answer answer; /* a send may outlast its call */
} Watchdog;

struct WorldLinks {
    MPI_Comm all;
    MPI_Comm node;
    Watchdog watchdog;
    WorldLinks *first; /* of the World that the job started with */
    bool forgoes_finalize;
    int64_t swaps; /* of counts, so far */
};

/* Of the messages within collectives. The swaps of counts take two; all others have tag 0. */
enum { TAG_GATHER = 1, TAG_COUNTS };

/* Collective. A World of the caller's ranks, on its own copies of the communicator. It has no hooks
 * and knows no launcher. Call world_close afterwards, also if this fails. */
Status world_open(MPI_Comm ranks, World *world);
void world_close(World *world);

Status mpi_status(int error, const char *call);

#define TRY_MPI(call) TRY(mpi_status(call, #call))

MPI_Op mpi_operation(Reduction reduction);

/* Waits for a request, under the watchdog. After a failure it may still be open, so its memory must
 * not be used again. */
Status world_await(World *world, MPI_Request *request, const char *what);
