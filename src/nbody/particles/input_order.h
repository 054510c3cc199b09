/* Between a swarm's particles and the runs of bodies that the hosts keep in the input's order.
 * Both ways go a bounded piece at a time. */
#pragma once

#include "nbody/particles/bodies.h"
#include "nbody/particles/sorted.h"

/* What the pieces take of a host's memory. */
double homing_bytes(double particles);

/* The particles then have yet to settle. */
Status homing_upload(Swarm *swarm, const Bodies *host);

/* Collective. `host` is this rank's even part of `bodies`. */
Status homing_download(Swarm *swarm, int64_t bodies, Bodies *host);
