/* For code that calls MPI itself: this folder, and writers of parallel files. */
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

/* The state of watch.c and roll_call.c. Times are on host_seconds(). */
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
} Watch;

struct WorldLinks {
    MPI_Comm all;
    MPI_Comm node;
    MPI_Comm farewell; /* world_finish's own, so that it matches no collective left hanging */
    Watch watch;
    WorldLinks *first; /* of the World that the job started with */
    bool forgoes_finalize;
};

Status mpi_status(int error, const char *call);

#define TRY_MPI(call) TRY(mpi_status(call, #call))

MPI_Op mpi_operation(Reduction reduction);

/* Waits for a request, under the watch. After a failure it may still be open, so its memory must
 * not be used again. */
Status world_await(World *world, MPI_Request *request, const char *what);
