/* A private daemon of NVIDIA's Multi-Process Service (MPS), under which the kernels of several
 * processes run on one GPU at once. It changes no setting of the card, and other programs do not
 * find it. */
#pragma once

#include "base/log.h"
#include "base/quantity.h"
#include "cli/bench/children/child.h"
#include "io/path.h"

enum { MPS_VARIABLE_LIMIT = 12 };

/* Start it zeroed, and do not move it. */
typedef struct {
    Path folder; /* of its pipes and logs */
    Path quit;   /* a file with the command that ends it */
    bool is_running;
    ShortText percentage;
    Variable of_clients[MPS_VARIABLE_LIMIT]; /* these give a rank one share */
} Mps;

/* A share is 1 / `shares` of a GPU's multiprocessors. Call mps_stop afterwards, also if this
 * fails. */
Status mps_start(Mps *mps, int shares);

/* Its clients must have ended. Does nothing if it was never started. */
Status mps_stop(Mps *mps, Log *log);
