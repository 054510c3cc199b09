/* For code that calls MPI itself: the transports, and writers of parallel files. */
#pragma once

#include "comm/world.h"

#include <mpi.h>

struct WorldLinks {
    MPI_Comm all;
    MPI_Comm node;
    MPI_Comm farewell; /* world_finish's own, so that it matches no collective left hanging */
};

Status mpi_status(int error, const char *call);

#define TRY_MPI(call) TRY(mpi_status(call, #call))

MPI_Op mpi_operation(Reduction reduction);
