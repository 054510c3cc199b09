/* Finds out which ranks hold the job up, for watchdog.c. */
#pragma once

#include "comm/watchdog.h"
#include "comm/world_mpi.h"

typedef struct {
    int first_absent; /* -1 if all answered */
    char finding[640];
} Roll;

/* Asks every other rank what it waits for, and listens for `patience` seconds. With `final`, this
 * rank is going to end the job, and the others leave that to it. */
Status roll_call(World *world, const Wait *own, double patience, bool final, Roll *roll);

/* Answers the ranks that have asked. */
Status roll_answer(World *world, const Wait *own);
