/* The program as the owner of its process: it starts and ends MPI, and may end the job. */
#pragma once

#include "comm/world.h"

/* Opens the World of all ranks, with the hooks of a process. */
Status process_start(int *argc, char ***argv, World *world);

/* Prints the error once, if any rank has one, leaves MPI, and returns the exit code of all.
 * If some ranks are stuck where they cannot hear of the error, it aborts the job instead. */
int process_finish(World *world, Status status);
