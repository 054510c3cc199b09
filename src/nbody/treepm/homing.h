/* Between a domain's particles and the runs of bodies that the hosts keep in the input's order.
 * Both ways go a bounded piece at a time. */
#pragma once

#include "nbody/treepm/domain.h"

/* What the pieces take of a host's memory. */
double homing_bytes(double particles);

/* The particles then have yet to settle. */
Status homing_upload(Domain *domain, const Bodies *host);

/* What a Force's parts are in the run's units. */
typedef struct {
    double acceleration;
    double potential;
} ForceUnits;

/* Collective. `host` is this rank's even part of `bodies`. */
Status homing_download(Domain *domain, int64_t bodies, ForceUnits units, Bodies *host);
